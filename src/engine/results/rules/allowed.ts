// What the user can do with a task's result.

import { obstacle, type Obstacle } from '../../base/errors';
import { findStep, isHalting, isOver, openDenials, survivorsOf } from '../../model/queries';
import type { Task } from '../../model/task';
import { isLanding } from '../state/landing';
import { operationNames } from '../state/operation';
import { proofKindOf, unneededParts } from '../state/proof';
import {
  applicable,
  appliedWorktree,
  hasChangedFolder,
  isResting,
  isToReview,
  restingWorktree,
  unapplied,
  withResult,
  worktreeInMerge,
} from '../state/worktrees';

export const resultActionNames = [
  'apply',
  'discard',
  'finish-merge',
  'update',
  'revise',
  'add-tests',
  'allow',
  'commit',
  'pull-request',
  'sync',
  'cancel-landing',
  'mark-reviewed',
  'undo',
  'redo',
] as const;

export type ResultAction = (typeof resultActionNames)[number];

export function isResultAction(action: string): action is ResultAction {
  return resultActionNames.some((each) => each === action);
}

export const stillRunning = obstacle(
  'still-running',
  "Some of the task's work may still be running.",
);
export const beingLanded = obstacle(
  'landing',
  "The task's result is being landed. Wait for the landing to finish, or cancel it.",
);
const nothingWaiting = obstacle(
  'nothing-to-apply',
  'The task has no changes waiting to be applied.',
);

export function obstacleToResult(task: Task, action: ResultAction): Obstacle | undefined {
  const unless = (allowed: unknown, reason: string, message: string): Obstacle | undefined =>
    allowed ? undefined : obstacle(reason, message);
  if (action === 'mark-reviewed')
    return unless(isToReview(task), 'not-to-review', 'The task is not waiting for a review.');
  if (action === 'cancel-landing')
    return unless(isLanding(task), 'not-landing', 'The task is not being landed.');
  if (action === 'sync')
    return unless(task.branch?.pullRequest, 'no-pull-request', 'The task has no pull request.');
  if (action === 'add-tests')
    return (
      obstacleToResult(task, 'revise') ??
      unless(
        [undefined, ...withResult(task)].some((each) => unneededParts(task, each).length > 0),
        'no-untested-parts',
        proofKindOf(task) === 'tested'
          ? 'No changed part is known to lack a test. Taskwright looks for such parts in the two minutes after Ready, if it can run just the relevant tests.'
          : 'No test shows this result, so Taskwright did not look for untested parts. Ask for changes, and say which tests you want.',
      )
    );
  if (action === 'allow' && openDenials(task).length === 0)
    return obstacle('no-denial', 'Nothing was denied in this task that you could allow.');
  if (task.operation) return busyWithOperation(task);
  if (isLanding(task)) return beingLanded;
  if (action === 'finish-merge')
    return unless(worktreeInMerge(task), 'not-merging', 'The task is not being merged by hand.');
  if (worktreeInMerge(task))
    return obstacle(
      'merging-by-hand',
      "You are merging the task's result by hand. Finish or cancel that merge first.",
    );
  if (action === 'apply' && restingWorktree(task) && !isHalting(task))
    return survivorsOf(task).length > 0 ? stillRunning : undefined;
  if (action === 'apply' && isResting(task) && !isHalting(task)) return nothingWaiting;
  if (!isOver(task))
    return obstacle(
      'not-over',
      `The task has no result yet. Let it finish, or ${action === 'apply' ? 'pause' : 'stop'} it first.`,
    );
  const reopens = action === 'revise' || action === 'update' || action === 'allow';
  if (reopens && task.phase.kind === 'stopped')
    return obstacle('stopped', 'A stopped task cannot be opened again. Create a follow-up.');
  const isRunning = isHalting(task) || survivorsOf(task).length > 0;

  switch (action) {
    case 'discard':
      return unapplied(task).length > 0 ? undefined : nothingWaiting;
    case 'apply':
    case 'update':
      return applicable(task).length > 0 ? undefined : whyNothingApplies(task);
    case 'pull-request':
      return unless(task.branch, 'no-branch', "Commit the task's result to a branch first.");
    case 'revise':
    case 'allow':
    case 'commit':
      if (isRunning) return stillRunning;
      if (task.undone && reopens)
        return obstacle('undone', 'The task has been undone. Redo it first.');
      return unless(
        // A denial may be the very reason why nothing has changed.
        action === 'allow' || withResult(task).length > 0 || hasChangedFolder(task),
        'no-changes',
        'The task has no changes.',
      );
    case 'undo':
      if (isRunning) return stillRunning;
      if (task.undone) return obstacle('undone', 'The task has been undone already.');
      return unless(
        hasChangedFolder(task),
        'no-changes',
        'The task has changed nothing in your folder.',
      );
    case 'redo':
      return unless(task.undone, 'not-undone', 'The task has not been undone.');
  }
}

export function busyWithOperation({ operation }: Task): Obstacle | undefined {
  return (
    operation &&
    obstacle(
      'operation-unfinished',
      `${operationNames[operation.kind]} is still under way. Try again in a moment.`,
    )
  );
}

function whyNothingApplies(task: Task): Obstacle {
  const taken = findStep(task, appliedWorktree(task)?.purpose.step);
  return taken && unapplied(task).length > 0
    ? obstacle(
        'other-applied',
        `${taken.title} is applied. To apply the other result, undo the task first.`,
      )
    : nothingWaiting;
}
