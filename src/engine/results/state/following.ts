// Questions about a task that has a pull request.

import type { Task } from '../../model/task';
import type { WhenReady } from './arrival';
import { type HostMove, hostMoves, type PullRequest } from './pull-request';
import type { Comment, CommentReply } from './result';
import { closingOf, currentBranch } from './rounds';

/** The pull request of the task's present branch. One that an earlier release opened has no record yet. */
export function pullRequestOf({ branch, pullRequest }: Task): PullRequest | undefined {
  if (!branch?.pullRequest) return undefined;
  return pullRequest?.address === branch.pullRequest
    ? pullRequest
    : { address: branch.pullRequest, pushedRounds: 0, replied: [] };
}

export function openPullRequestOf(task: Task): PullRequest | undefined {
  return hasEnded(task) ? undefined : pullRequestOf(task);
}

/** Whether the task's pull request has been merged or closed. */
export function hasEnded(task: Task): boolean {
  return (pullRequestOf(task)?.seen?.state ?? 'open') !== 'open';
}

export function isFollowed(task: Task): boolean {
  return openPullRequestOf(task)?.followedSince !== undefined;
}

/** Where the task's latest round goes at Ready. Work that lies on a branch is never applied unasked. */
export function arrivesAt(task: Task): WhenReady {
  const { whenReady = 'keep' } = task.setup;
  // Once there is a pull request, only following is consent to push.
  if (task.rounds.at(-1)?.forHost || (whenReady === 'pull-request' && task.pullRequest))
    return isFollowed(task) ? 'pull-request' : 'keep';
  return whenReady === 'apply' && task.rounds.some(({ onto }) => onto) ? 'keep' : whenReady;
}

/** Whether the branch has been pushed, and has had a commit of Taskwright's since. */
export function isUnpushed({ branch }: Task): boolean {
  return branch?.pushed !== undefined && branch.pushed !== branch.tip;
}

/** Whether the remote has all of the task's work. */
export function isPublished(task: Task): boolean {
  return currentBranch(task) !== undefined && !isUnpushed(task);
}

/** The host's ids of the checks and comments that have had a round. */
export function handledKeys({ rounds }: Task): Set<string> {
  return new Set(
    rounds.flatMap((round) =>
      round.kind === 'changes' ? round.comments.flatMap(({ host }) => host?.keys ?? []) : [],
    ),
  );
}

/** What could be done now about the last sighting. */
export function offeredMoves(task: Task): HostMove[] {
  const seen = openPullRequestOf(task)?.seen;
  if (!seen) return [];
  const handled = handledKeys(task);
  const comments = seen.comments.filter(({ id }) => !handled.has(id));
  const failing = seen.failing.filter(({ id }) => !handled.has(id));
  const isOffered: Record<HostMove, boolean> = {
    update:
      seen.conflicts ||
      failing.some(({ isFixedOnBase }) => isFixedOnBase) ||
      (isUnpushed(task) && seen.head !== task.branch?.pushed),
    checks: failing.some(({ failsOnBase }) => !failsOnBase),
    review: comments.some(({ asks }) => asks),
    comments: comments.some(({ asks }) => !asks),
  };
  return hostMoves.filter((move) => isOffered[move]);
}

export interface OwedReply extends Omit<CommentReply, 'comment'> {
  comment: Comment;
}

/** The replies to people on the host that are not there yet, for the task's first `rounds` rounds. */
export function owedReplies(task: Task, rounds: number): OwedReply[] {
  const replied = openPullRequestOf(task)?.replied;
  if (!replied) return [];
  return task.rounds.slice(0, rounds).flatMap((round, index) => {
    const replies = closingOf(task, index + 1)?.comments ?? [];
    return (round.kind === 'changes' ? round.comments : []).flatMap((comment, place) => {
      const reply = replies.find((each) => each.comment === place + 1);
      const isOwed = reply && comment.host?.kind === 'review' && !replied.includes(comment.id);
      return isOwed ? { ...reply, comment } : [];
    });
  });
}
