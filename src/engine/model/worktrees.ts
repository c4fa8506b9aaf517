import { conversationOf, findStep, isOver, isUndelivered, isUnderway, resultOf } from './queries';
import type { Task, Worktree } from './task';

/** Those whose work is the user's to review and apply. */
export function offeredWorktrees({ worktrees }: Task): Worktree[] {
  return worktrees.filter(isOffered);
}

export function isOffered({ made, throwaway }: Worktree): boolean {
  return made !== undefined && !throwaway;
}

export function unapplied({ worktrees }: Task): Worktree[] {
  return worktrees.filter(({ fate }) => fate?.kind === 'kept');
}

/** Those that a message is waiting for. */
export function worktreesToMake(task: Task): Worktree[] {
  const unmade = isUnderway(task) ? task.worktrees.filter(({ made }) => !made) : [];
  return unmade.filter(({ directory }) =>
    task.messages.some(
      (message) =>
        isUndelivered(message) &&
        conversationOf(task, message.conversation).directory === directory,
    ),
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
export function isVerified(task: Task, worktree: Worktree): boolean {
  if (task.phase.kind !== 'ready' || task.phase.accepted.length) return false;
  const step = findStep(task, worktree.step);
  if (!step) return true;
  const { outcome, checks = [] } = resultOf(step) ?? {};
  return (
    outcome === 'completed' &&
    checks.some(({ status }) => status === 'passed') &&
    checks.every(({ status }) => status === 'passed' || status === 'skipped')
  );
}

/** The user threw its work away, and applied none. */
export function wasDiscarded({ worktrees }: Task): boolean {
  const fates = worktrees.map(({ fate }) => fate?.kind);
  return fates.includes('discarded') && !fates.includes('applied') && !fates.includes('kept');
}

/** Whether it has written in the user's own folder, by itself or through Apply. */
export function hasChangedFolder({ setup, directory, commands, edits, worktrees }: Task): boolean {
  const wrote = [...commands, ...edits].some(
    (each) => each.directory === directory && each.changes.length > 0,
  );
  return (
    (setup.workIn === 'folder' && wrote) ||
    worktrees.some(({ fate }) => fate?.kind === 'applied' && fate.changes?.length)
  );
}
