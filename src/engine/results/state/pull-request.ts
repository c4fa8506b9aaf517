// A task's pull request: what the host last said of it, and what Taskwright has done about that.

import type { HostReport } from '../../model/code-host';

export interface PullRequest {
  address: string;
  /** The remote that has the branch which the pull request goes into. */
  baseRemote?: string;
  /** Present while the user consents to following: how many rounds the task had had when they did. */
  followedSince?: number;
  seen?: Sighting;
  /** How many rounds the last push covered. Only those may be replied to on the host. */
  pushedRounds: number;
  /** The ids of the rounds' comments whose replies are on the host, or belong to an earlier pull request. */
  replied: string[];
  /** A digest of the proof that was last written into the body. */
  described?: string;
  /** Why the host could not be read or written at the last try. */
  trouble?: string;
  /** Why following starts no round, although something calls for one. */
  hold?: string;
}

/** As much of the host's report as the user is shown. */
export interface Sighting extends Omit<HostReport, 'checks' | 'comments'> {
  checks?: 'running' | 'failing' | 'passed';
  /** With `isFixedOnBase`, the base failed the check too, and no longer does. */
  failing: { id: string; name: string; url?: string; failsOnBase?: true; isFixedOnBase?: true }[];
  /** The latest comments that no round has dealt with. One that `asks` would start a round. */
  comments: { id: string; author: string; excerpt: string; url?: string; asks?: true }[];
}

/** `review` takes the comments that ask for changes, and `comments` those of everyone else too. */
export const hostMoves = ['update', 'checks', 'review', 'comments'] as const;

export type HostMove = (typeof hostMoves)[number];

/** The mark by which Taskwright knows its own reply to one of a round's comments. */
export function replyMark(comment: string): string {
  return `<!-- taskwright:reply ${comment} -->`;
}

/** Anyone can write such a text, so it proves nothing about its author. */
export function looksLikeReply(text: string): boolean {
  return new RegExp(String.raw`^Taskwright [^]*${replyMark(String.raw`\w+`)}\s*$`).test(text);
}

export function parseAddress(
  address: string,
): { program: 'gh' | 'glab'; hostname: string; project: string; number: number } | undefined {
  const [, hostname, project = '', kind, number] =
    /^https?:\/\/([^/:]+)(?::\d+)?\/(.+?)\/(pull|-\/merge_requests)\/(\d+)$/.exec(address) ?? [];
  const program = kind === 'pull' ? 'gh' : 'glab';
  return hostname ? { program, hostname, project, number: Number(number) } : undefined;
}
