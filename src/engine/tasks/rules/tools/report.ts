import { union } from 'lodash-es';
import { Refusal } from '../../../base/errors';
import { bullets, listed } from '../../../base/prose';
import { changesBy } from '../../../evidence/changes';
import { checkChangesIn } from '../../../evidence/check-changes';
import { assessNamed } from '../../../evidence/checks';
import { evidenceOf } from '../../../evidence/evidence';
import type { Check, FolderState } from '../../../model/evidence';
import {
  type Artifact,
  type Evidence,
  type GateInput,
  type Role,
  roleOf,
} from '../../../model/playbook';
import { assignedStepOf, ownStepOf, usersChecks } from '../../../model/queries';
import type { ToolReply } from '../../../model/runtime';
import type { Conversation, Step, StepResult, Task } from '../../../model/task';
import { undoOwnChanges } from '../../../prompts/sections';
import type { ToolArguments } from '../../../prompts/tools';
import { decisionDeclined } from '../../../prompts/unattended';
import { laneConflicts, messageToWorker, reportOvertaken } from '../../../prompts/worker';
import { leaveLane } from '../../../results/rules/lanes';
import { failingIn } from '../check-gaps';
import { takeUnheardUserMessages } from '../coordinator';
import { questionConcernsCheck, raiseModelDecision } from '../decisions';
import { askAboutWrites, passOnQuestion } from '../model-questions';
import { proofOfStep } from '../proof';
import { assessClosing } from '../ready';
import { endStep, settleStep, takeUnread, type Transaction } from '../transaction';
import { parseArguments } from './arguments';

type Report = ToolArguments<'taskwright_report'>;

export function report(
  tx: Transaction,
  worker: Conversation,
  args: Report,
  folderState: FolderState,
): ToolReply {
  const { task } = tx;
  const step = assignedStepOf(task, worker);
  const late = step?.status === 'retired';
  if (!step || (step.status !== 'running' && !late)) {
    throw new Refusal(
      'not-allowed',
      'Your step already has its result, and it cannot be changed. End your turn.',
    );
  }
  if (folderState.running.some(({ conversation }) => conversation === worker.ref)) {
    throw new Refusal(
      'not-allowed',
      'A command of yours is still running. Read its result, then report in a call of its own.',
    );
  }
  const unread = late ? [] : takeUnreadForStep(tx, step);
  if (unread.length > 0) return { ok: false, text: reportOvertaken(unread) };
  if (folderState.conflicts?.length)
    return { ok: false, text: laneConflicts(folderState.conflicts) };
  const role = roleOf(tx.playbook, step);
  const { summary, risk = [] } = args;
  if (args.outcome === 'completed' && !late && wasDeniedEveryEdit(task, step)) {
    const why = `All of its edits were denied by the user's OpenCode permissions, so it changed nothing. Only the user can allow them, or choose another agent. Its own account: ${summary}`;
    endStep(tx, step, 'blocked', why);
    tx.emit({ type: 'conversation-finished', ref: worker.ref });
    return {
      ok: true,
      text: 'All of your edits were denied, so the step is recorded as blocked. End your turn.',
    };
  }
  const asks = args.outcome === 'needs-decision';
  const gated = !late && (args.outcome === 'completed' || (asks && !!role?.artifact?.decision));
  const artifact = artifactIn(args, role?.artifact, gated);
  const implied = [
    ...((gated && role?.artifact?.checks?.(artifact)) || []),
    ...(role?.worktree === 'kept' ? usersChecks(task) : []),
  ];
  const checks = [...(args.checks ?? []), ...implied.map((command) => ({ command }))];
  if (gated && (role?.artifact || !step.writes)) {
    const evidence = evidenceOf(task, worker.directory, checks);
    refuseIfAny(gateProblems(role, artifact, { task, step, evidence, folderState }));
  }

  const decision = gated ? role?.artifact?.decision?.(artifact) : undefined;
  const asker = { kind: 'step', key: step.key } as const;
  // A question that the playbook has a role prepare is one that the user asked for.
  if (decision) raiseModelDecision(tx, asker, summary, decision);
  else if (asks && !late) {
    const failing = failingChecksIn(tx, worker, args, folderState);
    if (!passOnQuestion(tx, asker, args, failing)) return { ok: false, text: decisionDeclined };
  }
  const lacksWrite = args.outcome === 'blocked' && !late && askAboutWrites(tx, asker, args);
  const outcome = decision || lacksWrite ? 'needs-decision' : args.outcome;
  const assessed = assessNamed(task, checks, folderState, worker.directory);
  const { snapshot, patch } = folderState;
  settleStep(tx, step, {
    outcome,
    summary,
    checks: assessed,
    risk,
    artifact,
    patch,
    ...(role?.worktree === 'kept' &&
      judgeApart(evidenceOf(task, worker.directory, checks), assessed)),
    snapshot,
    late,
  });
  if (folderState.conflicts) leaveLane(tx, worker.directory);
  tx.emit({ type: 'conversation-finished', ref: worker.ref });
  const recorded = late
    ? 'Your step was retired meanwhile. The report is kept as history.'
    : 'Your report is recorded.';
  // The coordinator reads this reply when it is next woken, and must not end that turn.
  return { ok: true, text: step.byCoordinator ? recorded : `${recorded} End your turn.` };
}

function judgeApart(
  evidence: Evidence,
  checks: Check[],
): Pick<StepResult, 'proof' | 'checkChanges'> {
  return { proof: proofOfStep(evidence, checks), checkChanges: checkChangesIn(evidence, checks) };
}

/** What the coordinator says to close the task is also the report on the step that it is doing. */
export function reportByClosing(
  tx: Transaction,
  coordinator: Conversation,
  { outcome, summary, checks, decision, risk, briefing }: ToolArguments<'taskwright_finish'>,
  folderState: FolderState,
): ToolReply {
  if (outcome === 'ready' && roleOf(tx.playbook, ownStepOf(tx.task))?.artifact) {
    throw new Refusal(
      'not-allowed',
      'Your step must hand in its artifact first. Call taskwright_report, and then taskwright_finish.',
    );
  }
  // A request for Ready goes on to the closing, which takes the risk and the briefing itself.
  const asks = outcome === 'needs-decision';
  const said = {
    outcome: asks ? outcome : 'completed',
    summary,
    checks,
    decision,
    risk: asks ? risk : [],
  } as const;
  if (briefing && asks) tx.emit({ type: 'briefed', briefing });
  return report(tx, coordinator, said, folderState);
}

function takeUnreadForStep(tx: Transaction, step: Step): string[] {
  const toStep = takeUnread(tx, step).map(messageToWorker);
  return step.byCoordinator ? union(toStep, takeUnheardUserMessages(tx)) : toStep;
}

function wasDeniedEveryEdit(task: Task, step: Step): boolean {
  const edits = task.edits.filter(
    (edit) => edit.step === step.key && edit.startedAt >= (step.startedAt ?? 0),
  );
  if (!step.writes || !edits.some(({ denied, refusedWrites }) => denied && !refusedWrites))
    return false;
  const { volatile } = evidenceOf(task, edits[0]?.directory);
  return changesBy(task, step).every(({ path }) => volatile.has(path));
}

/** The failing checks that a worker's question is about. A step's own worktree does not count. */
function failingChecksIn(
  tx: Transaction,
  worker: Conversation,
  args: Report,
  folderState: FolderState,
): Check[] {
  if (worker.directory !== tx.task.directory) return [];
  const claim = { summary: args.summary, next: '', checks: args.checks ?? [] };
  const { gaps } = assessClosing(tx, claim, folderState);
  return failingIn(gaps).filter(({ command }) => questionConcernsCheck(tx.task, args, command));
}

/** A worker can always report a failure. An invalid artifact is then dropped, not refused. */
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

function gateProblems(
  role: Role | undefined,
  artifact: unknown,
  input: GateInput & { step: Step },
): string[] {
  const { task, step, evidence } = input;

  const changed = (step.writes ? [] : changesBy(task, step))
    .map(({ path }) => path)
    .filter((file) => !evidence.volatile.has(file));
  return [
    ...(changed.length
      ? [
          `Your step is read-only, and it has changed ${listed(changed)}. ${undoOwnChanges} If a change is not yours, leave it and report "blocked".`,
        ]
      : []),
    ...(role?.artifact?.problems?.(artifact, input) ?? []),
  ];
}

function refuseIfAny(problems: string[]): void {
  if (problems.length)
    throw new Refusal('invalid', `The report was not recorded:\n${bullets(problems)}`);
}
