import { count } from '../prose';
import { conversationOf, findStep, isOver, isUndelivered, isUnderway, resultOf } from './queries';
import type { Task } from './task';

/** A separate copy of the user's files, for a whole task or for one step. */
export interface Worktree {
  id: string;
  /** The working folder inside it. */
  directory: string;
  step?: string;
  throwaway: boolean;
  /** Snapshots of the user's files that it began with, and of itself once it was set up. */
  made?: { start: string; base: string; at: number };
  /** Absent until the task is over. */
  fate?:
    | { kind: 'kept'; result: string; files: number }
    | { kind: 'applied' | 'discarded' | 'unneeded' };
  removed?: true;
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

export function worktreeName(task: Task, { step }: Worktree): string {
  return findStep(task, step)?.title ?? 'Separate worktree';
}

export function worktreeStatus({ fate }: Worktree): string {
  switch (fate?.kind) {
    case undefined:
      return 'in use';
    case 'kept':
      return fate.files
        ? `${count(fate.files, 'changed file')}, not applied to your folder`
        : 'only files that git ignores have changed';
    case 'applied':
      return 'applied to your folder';
    case 'discarded':
      return 'discarded';
    case 'unneeded':
      return 'nothing changed';
  }
}

/** What became of each worktree that the user could apply. */
export function worktreeLines(task: Task): string[] {
  return task.worktrees
    .filter(({ made, throwaway }) => made && !throwaway)
    .map((worktree) => `${worktreeName(task, worktree)}: ${worktreeStatus(worktree)}`);
}

/** The user threw its work away, and applied none. */
export function wasDiscarded({ worktrees }: Task): boolean {
  const fates = worktrees.map(({ fate }) => fate?.kind);
  return fates.includes('discarded') && !fates.includes('applied') && !fates.includes('kept');
}
