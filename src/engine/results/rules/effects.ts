import { isUnderway } from '../../model/queries';
import { hasArrivalWork } from '../../model/state';
import type { Task } from '../../model/task';
import { hasLaneWork } from '../state/lanes';
import type { Operation } from '../state/operation';
import { isCopying, type Worktree } from '../state/worktree';
import { isUnmeasured, mergeChecksOf, worktreesToMake, worktreesToTidy } from '../state/worktrees';

type OnWorktree = 'make' | 'copy' | 'rebase' | 'tidy';

export type ResultEffect =
  | { kind: OnWorktree; id: string; worktree: Worktree }
  | { kind: 'operate'; id: string; operation: Operation }
  | { kind: 'measure' | 'check-merge' | 'merge-lanes' | 'arrive' | 'land'; id: string };

/** The part of `reconcile` that is about a task's worktrees and its result. */
export function reconcileResult(task: Task): ResultEffect[] {
  const on = (kind: OnWorktree, worktrees: Worktree[]): ResultEffect[] =>
    worktrees.map((worktree) => ({ kind, id: `${kind} ${worktree.id}`, worktree }));
  const atWork = isUnderway(task) && !task.queued ? task.worktrees : [];
  const effects = [
    ...on('make', worktreesToMake(task)),
    ...on('copy', atWork.filter(isCopying)),
    ...on(
      'rebase',
      atWork.filter(({ state }) => state.kind === 'rebasing'),
    ),
    ...on('tidy', worktreesToTidy(task)),
  ];
  const { id, operation, landing } = task;
  if (operation) effects.push({ kind: 'operate', id: operation.id, operation });
  if (hasLaneWork(task)) effects.push({ kind: 'merge-lanes', id: `merge-lanes ${id}` });
  if (hasArrivalWork(task)) effects.push({ kind: 'arrive', id: `arrive ${id}` });
  // Cancelling gives the effect another id, which ends the checks that are running.
  if (landing)
    effects.push({ kind: 'land', id: `${landing.isCancelled ? 'cancel' : 'land'} ${landing.id}` });
  if (isUnmeasured(task)) effects.push({ kind: 'measure', id: `measure ${id}` });
  if (mergeChecksOf(task) === 'due') effects.push({ kind: 'check-merge', id: `check-merge ${id}` });
  return effects;
}
