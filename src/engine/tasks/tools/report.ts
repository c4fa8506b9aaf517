import { netChanges } from '../../evidence/changes';
import { assessChecks, maskedProblems } from '../../evidence/checks';
import { Dossier } from '../../evidence/dossier';
import type { Proof } from '../../evidence/records';
import { roleOf } from '../../playbooks';
import { undoOwnChanges } from '../../playbooks/gates';
import type { Artifact, Role, Scene } from '../../playbooks/playbook';
import { bullets, listed } from '../../prose';
import { Refusal } from '../../refusal';
import type { ToolReply } from '../../runtime/runtime';
import { raiseModelDecision } from '../decisions';
import { findStep } from '../queries';
import { settleStep } from '../steps';
import type { Conversation, Step } from '../task';
import type { Transaction } from '../transaction';
import { parseArguments } from './arguments';
import type { ToolArguments } from './schemas';

type Report = ToolArguments<'taskwright_report'>;

export function report(
  tx: Transaction,
  worker: Conversation,
  args: Report,
  proof: Proof,
): ToolReply {
  const { task } = tx;
  const step = findStep(task, worker.step);
  const late = step?.status === 'retired';
  if (!step || (step.status !== 'running' && !late)) {
    throw new Refusal('Your step already has its result, and it cannot be changed. End your turn.');
  }
  if (proof.running.some(({ conversation }) => conversation === worker.ref)) {
    throw new Refusal(
      'A command of yours is still running. Read its result, then report in a call of its own.',
    );
  }
  const role = roleOf(task, step);
  const { summary, risk = [] } = args;
  const asks = args.outcome === 'needs-decision';
  const gated = !late && (args.outcome === 'completed' || (asks && !!role?.artifact?.decision));
  const artifact = artifactIn(args, role?.artifact, gated);
  const implied = [
    ...((gated && role?.artifact?.checks?.(artifact)) || []),
    ...(role?.worktree === 'kept' ? task.setup.requiredChecks : []),
  ];
  const checks = [...implied.map((command) => ({ command })), ...(args.checks ?? [])];
  refuseIfAny(maskedProblems(args.checks ?? []));
  if (gated && role && (role.artifact || role.writes === false)) {
    const dossier = new Dossier(task, worker.directory, checks);
    refuseIfAny(gateProblems(role, artifact, { task, step, dossier, proof }));
  }

  const decision = gated ? role?.artifact?.decision?.(artifact) : undefined;
  const outcome = decision ? 'needs-decision' : args.outcome;
  if (outcome === 'needs-decision' && !late) {
    const asker = { kind: 'step', key: step.key } as const;
    raiseModelDecision(tx, asker, summary, decision ?? args.decision);
  }
  const assessed = assessChecks(task, checks, proof, worker.directory);
  const { snapshot, patch } = proof;
  settleStep(tx, step, {
    outcome,
    summary,
    checks: assessed,
    risk,
    artifact,
    patch,
    snapshot,
    late,
  });
  tx.emit({ type: 'conversation-finished', ref: worker.ref });
  return {
    ok: true,
    text: late
      ? 'Your step was retired meanwhile. The report is kept as history. End your turn.'
      : 'Your report is recorded. End your turn.',
  };
}

/** A worker can always say that it failed, so its artifact is then kept only if it fits. */
function artifactIn(
  { artifact }: Report,
  kind: Artifact<unknown> | undefined,
  needed: boolean,
): unknown {
  if (!kind) return artifact;
  return needed
    ? parseArguments(kind.schema, artifact, 'The artifact')
    : kind.schema.safeParse(artifact).data;
}

function gateProblems(role: Role, artifact: unknown, scene: Scene & { step: Step }): string[] {
  const { task, step, dossier } = scene;
  const deeds = [...task.commands, ...task.edits].filter((deed) => deed.step === step.key);
  const changed = (role.writes === false ? netChanges(deeds) : [])
    .map(({ path }) => path)
    .filter((file) => !dossier.volatile.has(file));
  return [
    ...(changed.length
      ? [
          `Your step is read-only, and it has changed ${listed(changed)}. ${undoOwnChanges} If a change is not yours, leave it and report "blocked".`,
        ]
      : []),
    ...(role.artifact?.problems?.(artifact, scene) ?? []),
  ];
}

function refuseIfAny(problems: string[]): void {
  if (problems.length) throw new Refusal(`The report was not recorded:\n${bullets(problems)}`);
}
