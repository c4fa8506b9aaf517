// Questions about what shows a finished task's result.

import type { ChangedPart, Proof, ProofKind } from '../../model/proof';
import { findStep, resultOf } from '../../model/queries';
import type { Task } from '../../model/task';
import type { Worktree } from './worktree';
import { appliedWorktree, candidates } from './worktrees';

/** Of a step's own worktree, or else of the task. A result that the user accepted as it is has none. */
export function proofOf(task: Task, worktree?: Worktree): Proof {
  const { phase, closing } = task;
  const step = findStep(task, worktree?.purpose.step);
  const isEarned = phase.kind === 'ready' && phase.accepted.length === 0;
  return (step ? resultOf(step)?.proof : isEarned && closing?.proof) || { kind: 'none' };
}

/** A task with several results has the proof of the one that the user took, and until then what all of them have. */
export function proofKindOf(task: Task): ProofKind {
  const taken = appliedWorktree(task);
  const results = taken?.purpose.step ? [taken] : candidates(task);
  if (results.length === 0) return proofOf(task).kind;
  return results.every((each) => proofOf(task, each).kind === 'tested') ? 'tested' : 'none';
}

/** Empty until the parts have been tried, and where they cannot be. */
export function changedPartsOf(task: Task, worktree?: Worktree): ChangedPart[] {
  const { directory } = worktree ?? task;
  const isTested = task.phase.kind === 'ready' && proofOf(task, worktree).kind === 'tested';
  return (isTested && task.controls.find((each) => each.directory === directory)?.parts) || [];
}

export function unneededParts(task: Task, worktree?: Worktree): ChangedPart[] {
  return changedPartsOf(task, worktree).filter(({ isNeeded }) => isNeeded === false);
}
