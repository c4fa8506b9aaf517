// What is recorded about a pull request, and when the task may act on it.

import { isEqual } from 'lodash-es';
import { type Obstacle, obstacle, refuseWith } from '../../base/errors';
import { limits } from '../../base/limits';
import { isArriving, isOver } from '../../model/queries';
import type { Task } from '../../model/task';
import { obstacleTo, requireAllowed } from '../../tasks/rules/allowed';
import { close } from '../../tasks/rules/controls';
import type { Transaction } from '../../tasks/rules/transaction';
import type { PushOperation } from '../state/operation';
import {
  hasEnded,
  isFollowed,
  isPublished,
  openPullRequestOf,
  owedReplies,
  pullRequestOf,
} from '../state/following';
import type { PullRequest, Sighting } from '../state/pull-request';
import { currentBranch } from '../state/rounds';
import { endArrival } from './arrival';
import { pullRequestNews } from './host-news';
import { markReviewed } from './review';

/** Records nothing if nothing is new, so that a quiet pull request does not fill the journal. */
export function notePullRequest(tx: Transaction, change: Partial<PullRequest>): void {
  const known = pullRequestOf(tx.task);
  if (!known) return;
  const pullRequest = asStored({ ...known, ...change });
  if (isEqual(pullRequest, tx.task.pullRequest)) return;
  const news = pullRequestNews(tx.task.pullRequest, pullRequest);
  tx.emit({ type: 'pull-request-changed', pullRequest, news });
}

function asStored(pullRequest: PullRequest): PullRequest {
  return JSON.parse(JSON.stringify(pullRequest)) as PullRequest;
}

/** `address` is the branch's open pull request, if it has one now. */
export function pushed(
  tx: Transaction,
  { tip, to, follows }: PushOperation,
  address?: string,
): void {
  const { branch } = tx.task;
  if (!branch) return;
  const pullRequest = address ?? branch.pullRequest;
  tx.emit({
    type: 'branch-changed',
    branch: { ...branch, pushed: branch.tip, hasUsersCommits: undefined, pullRequest },
  });
  if (!address) return;
  const { seen, baseRemote = to.baseRemote } = pullRequestOf(tx.task) ?? {};
  // What the host said of the earlier commit does not hold for this one.
  const fresh = seen &&
    seen.head !== tip && { ...seen, head: tip, conflicts: false, checks: undefined, failing: [] };
  const isNew = address !== branch.pullRequest;
  notePullRequest(tx, {
    ...(isNew && { replied: owedReplies(tx.task, Infinity).map(({ comment }) => comment.id) }),
    baseRemote,
    pushedRounds: branch.rounds,
    seen: fresh || seen,
    hold: undefined,
  });
  if (follows !== undefined) consent(tx, follows);
}

export function follow(tx: Transaction, follows: boolean): void {
  requireAllowed(tx.task, 'sync');
  if (follows) refuseWith(hasEnded(tx.task) ? ended : obstacleToFollowing(tx.task));
  consent(tx, follows);
}

/** Giving it again allows as many rounds again. */
function consent(tx: Transaction, follows: boolean): void {
  const followedSince = follows ? tx.task.rounds.length : undefined;
  notePullRequest(tx, { followedSince, hold: undefined });
}

export function sighted(tx: Transaction, seen: Sighting): void {
  const wasOpen = !hasEnded(tx.task);
  const { branch } = tx.task;
  if (branch && seen.head === branch.tip && branch.pushed !== branch.tip)
    tx.emit({ type: 'branch-changed', branch: { ...branch, pushed: branch.tip } });
  const over = seen.state !== 'open' && { followedSince: undefined, hold: undefined };
  notePullRequest(tx, { seen, ...over });
  if (over && wasOpen) windUp(tx);
}

/** A round of the user's own goes on, and still waits for their review. */
function windUp(tx: Transaction): void {
  const isForHost = tx.task.rounds.at(-1)?.forHost;
  if (!isForHost && !isPublished(tx.task)) return;
  if (!isOver(tx.task)) close(tx, { kind: 'stopped' });
  markReviewed(tx);
  endArrival(tx);
}

const ended = obstacle('pull-request-ended', 'The pull request has been merged or closed.');

/** Why the task could never open a round for its pull request. */
export function obstacleToFollowing({ branch, phase }: Task): Obstacle | undefined {
  if (phase.kind === 'stopped')
    return obstacle(
      'stopped',
      'A stopped task cannot be opened again, so it cannot follow its pull request.',
    );
  return branch?.worktree
    ? undefined
    : obstacle(
        'works-in-folder',
        'This task works in your folder, and following its pull request needs a worktree.',
      );
}

/** Why the task cannot open such a round now. */
export function obstacleToRound(task: Task): Obstacle | undefined {
  if (hasEnded(task)) return ended;
  return (
    obstacleToFollowing(task) ??
    obstacleTo(task, 'pull-request') ??
    (currentBranch(task)
      ? undefined
      : obstacle(
          'uncommitted-round',
          "The task's latest round is not on the branch. Commit and push it first.",
        ))
  );
}

/** Whether following may open a round by itself now. The user's own unpushed work comes first. */
export function isFreeToFollow(task: Task): boolean {
  return isFollowed(task) && isOver(task) && !isArriving(task) && !task.operation;
}

export function obstacleToOwnRound(task: Task): Obstacle | undefined {
  const since = openPullRequestOf(task)?.followedSince;
  const made = task.rounds.slice(since).filter(({ forHost }) => forHost).length;
  if (made >= limits.followedRounds)
    return obstacle(
      'too-many-rounds',
      `The task has made ${made} rounds for this pull request, which is the limit. Follow it again to allow as many more.`,
    );
  return (
    obstacleToRound(task) ??
    (isPublished(task)
      ? undefined
      : obstacle(
          'unpushed',
          "The task's latest commit is not pushed. Following goes on once you push it.",
        ))
  );
}
