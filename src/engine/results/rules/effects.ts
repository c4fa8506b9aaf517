import { isUnderway } from '../../model/queries';
import type { Task } from '../../model/task';
import type { Operation } from '../state/operation';
import type { Worktree } from '../state/worktree';
import { isUnmeasured, mergeChecksOf, worktreesToMake, worktreesToTidy } from '../state/worktrees';

export type ResultEffect =
  | { kind: 'make' | 'rebase' | 'tidy'; id: string; worktree: Worktree }
  | { kind: 'operate'; id: string; operation: Operation }
  | { kind: 'measure' | 'check-merge'; id: string };

/** The part of `reconcile` that is about a task's worktrees and its result. */
export function reconcileResult(task: Task): ResultEffect[] {
  const on = (kind: 'make' | 'rebase' | 'tidy', worktrees: Worktree[]): ResultEffect[] =>
    worktrees.map((worktree) => ({ kind, id: `${kind} ${worktree.id}`, worktree }));
  const mayRebase = isUnderway(task) && task.baseline !== 'wanted';
  const effects = [
    ...on('make', worktreesToMake(task)),
    ...on(
      'rebase',
      mayRebase ? task.worktrees.filter(({ state }) => state.kind === 'rebasing') : [],
    ),
    ...on('tidy', worktreesToTidy(task)),
  ];
  const { id, operation } = task;
  if (operation) effects.push({ kind: 'operate', id: operation.id, operation });
  if (isUnmeasured(task)) effects.push({ kind: 'measure', id: `measure ${id}` });
  if (mergeChecksOf(task) === 'due') effects.push({ kind: 'check-merge', id: `check-merge ${id}` });
  return effects;
}
