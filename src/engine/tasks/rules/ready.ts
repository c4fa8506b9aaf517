import { count, listed } from '../../base/prose';
import { escapesIn } from '../../evidence/changes';
import { checkListOf, recordedFolderState } from '../../evidence/check-list';
import { checkChangesIn } from '../../evidence/check-changes';
import { realChecks } from '../../evidence/checks';
import { kindOf } from '../../evidence/commands';
import { evidenceOf, wroteNothing } from '../../evidence/evidence';
import { posixOf } from '../../evidence/powershell';
import type { FolderState } from '../../model/evidence';
import type { GateInput, TaskWithPlaybook } from '../../model/playbook';
import { isDone, openDecisions } from '../../model/queries';
import type { Claim, Closing } from '../../model/task';
import { pathsOf } from '../../model/trees';
import { deletionProblem, deletionRemedy } from '../../prompts/user-work';
import { roundGaps } from '../../results/rules/round-gaps';
import { hasBusyLane } from '../../results/state/lanes';
import { isOnlyUpdated } from '../../results/state/rounds';
import { checkGaps, type Gap, missing, ownCheckGaps } from './check-gaps';
import { assessProof } from './proof';
import { claimedRisk, finalRisk } from './risk';
import { verificationGaps } from './verification';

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
  const { proof, untested, isKept, gaps: proofGaps } = assessProof(input, playbook, checks, claim);
  const isUntested = untested !== undefined && proofGaps.length === 0;
  const risk = finalRisk(evidence, claim, { isUntested });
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
    ...checks.flatMap((check) => checkGaps(evidence, check, { all: checks, untested })),
    ...ownCheckGaps(input, checks, claim),
    ...proofGaps,
    ...(changedFiles && !claim.risk ? [noRiskLine] : []),
    ...(wasExamined
      ? []
      : verificationGaps(input, playbook, {
          risk: (changedFiles && risk) || [],
          isUntested: isUntested && !isKept,
          checkChanges,
        })),
  ];
  return {
    closing: {
      ...claim,
      checks,
      checkChanges,
      risk,
      proof,
      untested,
      wroteNothing: wroteNothing(evidence) || undefined,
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
    { summary, next, risk: claimedRisk(risk), checks: [] },
    recordedFolderState(subject.task),
  );
}

const noRiskLine = missing(
  'Files changed, and there is no Risk line.',
  'Pass risk: the items that apply, or [] for none.',
);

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
      `The task's work is no longer in the folder, for example after a stash or a switch of branch: ${listed(lost, 5)}.`,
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
