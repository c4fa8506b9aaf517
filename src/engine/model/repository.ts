// The ports by which a result gets into the user's own repository, and to its host.

import type { Change } from './evidence';

export interface Branches {
  habits(): Promise<Habits>;
  /** Nothing, if there is no such branch. */
  tipOf(name: string): Promise<string | undefined>;
  /** Why no branch of that name can be made, if so. */
  problemWithName(name: string): Promise<string | undefined>;
  /** The folder that has it checked out, if any. */
  checkoutOf(name: string): Promise<string | undefined>;
  contains(tip: string, commit: string): Promise<boolean>;
  /** Those that `to` has and `from` lacks, latest first. Nothing, if the repository has lost either. */
  commitsBetween(from: string, to: string): Promise<NewCommits | undefined>;
  /** Lends a checkout of a commit that is nobody else's, to one caller at a time. */
  toCommitIn<T>(commit: string, work: (scratch: Scratch) => Promise<T>): Promise<T>;
  /** Another, so that long checks hold up no commit. `ignored` is as for a worktree. */
  toCheckIn<T>(
    start: Start,
    ignored: string[],
    work: (directory: string) => Promise<T>,
  ): Promise<T>;
}

/** Without `files`, a snapshot, it has those of the commit. Without `commit` it lies on HEAD. */
export interface Start {
  files?: string;
  commit?: string;
}

export interface NewCommits {
  /** Each is a short id and a subject. There may be fewer than `all`. */
  lines: string[];
  all: number;
}

/** How the repository's people write. */
export interface Habits {
  /** Latest first. */
  commits: { subject: string; hasBody: boolean }[];
  /** Local and remote, without the remote's name. */
  branches: string[];
}

export interface Scratch {
  /** The counterpart of the project's folder. Paths are from here. */
  readonly directory: string;
  switchTo(commit: string): Promise<void>;
  /** Those that no commit of this repository would hold: ignored, in a submodule, or outside it. */
  uncommittable(paths: string[]): Promise<string[]>;
  /**
   * Commits as the user, with their hooks and signing, and returns the new tip, whose files it then
   * has. If any commit fails, the branch is as it was.
   */
  commit(branch: { name: string; isNew: boolean }, commits: NewCommit[]): Promise<string>;
}

export interface NewCommit {
  message: string;
  changes: Change[];
  /** A second parent. `changes` are then those to its files. */
  merges?: string;
}

export interface Remotes {
  /** Only reads what the repository knows. `base` is the branch that the work is meant for, if that is known. */
  destinationOf(branch: string, base: string | undefined): Promise<Destination>;
  /** Moves one remote-tracking branch, such as origin/main, and nothing else. */
  fetch(branch: string): Promise<void>;
  /** Never by force. */
  push(branch: string, tip: string, to: Destination): Promise<void>;
  /** Returns its address. Rejects with what the host's program said. */
  propose(branch: string, to: Destination, text: { title: string; body: string }): Promise<string>;
  /** For text that leaves the machine: without secrets, and with no path of this machine's. */
  anonymous(text: string, folders: string[]): string;
}

export interface Destination {
  remote: string;
  /** Without credentials. */
  url: string;
  base?: string;
  /** Those that the remote does not have yet, oldest first. */
  commits: { id: string; subject: string }[];
  /** The host's own program, if it is installed. */
  program?: 'gh' | 'glab';
  /** Where a browser can open the pull request. Absent for a remote that is a folder. */
  comparePage?: string;
}
