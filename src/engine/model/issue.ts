// An issue on GitHub, as the start of a task.
import { limits } from '../base/limits';
import { paragraphs, shorten } from '../base/prose';
import type { Quote, Task } from './task';

export interface Issue {
  url: string;
  title: string;
  body: string;
  comments: { author: string; body: string }[];
}

const address =
  /(?:https?:\/\/|\b(?=github\.com\/))([\w.-]+(?::\d+)?\/[\w.-]+\/[\w.-]+\/issues\/\d+)/i;

/** The first issue's address in a text, without what a browser adds to it. */
export function findIssue(text: string): string | undefined {
  const [, place] = address.exec(text) ?? [];
  return place && `https://${place}`;
}

/** Anyone can write an issue, so none of its words go into the goal. */
export function issueDraft({ url, title, body, comments }: Issue): {
  goal: string;
  title: string;
  quotes: Quote[];
} {
  const whole = paragraphs(
    title,
    body.trim(),
    ...comments.map((comment) => `Comment by ${comment.author}:\n${comment.body.trim()}`),
  ).replaceAll('\r\n', '\n');
  return {
    goal: `Resolve issue ${url.split('/').at(-1) ?? ''}, which is quoted below.`,
    title: shorten(title, limits.titleLength),
    quotes: [quoteOf(url, whole)],
  };
}

/** The issue that a task was made from. A schedule's run must not close it each time. */
export function closedIssueOf({ quotes, origin }: Task): Quote | undefined {
  return origin ? undefined : quotes.find(({ source }) => findIssue(source) === source);
}

export function isUsersGoal({ origin }: Task): boolean {
  return !(origin?.kind === 'follow-up' && origin.byModel);
}

/** Past the limit, the middle is left out: the start says what it is about, and the end how it stands. */
export function quoteOf(source: string, text: string): Quote {
  const gap = '\n\n[… cut short …]\n\n';
  const half = Math.floor((limits.textLength - gap.length) / 2);
  const fits = text.length <= limits.textLength;
  return { source, text: fits ? text : text.slice(0, half) + gap + text.slice(-half) };
}
