// What becomes of a task's result: its review, its later rounds, and its branch.

import type { RunSummary } from '../../model/evidence';
import type { Change, Conflict, StoredChange, Version } from '../../model/trees';

/** What the user said of a result. A round's note is a comment without a place. */
export interface Comment {
  id: string;
  text: string;
  place?: Place;
  /** The worktree whose result the comment is about. */
  worktree?: string;
  /** Present if the text is from a pull request, and so is not the user's. */
  host?: HostSource;
}

/** A failed check with its log, or what people wrote in one thread. `keys` are the host's ids of those. */
export type HostSource = { keys: string[]; url?: string } & (
  | { kind: 'check'; name: string }
  /** `path` is for a thread on lines that the branch no longer has. */
  | { kind: 'review'; authors: string[]; thread?: string; path?: string }
);

export interface Place {
  path: string;
  /** The file as the user saw it, on one side of the diff. */
  version: NonNullable<Version>;
  side: 'before' | 'after';
  /** The first and the last line, counted from 1. */
  lines: [number, number];
  code: string;
}

/** The coordinator's reply to one comment, which it refers to by number. */
export interface CommentReply {
  comment: number;
  outcome: 'done' | 'answered' | 'declined';
  reply: string;
}

/** How many commands and edits a task had at some moment. A clock can be set back, and counts cannot. */
export interface Mark {
  commands: number;
  edits: number;
}

/** No model can merge two binary files. */
export function needsUser(conflicts: Conflict[]): boolean {
  return conflicts.some(
    ({ kind, ours, theirs }) => kind !== 'lines' && ours !== null && theirs !== null,
  );
}

/** A commit that an agent made in a worktree, which git would forget once that is gone. */
export interface AgentCommit {
  id: string;
  message: string;
  changes: StoredChange[];
}

/** How much of the user's uncommitted work goes onto a branch: none, that in the task's files, or all. */
export type Inclusion = 'none' | 'shared' | 'all';

/** The branch that Taskwright made for a result. */
export interface Branch {
  name: string;
  worktree?: string;
  /** The commit that the task's changes lie on, and the last that Taskwright added. */
  start: string;
  tip: string;
  /** What the branch has been given, as changes to `start`. */
  changes: Change[];
  inclusion: Inclusion;
  /** The `at` of the worktree's base when `inclusion` was chosen. Newer starting files need a new choice. */
  baseAt?: number;
  agentCommits: string[];
  /** The number of the task's rounds when it was last committed. */
  rounds: number;
  /** The files in which the branch differs from those that were checked. */
  unchecked: string[];
  /** The user's checks on `tip` itself, if they asked for that. */
  checks?: Recheck[];
  /** The subject of the user's first commit to the branch. */
  title?: string;
  /** The last `tip` that reached the remote. */
  pushed?: string;
  /** The user has added commits of their own since the last push. */
  hasUsersCommits?: true;
  /** What other people's commits on the pull request did. No round may take that back unseen. */
  theirs?: Change[];
  pullRequest?: string;
}

/** One of the user's checks, run on other files than the task's own: its branch, or a merge by hand. */
export interface Recheck extends Omit<RunSummary, 'run'> {
  command: string;
  /** With `as-before`, the check fails no worse than it did on the task's own files. */
  outcome: 'passed' | 'as-before' | 'failed';
  /** The end of what a check that failed on a merge printed. */
  output?: string;
}

/** The changes that lead from one state of a result to a later one. Each state is given as changes. */
export function changesBetween(earlier: Change[], later: Change[]): Change[] {
  const [was, is] = [earlier, later].map((all) => new Map(all.map((each) => [each.path, each])));
  return [...new Set([...later, ...earlier].map(({ path }) => path))]
    .map((path) => {
      const [then, now] = [was?.get(path), is?.get(path)];
      return {
        path,
        from: (then ? then.to : now?.from) ?? null,
        to: (now ? now.to : then?.from) ?? null,
      };
    })
    .filter(({ from, to }) => from !== to);
}

/** How the repository's authors word their commits and name their branches. */
export interface Conventions {
  /** Latest first. */
  commits: { subject: string; hasBody: boolean }[];
  /** Local and remote, without the remote's name. */
  branches: string[];
}

/** Where a branch would be pushed. */
export interface Destination {
  remote: string;
  /** Without credentials. */
  url: string;
  /** The branch that the pull request goes into, and the remote that has it. */
  base?: string;
  baseRemote?: string;
  /** Where the pull request is opened, such as "github.com/owner/name". Absent for a remote that is a folder. */
  repository?: string;
  /** The path of the repository that is pushed to, if that is another. */
  fork?: string;
  /** The commits that the remote does not have yet, oldest first. */
  commits: { id: string; subject: string }[];
  /** The host's own program, if it is installed. */
  program?: 'gh' | 'glab';
  /** Where a browser can open the pull request. Absent for a host of unknown kind. */
  comparePage?: string;
}

/** A secret that a push would send. `text` is its line, with the secret hidden. */
export interface Leak {
  path: string;
  line: number;
  kind: string;
  text: string;
}
