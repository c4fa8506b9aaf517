// A pull request's state in words.

import { bullets, count, listed, paragraphs } from '../../base/prose';
import type { Task } from '../../model/task';
import { plain, section } from '../../reports/markdown';
import {
  handledKeys,
  hasEnded,
  isFollowed,
  isPublished,
  offeredMoves,
  pullRequestOf,
} from '../state/following';
import type { PullRequest, Sighting } from '../state/pull-request';
import type { Leak } from '../state/result';
import type { PullRequestView } from './types';

export function leakLine({ path, line, kind, text }: Leak): string {
  return `${path}:${line} (${kind}): ${text}`;
}

/** What keeps an open pull request from being merged. The most pressing fact comes first. */
export function blockerOf({ seen }: PullRequest): string | undefined {
  if (seen?.state !== 'open') return undefined;
  if (seen.conflicts) return 'conflicts with its base';
  if (seen.checks === 'failing') return 'checks failing';
  const isAsked = seen.review === 'changes-requested' || seen.comments.some(({ asks }) => asks);
  return isAsked ? 'changes asked for' : undefined;
}

export function pullRequestStatus(pullRequest: PullRequest): string {
  const { seen } = pullRequest;
  if (!seen) return 'pull request open';
  if (seen.state !== 'open') return seen.state;
  const obstacle = blockerOf(pullRequest);
  if (obstacle) return obstacle;
  if (seen.checks === 'running') return 'checks running';
  if (seen.review === 'approved') return 'approved';
  return seen.isDraft ? 'draft' : seen.checks === 'passed' ? 'checks passed' : 'pull request open';
}

export function pullRequestViewOf(task: Task): Omit<PullRequestView, 'moves'> | undefined {
  const pullRequest = pullRequestOf(task);
  if (!pullRequest) return undefined;
  const { address, seen, trouble, hold } = pullRequest;
  const handled = handledKeys(task);
  const isOpen = !hasEnded(task);
  const { failing = [], comments = [] } = (isOpen && seen) || {};
  const notes = [
    ...(seen ? sightingNotes(task, seen) : []),
    hold && `Following is held up. ${hold}`,
    trouble && `The last attempt to reach the host failed. ${trouble}`,
  ];
  return {
    address,
    state: seen?.state,
    isOpen,
    status: pullRequestStatus(pullRequest),
    isFollowed: isFollowed(task),
    isHeld: hold !== undefined,
    isUnfixed: isOpen && unfixedChecksOf(task).length > 0,
    notes: notes.filter((note) => typeof note === 'string'),
    failing,
    comments: comments.filter(({ id }) => !handled.has(id)),
  };
}

function unfixedChecksOf(task: Task): Sighting['failing'] {
  const handled = handledKeys(task);
  const { failing = [] } = pullRequestOf(task)?.seen ?? {};
  const isAtRest = task.phase.kind === 'ready' && isPublished(task);
  return isAtRest ? failing.filter(({ id }) => handled.has(id)) : [];
}

function sightingNotes(task: Task, seen: Sighting): (string | false)[] {
  if (seen.state === 'merged')
    return [
      `The pull request was merged into ${seen.base}.`,
      !isPublished(task) && "The task's latest round was not pushed, so the merge lacks it.",
    ];
  if (seen.state === 'closed') return ['The pull request was closed, and was not merged.'];
  const handled = handledKeys(task);
  const names = (failing: Sighting['failing']): string =>
    listed(
      failing.map(({ name }) => name),
      5,
    );
  const onBase = seen.failing.filter(({ failsOnBase }) => failsOnBase);
  const unfixed = unfixedChecksOf(task);
  const others = seen.comments.filter(({ id, asks }) => !asks && !handled.has(id)).length;
  return [
    seen.conflicts && `The branch conflicts with ${seen.base}.`,
    onBase.length > 0 &&
      `${names(onBase)} ${onBase.length > 1 ? 'fail' : 'fails'} on ${seen.base} too, so no round is started for that.`,
    unfixed.length > 0 &&
      `A round has looked at ${names(unfixed)}, and pushed no fix. Its reply is in the report.`,
    others > 0 &&
      `${count(others, 'comment')} will not start a round of work. Only a review request starts one, and only from someone with write access or in the setting follow.allowedAuthors.`,
    seen.head !== (task.branch?.pushed ?? seen.head) &&
      'The branch has changed on the host. The task merges those changes before its next round.',
  ];
}

export function pullRequestSection(task: Task): string {
  const view = pullRequestViewOf(task);
  if (!view) return '';
  const { address, status, notes, failing, comments } = view;
  const following = view.isFollowed
    ? 'The task follows this pull request.'
    : offeredMoves(task).length > 0 &&
      'The task does not follow this pull request, so it acts only when you ask.';
  return section(
    'Pull request',
    paragraphs(
      `<${address}>: ${status}.`,
      following,
      ...notes.map(plain),
      bullets([
        ...failing.map(({ name }) => `**Failed** ${plain(name)}`),
        ...comments.map(({ author, excerpt }) => `**${plain(author)}:** ${plain(excerpt)}`),
      ]),
    ),
  );
}
