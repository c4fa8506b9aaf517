// What a host's report means for a task: what the user is shown, and what a round is given.

import { groupBy, intersection, sortBy, uniq } from 'lodash-es';
import { limits } from '../../base/limits';
import { paragraphs, shorten } from '../../base/prose';
import type { HostComment, HostReport } from '../../model/code-host';
import type { Task } from '../../model/task';
import { handledKeys, pullRequestOf } from '../state/following';
import { looksLikeReply, type PullRequest, replyMark, type Sighting } from '../state/pull-request';
import type { HostSource } from '../state/result';

const mostShown = 20;

/** A round's comment, before its lines have been read. */
export interface HostDraft {
  text: string;
  host: HostSource;
  place?: HostComment['place'];
}

/** `allowed` are the names of those who may ask for changes without write access. */
export function sightingOf(
  task: Task,
  report: HostReport,
  { allowed, failingOnBase }: { allowed: string[]; failingOnBase: string[] },
): Sighting {
  const { checks, comments: _, ...facts } = report;
  const has = (status: string): boolean => checks.some((each) => each.status === status);
  const wasOnBase = (id: string): boolean =>
    pullRequestOf(task)?.seen?.failing.some(
      (each) => each.id === id && (each.failsOnBase ?? each.isFixedOnBase),
    ) ?? false;
  const failing = checks
    .filter(({ status }) => status === 'failed')
    .map(({ id, name, url }) => ({
      id,
      name: shorten(name, 200),
      url: webAddress(url),
      failsOnBase: failingOnBase.includes(name) || undefined,
      isFixedOnBase: (wasOnBase(id) && !failingOnBase.includes(name)) || undefined,
    }));
  const comments = newComments(task, report).map((each) => ({
    id: each.id,
    author: each.author,
    excerpt: shorten(each.text, 200),
    url: webAddress(each.url),
    asks: asks(each, allowed) || undefined,
  }));
  return {
    ...facts,
    checks: has('failed')
      ? 'failing'
      : has('running')
        ? 'running'
        : has('passed')
          ? 'passed'
          : undefined,
    // Those that call for a round come first, since the limit must not hide them.
    failing: sortBy(failing, ({ failsOnBase }) => Boolean(failsOnBase)).slice(0, limits.checks),
    comments: sortBy(comments.reverse(), (each) => !each.asks).slice(0, mostShown),
  };
}

/** What a user who has walked away would want to hear of a change. */
export function pullRequestNews(
  before: PullRequest | undefined,
  now: PullRequest,
): string | undefined {
  const was = before?.address === now.address ? before : undefined;
  if (now.hold && now.hold !== was?.hold) return `Following is held up. ${now.hold}`;
  const { state, review, failing = [] } = now.seen ?? {};
  if (state && state !== 'open')
    return was && was.seen?.state !== state ? `The task's pull request was ${state}.` : undefined;
  if (review === 'approved' && was?.seen?.review !== review)
    return "The task's pull request is approved.";
  const isNew = ({ id }: { id: string }): boolean =>
    ![...(was?.seen?.failing ?? []), ...(was?.seen?.comments ?? [])].some((each) => each.id === id);
  const isLeftToUser = now.followedSince === undefined;
  if (failing.some((each) => isNew(each) && (isLeftToUser || each.failsOnBase)))
    return failing.every(({ failsOnBase }) => failsOnBase)
      ? "A check fails on the task's pull request, and on the base branch too."
      : "A check fails on the task's pull request.";
  if (isLeftToUser && now.seen?.comments.some((each) => each.asks && isNew(each)))
    return 'A reviewer asks for changes.';
  return isLeftToUser && now.seen?.conflicts && !was?.seen?.conflicts
    ? "The task's pull request conflicts with its base branch."
    : undefined;
}

/** One draft for each thread that has something new. With `fromAnyone`, the user has let everyone in. */
export function reviewDrafts(
  task: Task,
  report: HostReport,
  { allowed, fromAnyone }: { allowed: string[]; fromAnyone: boolean },
): HostDraft[] {
  const wanted = newComments(task, report).filter((each) => fromAnyone || asks(each, allowed));
  const threadOf = ({ thread, id }: HostComment): string => thread ?? id;
  const threads = groupBy(report.comments, threadOf);
  return uniq(wanted.map(threadOf)).map((key) => {
    const whole = threads[key] ?? [];
    const news = intersection(whole, wanted);
    // What a stranger adds after the last request is no part of it.
    const upToNews = whole.slice(0, whole.findLastIndex((each) => news.includes(each)) + 1);
    const { thread, place, url } = news.at(-1) ?? {};
    return {
      text: threadText(upToNews),
      place,
      host: {
        kind: 'review',
        keys: (fromAnyone ? news : upToNews).map(({ id }) => id),
        authors: uniq(news.map(({ author }) => author)),
        url: webAddress(url),
        thread,
      },
    };
  });
}

/** Whether the host has Taskwright's reply to one of a round's comments. */
export function hasReply({ comments }: HostReport, comment: string): boolean {
  return comments.some(({ isOwn, text }) => isOwn && text.includes(replyMark(comment)));
}

function newComments(task: Task, { comments }: HostReport): HostComment[] {
  const handled = handledKeys(task);
  return comments.filter(
    (each) => each.kind !== 'resolved' && !isOwnReply(each) && !handled.has(each.id),
  );
}

function isOwnReply({ isOwn, text }: HostComment): boolean {
  return isOwn && looksLikeReply(text);
}

/** A reply from anyone's Taskwright asks for nothing, or two of them could answer each other. */
function asks({ kind, standing, author, text }: HostComment, allowed: string[]): boolean {
  const plain = (name: string): string => name.replace(/^@|\[bot\]$/g, '').toLowerCase();
  return (
    kind === 'request' &&
    !looksLikeReply(text) &&
    (standing === 'writer' || allowed.map(plain).includes(plain(author)))
  );
}

const standings = { writer: '', other: ' (not known to have write access)', bot: ' (a bot)' };

/**
 * Each line is quoted, so that no comment can pass for another author's. Past the limit, the start
 * is left out, since a thread ends with what is asked now.
 */
function threadText(comments: HostComment[]): string {
  const text = paragraphs(
    ...comments.map((each) =>
      isOwnReply(each)
        ? each.text.replace(/\s*<!--[^]*$/, '')
        : `${each.author}${standings[each.standing]} wrote:\n${each.text.replaceAll('\r\n', '\n').trim().replace(/^/gm, '> ')}`,
    ),
  );
  const most = limits.hostCommentCharacters;
  return text.length > most ? `[… cut short …] ${text.slice(-most)}` : text;
}

/** Whoever posts a check chooses its link. */
function webAddress(url: string | undefined): string | undefined {
  return url && /^https?:\/\/[^\s<>]{1,500}$/.test(url) ? url : undefined;
}
