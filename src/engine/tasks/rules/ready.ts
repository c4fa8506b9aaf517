import { count, listed } from '../../base/prose';
import { escapesIn } from '../../evidence/changes';
import { checkListOf, recordedFolderState } from '../../evidence/check-list';
import { changedSince, checkChangesIn, realChecks } from '../../evidence/checks';
import { kindOf } from '../../evidence/commands';
import { evidenceOf } from '../../evidence/evidence';
import { posixOf } from '../../evidence/powershell';
import type { FolderState } from '../../model/evidence';
import { type GateInput, type Playbook, roleOf, type TaskWithPlaybook } from '../../model/playbook';
import { isDone, openDecisions, resultOf } from '../../model/queries';
import type { CheckChange, Claim, Closing, Risk, Task } from '../../model/task';
import { pathsOf } from '../../model/trees';
import { deletionProblem, deletionRemedy } from '../../prompts/user-work';
import { roundGaps } from '../../results/rules/round-gaps';
import { hasBusyLane } from '../../results/state/lanes';
import { isOnlyUpdated } from '../../results/state/rounds';
import { checkGaps, type Gap, missing, ownCheckGaps } from './check-gaps';

/** The one place that lists what keeps a task from Ready. A task with no gaps is Ready. */
export function assessClosing(
  { task, playbook }: TaskWithPlaybook,
  claim: Claim,
  folderState: FolderState,
): { closing: Closing; gaps: Gap[] } {
  const named = realChecks(task, claim.checks);
  const evidence = evidenceOf(task, task.directory, named);
  const input = { task, evidence, folderState };
  const checks = checkListOf(evidence, named, folderState);
  const checkChanges = checkChangesIn(evidence, checks);
  const risk = finalRisk(task, claim);
  const { snapshot, lost, unreadable, deleted = [] } = folderState;
  const changedFiles = evidence.changes.length > 0;

  // An update only moves work that the verifiers have seen, so the checks alone judge it again.
  const examined = task.rounds.at(-1)?.previous?.checkChanges ?? [];
  const wasExamined =
    isOnlyUpdated(task) &&
    checkChanges.every(({ key, what }) =>
      examined.some((each) => each.key === key && each.what === what),
    );
  const caveats = playbook.caveats?.(task);
  const round = task.rounds.length || undefined;
  const gaps = [
    ...folderGaps(input),
    ...deleted.map((each) => missing(deletionProblem(each), deletionRemedy)),
    ...stepGaps(input),
    ...roundGaps(input, claim),
    ...(wasExamined ? [] : (playbook.closingProblems?.(input) ?? [])).map((problem) =>
      missing(problem, 'The playbook requires this.'),
    ),
    ...checks.flatMap((check) => checkGaps(evidence, check, checks)),
    ...ownCheckGaps(input, checks, claim),
    ...(changedFiles && !claim.risk ? [noRiskLine] : []),
    ...(wasExamined
      ? []
      : verificationGaps(input, playbook, {
          risky: changedFiles && Boolean(risk?.length),
          checkChanges,
        })),
  ];
  return {
    closing: {
      ...claim,
      checks,
      checkChanges,
      risk,
      snapshot,
      lost,
      unreadable,
      caveats,
      round,
      deleted: deleted.length > 0 ? pathsOf(deleted) : undefined,
    },
    gaps,
  };
}

/** How closing would go now, from the record alone, if the coordinator named nothing new and no risk. */
export function foreseeClosing(subject: TaskWithPlaybook): { closing: Closing; gaps: Gap[] } {
  const { summary = '', next = '', risk = [] } = subject.task.closing ?? {};
  return assessClosing(
    subject,
    { summary, next, risk, checks: [] },
    recordedFolderState(subject.task),
  );
}

const noRiskLine = missing(
  'Files changed, and there is no Risk line.',
  'Pass risk: the items that apply, or [] for none.',
);

function finalRisk(task: Task, claim: Claim): Risk[] | undefined {
  const fromWorkers = task.steps.flatMap(({ results }) => results.flatMap(({ risk }) => risk));
  const current = [...(claim.risk ?? []), ...fromWorkers];
  // Taking an item back would be a way around the verifier.
  const takenBack = (task.closing?.risk ?? []).filter(
    ({ item }) => !current.some((risk) => risk.item === item),
  );
  const all = [...current, ...takenBack];
  if (!claim.risk && all.length === 0) return undefined;
  return [...new Set(all.map(({ item }) => item))].sort().map((item) => {
    const reasons = new Set(all.filter((risk) => risk.item === item).map(({ reason }) => reason));
    return { item, reason: [...reasons].join('; ') };
  });
}

/** The reasons to doubt the record of the task's changes. Only the user can judge these. */
function folderGaps({ task, folderState: { lost = [] } }: GateInput): Gap[] {
  const escapes = escapesIn(task);
  const unseen = [
    ...task.commands.filter((run) => kindOf(posixOf(run)) !== 'look' || run.command.includes('>')),
    ...task.edits,
  ].find((activity) => activity.conversation && activity.unseen);
  const problems = [
    escapes.length > 0 &&
      `The task changed your own checkout, outside its worktree: ${listed(escapes, 5)}.`,
    lost.length > 0 &&
      `The task's work is no longer in the folder, as after a stash or a switch of branch: ${listed(lost, 5)}.`,
    unseen &&
      `No snapshot could be taken while the task worked, so not all of its changes are known: ${unseen.unseen ?? ''}`,
  ];
  const remedy = 'Close all the same: the user decides.';
  return problems.flatMap((problem) => (problem ? { kind: 'decision', problem, remedy } : []));
}

function stepGaps({ task, folderState }: GateInput): Gap[] {
  const gaps: Gap[] = [];
  const open = task.steps.filter((step) => !isDone(step));
  if (open.length) {
    const steps = listed(open.map(({ key, status }) => `"${key}" (${status})`));
    gaps.push(
      missing(
        `${count(open.length, 'step')} not completed or retired: ${steps}.`,
        'End your turn to let running steps finish; retry or retire the others.',
      ),
    );
  }
  for (const { step, kind, inTurn, finished } of task.conversations) {
    if (kind !== 'worker' || !inTurn || finished || open.some(({ key }) => key === step)) continue;
    gaps.push(
      missing(
        `The worker of the retired step "${step ?? ''}" is still running.`,
        'Stop it with taskwright_interrupt.',
      ),
    );
  }
  if (!open.length && hasBusyLane(task))
    gaps.push(missing("A retired step's edits are still being merged.", 'Close again.'));
  if (!open.length && folderState.running.length) {
    gaps.push(
      missing(
        'A command is still running.',
        'Wait for its result, then close in a call of its own.',
      ),
    );
  }
  for (const { question } of openDecisions(task)) {
    gaps.push(
      missing(`The user has not answered: ${question}`, 'End your turn and wait for their answer.'),
    );
  }
  return gaps;
}

/**
 * A verifier's "failed" stands until the task changes the files, even if its step is retired.
 * An edit of the user's may be the fix or something else, so it counts once a verifier has passed it.
 */
function verificationGaps(
  input: GateInput,
  playbook: Playbook,
  { risky, checkChanges }: { risky: boolean; checkChanges: CheckChange[] },
): Gap[] {
  const { task, evidence, folderState } = input;
  const unverified = verifierGaps(input, playbook, checkChanges);
  const isAnswered = ({ at, snapshot }: Objection): boolean =>
    changedSince(evidence, snapshot, folderState).length > 0 &&
    (unverified.length === 0 || evidence.changedBetween(at).length > 0);
  const objection = objectionsIn({ task, playbook }).findLast((each) => !isAnswered(each));
  if (!objection) return risky || checkChanges.length > 0 ? unverified : [];
  const remedy =
    'Retiring it does not settle that. Have a step fix the cause, then add a new verifier.';
  return [{ kind: 'failed', subject: 'verifier', problem: objection.problem, remedy }];
}

function verifierGaps(
  { task, evidence, folderState }: GateInput,
  playbook: Playbook,
  checkChanges: CheckChange[],
): Gap[] {
  const afterLastChange = task.steps.filter(
    ({ role, status, startedAt = 0, shown = [] }) =>
      roleOf(playbook, { role })?.verifies &&
      status === 'completed' &&
      checkChanges.every(({ key }) => shown.includes(key)) &&
      evidence.changedBetween(startedAt).length === 0,
  );
  const sawFinalFiles = afterLastChange.some((step) => {
    const snapshot = resultOf(step)?.snapshot;
    return snapshot !== undefined && changedSince(evidence, snapshot, folderState).length === 0;
  });
  if (sawFinalFiles) return [];
  const gap = missing(
    checkChanges.length > 0
      ? `Changes to the checks, which no verifier has examined: ${listed(
          checkChanges.map(({ subject, what }) => `${subject} (${what})`),
          5,
        )}.`
      : 'A risk was named, and no verifier has examined the final files.',
    `Add a step with role "${playbook.roles.find(({ verifies }) => verifies)?.name ?? 'verifier'}" and writes: false that depends on the last writing step.${checkChanges.length > 0 ? ' Taskwright shows it these changes. If the goal does not call for them, have a step undo them instead.' : ''}`,
  );
  return [afterLastChange.length ? { ...gap, kind: 'user-edit' } : gap];
}

interface Objection {
  at: number;
  snapshot: string;
  problem: string;
}

/** The problems that verifiers reported. A verifier whose provider failed gave no verdict. */
export function objectionsIn({ task, playbook }: TaskWithPlaybook): Objection[] {
  return task.steps.flatMap((step) => {
    const result = roleOf(playbook, step)?.verifies ? resultOf(step) : undefined;
    if (result?.outcome !== 'failed' || result.snapshot === undefined) return [];
    const problem = `The ${step.role} found a problem: ${result.summary}`;
    return [{ at: result.at, snapshot: result.snapshot, problem }];
  });
}
