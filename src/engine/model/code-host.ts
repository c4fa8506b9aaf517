// A pull request as GitHub or GitLab reports it, and the port through which it is read and written.

import type { Destination } from '../results/state/result';

/** Every method rejects with a message that says what the host or its program answered. */
export interface CodeHost {
  /** Returns the pull request's address, also if the branch has one already. */
  open(branch: string, to: Destination, proposal: Proposal): Promise<string>;
  /** Asks each host once for all of its pull requests. One that cannot be read has an error in its place. */
  look(addresses: string[]): Promise<Map<string, HostReport | Error>>;
  /** The names of the checks whose latest finished run on a branch has failed. */
  failingOn(address: string, branch: string): Promise<string[]>;
  logOf(address: string, job: string): Promise<string>;
  /** Without `thread`, the reply goes to the pull request's own conversation. */
  reply(address: string, thread: string | undefined, text: string): Promise<void>;
  /** Writes nothing if `edit` returns the body as it is. */
  editBody(address: string, edit: (body: string) => string): Promise<void>;
  /** Ends the requests that are under way. */
  close(): void;
}

export interface Proposal {
  title: string;
  body: string;
  isDraft?: boolean;
}

export interface HostReport {
  state: 'open' | 'merged' | 'closed';
  isDraft: boolean;
  /** The commit that the host has at the tip of the branch. */
  head: string;
  /** The name of the branch that the pull request goes into. */
  base: string;
  conflicts: boolean;
  review?: 'approved' | 'changes-requested';
  /** The checks of `head`. */
  checks: HostCheck[];
  /** Oldest first within a thread. */
  comments: HostComment[];
}

export interface HostCheck {
  /** A check that is run again gets a new id. */
  id: string;
  name: string;
  /** `other` is for a check that was skipped or cancelled, or that is allowed to fail. */
  status: 'running' | 'passed' | 'failed' | 'other';
  url?: string;
  /** The job whose log the host keeps. A check from another service has only a `summary`. */
  job?: string;
  summary?: string;
}

export interface HostComment {
  id: string;
  /** Absent for a comment that is no part of a thread. */
  thread?: string;
  author: string;
  standing: 'writer' | 'other' | 'bot';
  /** The comment was written with the user's own account. */
  isOwn: boolean;
  /** A `request` is in an open thread, or in a review that asks for changes. A `remark` asks for nothing. */
  kind: 'request' | 'remark' | 'resolved';
  text: string;
  url?: string;
  /** `lines` count in the file as `head` has it. They are absent if that no longer has them. */
  place?: { path: string; lines?: [number, number] };
}
