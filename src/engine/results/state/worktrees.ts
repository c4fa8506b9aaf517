// Questions about a task's worktrees.

import {
  conversationOf,
  engineDecision,
  findStep,
  isArriving,
  isHeld,
  isOver,
  isUndelivered,
  isUnderway,
  openDecisions,
  resultOf,
} from '../../model/queries';
import type { Task } from '../../model/task';
import type { Change } from '../../model/trees';
import { landedBranchOf } from './landing';
import { hasLaneWork, laneAt, spareLanes } from './lanes';
import { hasEnded } from './following';
import { currentBranch, isOnlyUpdated, isWork, markedFiles } from './rounds';
import {
  type Applied,
  isClosed,
  isOffered,
  isRemoved,
  isUnapplied,
  type Merging,
  type Waiting,
  wasApplied,
  type Working,
  type Worktree,
  type WorktreeIn,
} from './worktree';

export function findWorktree({ worktrees }: Task, id: string | undefined): Worktree | undefined {
  return worktrees.find((each) => each.id === id);
}

export function offeredWorktrees({ worktrees }: Task): Worktree[] {
  return worktrees.filter(isOffered);
}

/** The worktrees of steps whose results the user chooses between. */
export function candidates({ worktrees }: Task): Worktree[] {
  return worktrees.filter(({ purpose }) => purpose.kind === 'candidate');
}

export function unapplied({ worktrees }: Task): WorktreeIn<Waiting | Merging>[] {
  return worktrees.filter(isUnapplied);
}

/** The worktrees that need their starting files: for an update, or for a message that is waiting. */
export function worktreesToMake(task: Task): Worktree[] {
  const isAwaited = (directory: string): boolean =>
    task.messages.some((message) => {
      const to = isUndelivered(message) && conversationOf(task, message.conversation).directory;
      // A lane is made from the task's own worktree.
      return to === directory || (to && directory === task.directory && laneAt(task, to));
    });
  const hasOwn = findWorktree(task, task.id)?.state.kind === 'working';
  return (isUnderway(task) && !task.queued ? task.worktrees : []).filter(
    ({ state, directory, purpose }) =>
      state.kind === 'outdated'
        ? !engineDecision(task)
        : state.kind === 'planned' && (hasOwn || purpose.kind !== 'lane') && isAwaited(directory),
  );
}

/** The worktrees that are to be kept for the user or removed, now that nothing works in them. */
export function worktreesToTidy(task: Task): Worktree[] {
  const quiet =
    isOver(task) &&
    task.conversations.every(({ inTurn }) => !inTurn) &&
    task.halts.every((halt) => !isUndelivered(halt) && halt.survivors.length === 0);
  const isDue = (each: Worktree): boolean => {
    if (isRemoved(each) || each.tenant) return false;
    if (!quiet || hasLaneWork(task))
      return each.purpose.kind === 'lane' && (isClosed(each) || spareLanes(task).includes(each));
    return !isUnapplied(each) || (each.state.kind === 'waiting' && isPutAway(task, each));
  };
  return task.worktrees.filter(isDue);
}

/** Whether it is known of each worktree whether it holds a result. */
export function isTidied({ worktrees }: Task): boolean {
  return worktrees.every((each) => isUnapplied(each) || isClosed(each));
}

export function isOnBranch(task: Task, { id }: Worktree): boolean {
  return currentBranch(task)?.worktree === id;
}

/** Whether a worktree's work needs no decision of the user's: a branch has it, or its pull request has ended. */
export function isPutAway(task: Task, worktree: Worktree): boolean {
  const round = task.rounds.at(-1);
  const isMoot = hasEnded(task) && round?.forHost && round.worktree === worktree.id;
  return isOnBranch(task, worktree) || landedBranchOf(task) !== undefined || Boolean(isMoot);
}

/** Whether the task is unfinished and waits for the user, with all its work in its own worktree. */
export function isResting(task: Task): boolean {
  return (
    (isHeld(task) || (isUnderway(task) && openDecisions(task).length > 0)) &&
    task.conversations.every(({ inTurn }) => !inTurn) &&
    !hasLaneWork(task) &&
    markedFiles(task).length === 0
  );
}

/** The task's own worktree, while the task rests with work in it. That work can be applied, and the task can go on. */
export function restingWorktree(task: Task): WorktreeIn<Working> | undefined {
  const own = isResting(task) ? findWorktree(task, task.id) : undefined;
  if (own?.state.kind !== 'working') return undefined;
  const { commands, edits } = task;
  const since = own.state.base.appliedUpTo ?? own.state.base.after;
  const hasWork = [...commands.slice(since?.commands), ...edits.slice(since?.edits)].some(
    (each) => each.directory === own.directory && isWork(each) && each.changes.length > 0,
  );
  return hasWork ? { ...own, state: own.state } : undefined;
}

/** A step's worktree is judged by that step's own result, since a Ready task may offer a loser's. */
export function isVerified(task: Task, worktree: Worktree | undefined): boolean {
  if (task.phase.kind !== 'ready' || task.phase.accepted.length) return false;
  const step = findStep(task, worktree?.purpose.step);
  if (!step) return true;
  const { outcome, proof, checks = [] } = resultOf(step) ?? {};
  return (
    outcome === 'completed' &&
    !(proof?.kind === 'none' && proof.isUnproven) &&
    checks.some(({ status }) => status === 'passed') &&
    checks.every(({ status }) => status === 'passed' || status === 'skipped')
  );
}

/** The last round merged the work cleanly onto newer files, the checks hold there, and no model has changed it. */
export function hasPassedRecheck(task: Task, id: string): boolean {
  const worktree = applicable(task).find((each) => each.id === id);
  return worktree !== undefined && isOnlyUpdated(task) && isVerified(task, worktree);
}

/** The user threw the task's work away, and took none of it. */
export function wasDiscarded(task: Task): boolean {
  const discarded = task.worktrees.some(({ state }) => state.kind === 'discarded');
  return discarded && withResult(task).length === 0 && !task.branch;
}

/** The worktree whose work, or some of it, is in the user's folder. */
export function appliedWorktree({ worktrees, undone }: Task): Worktree | undefined {
  return undone ? undefined : worktrees.find(wasApplied);
}

/** The worktrees that Apply offers. Of several results, the user takes one. */
export function applicable(task: Task): WorktreeIn<Waiting | Merging>[] {
  const taken = appliedWorktree(task);
  return isOver(task) ? unapplied(task).filter((each) => !taken || each === taken) : [];
}

/** What Apply has done to the user's folder, oldest first. */
export function appliedChanges({ worktrees }: Task): Change[] {
  return worktrees.flatMap(({ appliedRounds, state }) => [
    ...appliedRounds.flatMap(({ applied }) => applied),
    ...(state.kind === 'applied' ? state.changes : []),
  ]);
}

/** The worktrees whose work the user has not thrown away. */
export function withResult(task: Task): Worktree[] {
  return offeredWorktrees(task).filter((each) => isUnapplied(each) || wasApplied(each));
}

/** The worktree that the user is merging by hand. */
export function worktreeInMerge({ worktrees }: Task): WorktreeIn<Merging> | undefined {
  return worktrees.find((each): each is WorktreeIn<Merging> => each.state.kind === 'merging');
}

/** The user's checks on the folder as a merge by hand left it, while that merge stands. */
export function mergeChecksOf(task: Task): Applied['mergeChecks'] {
  const { state } = appliedWorktree(task) ?? {};
  return state?.kind === 'applied' ? state.mergeChecks : undefined;
}

/** The task is Ready, and the user has not yet taken, dismissed or marked its result. */
export function isToReview(task: Task): boolean {
  const { phase, review } = task;
  return phase.kind === 'ready' && (review ? review === 'due' : applicable(task).length > 0);
}

/** Which steps' worktrees hold a result is known only once they are tidied. */
export function isUnmeasured(task: Task): boolean {
  const isKnown = (each: Worktree): boolean =>
    !each.purpose.step || isUnapplied(each) || isClosed(each);
  return isToReview(task) && !isArriving(task) && !task.size && task.worktrees.every(isKnown);
}

/** Whether the task has written in the user's own folder, by itself or through Apply. */
export function hasChangedFolder(task: Task): boolean {
  const { setup, directory, commands, edits } = task;
  const wrote = [...commands, ...edits].some(
    (each) => each.directory === directory && each.changes.length > 0,
  );
  return (setup.workIn === 'folder' && wrote) || appliedChanges(task).length > 0;
}
