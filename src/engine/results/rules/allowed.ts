// What the user can do with a task's result.

import { findStep, isHalting, isOver, survivorsOf } from '../../model/queries';
import type { Task } from '../../model/task';
import {
  applicable,
  appliedWorktree,
  hasChangedFolder,
  isToReview,
  unapplied,
  withResult,
  worktreeInMerge,
} from '../state/worktrees';

type ResultAction =
  | 'apply'
  | 'discard'
  | 'finish-merge'
  | 'update'
  | 'revise'
  | 'commit'
  | 'pull-request'
  | 'mark-reviewed';

export const mergeFirst = 'You are merging it by hand. Finish or cancel that first.';
const nothingWaiting = 'It has no changes waiting to be applied.';

export function obstacleToResult(task: Task, action: ResultAction): string | undefined {
  if (action === 'mark-reviewed')
    return isToReview(task) ? undefined : 'It is not waiting for a review.';
  if (action === 'finish-merge')
    return worktreeInMerge(task) ? undefined : 'It is not being merged by hand.';
  if (worktreeInMerge(task)) return mergeFirst;
  if (!isOver(task)) return 'It has no result yet.';
  const reopens = action === 'revise' || action === 'update';
  if (reopens && task.phase.kind === 'stopped')
    return 'A stopped task cannot be opened again. Create a follow-up.';

  switch (action) {
    case 'discard':
      return unapplied(task).length > 0 ? undefined : nothingWaiting;
    case 'apply':
    case 'update':
      return applicable(task).length > 0 ? undefined : whyNothingApplies(task);
    case 'pull-request':
      return task.branch ? undefined : 'Commit it to a branch first.';
    case 'revise':
    case 'commit':
      if (isHalting(task) || survivorsOf(task).length > 0)
        return 'Some of its work may still be running.';
      if (task.undone && reopens) return 'It has been undone. Redo it first.';
      return withResult(task).length > 0 || hasChangedFolder(task)
        ? undefined
        : 'It has no changes.';
  }
}

function whyNothingApplies(task: Task): string {
  const taken = findStep(task, appliedWorktree(task)?.step);
  return taken && unapplied(task).length > 0
    ? `${taken.title} is applied. To take the other, undo the task first.`
    : nothingWaiting;
}
