import type { Change } from '../../model/evidence';
import {
  conversationOf,
  engineDecision,
  findStep,
  isOver,
  isUndelivered,
  isUnderway,
  resultOf,
} from '../../model/queries';
import type { Task, Worktree } from '../../model/task';

/** Those whose work is the user's to review and apply. */
export function offeredWorktrees({ worktrees }: Task): Worktree[] {
  return worktrees.filter(isOffered);
}

export function isOffered({ made, earlier, throwaway }: Worktree): boolean {
  return (made ?? earlier) !== undefined && !throwaway;
}

export function unapplied({ worktrees }: Task): Worktree[] {
  return worktrees.filter(({ fate }) => fate?.kind === 'kept');
}

/** Those that need their starting files: for an update, or for a message that is waiting. */
export function worktreesToMake(task: Task): Worktree[] {
  const isAwaited = ({ directory }: Worktree): boolean =>
    task.messages.some(
      (message) =>
        isUndelivered(message) &&
        conversationOf(task, message.conversation).directory === directory,
    );
  return (isUnderway(task) ? task.worktrees : []).filter((each) =>
    each.carrying ? !each.carrying.laid && !engineDecision(task) : !each.made && isAwaited(each),
  );
}

/** Those whose fate is to be settled, or carried out, now that nothing works in them. */
export function worktreesToTidy(task: Task): Worktree[] {
  const quiet =
    isOver(task) &&
    task.conversations.every(({ inTurn }) => !inTurn) &&
    task.halts.every((halt) => !isUndelivered(halt) && halt.survivors.length === 0);
  return quiet
    ? task.worktrees.filter(({ fate, removed }) => fate?.kind !== 'kept' && !removed)
    : [];
}

/** A step's worktree is judged by that step's own result, since a Ready task may offer a loser's. */
export function isVerified(task: Task, worktree: Worktree | undefined): boolean {
  if (task.phase.kind !== 'ready' || task.phase.accepted.length) return false;
  const step = findStep(task, worktree?.step);
  if (!step) return true;
  const { outcome, checks = [] } = resultOf(step) ?? {};
  return (
    outcome === 'completed' &&
    checks.some(({ status }) => status === 'passed') &&
    checks.every(({ status }) => status === 'passed' || status === 'skipped')
  );
}

/** The user threw its work away, and took none. */
export function wasDiscarded(task: Task): boolean {
  const discarded = task.worktrees.some(({ fate }) => fate?.kind === 'discarded');
  return discarded && withResult(task).length === 0 && !task.branch;
}

/** The one whose work, or some of it, is in the user's folder. */
export function appliedWorktree({ worktrees, undone }: Task): Worktree | undefined {
  return undone
    ? undefined
    : worktrees.find(({ fate, earlier }) => fate?.kind === 'applied' || earlier);
}

/** Those that Apply offers. Of several results, the user takes one. */
export function applicable(task: Task): Worktree[] {
  const taken = appliedWorktree(task);
  return isOver(task) ? unapplied(task).filter((each) => !taken || each === taken) : [];
}

/** What Apply has done to the user's folder, oldest first. */
export function appliedChanges({ worktrees }: Task): Change[] {
  return worktrees.flatMap(({ earlier = [], fate }) => [
    ...earlier.flatMap(({ applied }) => applied),
    ...((fate?.kind === 'applied' && fate.changes) || []),
  ]);
}

/** Those whose work the user has not thrown away. */
export function withResult(task: Task): Worktree[] {
  return offeredWorktrees(task).filter(
    ({ fate, earlier }) => fate?.kind === 'kept' || fate?.kind === 'applied' || earlier,
  );
}

/** The one that the user is merging by hand. */
export function worktreeInMerge({ worktrees }: Task): Worktree | undefined {
  return worktrees.find(({ merging }) => merging);
}

/** It is Ready, and the user has not yet taken, dismissed or marked its result. */
export function isToReview(task: Task): boolean {
  const { phase, review } = task;
  return phase.kind === 'ready' && (review ? review === 'due' : applicable(task).length > 0);
}

/** Which steps' worktrees hold a result is known only once they are tidied. */
export function isUnmeasured(task: Task): boolean {
  return isToReview(task) && !task.size && task.worktrees.every(({ step, fate }) => !step || fate);
}

/** Whether it has written in the user's own folder, by itself or through Apply. */
export function hasChangedFolder(task: Task): boolean {
  const { setup, directory, commands, edits } = task;
  const wrote = [...commands, ...edits].some(
    (each) => each.directory === directory && each.changes.length > 0,
  );
  return (setup.workIn === 'folder' && wrote) || appliedChanges(task).length > 0;
}
