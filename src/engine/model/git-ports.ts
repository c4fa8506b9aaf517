// The ports to the user's own repository: its worktrees, its branches and its remotes.

import type { AgentCommit, Conventions, Destination, Leak } from '../results/state/result';
import type { LeftOut } from '../results/state/worktree';
import type { StoredChange } from './trees';

/** A worktree's snapshots cover the whole repository, of which the project may be one folder. */
export interface Worktrees {
  hasGit(): boolean;
  /** Whether tasks work in a worktree by default. */
  isUsual(): boolean;
  /** Returns `undefined` if the user's repository has no such commit. */
  commitOf(revision: string): string | undefined;
  folderOf(id: string): string;
  /** A path from the top of the repository, as a path from the project's folder. */
  fromTop(file: string): string;
  /** Whether a full path lies in the user's own checkout. */
  isInOriginal(file: string): boolean;
  /** Takes a snapshot of the user's checkout that a worktree can be filled from. */
  snapshotOriginal(): Promise<string>;
  /**
   * Replaces whatever an earlier attempt left. Of the ignored files, only the few that OpenCode reads
   * as it starts are up to date before `copyIgnored`.
   */
  create(id: string, start: Start): Promise<void>;
  /** Gives a worktree other files and another commit. Ignored files stay. */
  reset(id: string, start: Start & { files: string }): Promise<void>;
  /** Brings the copies of the user's ignored files up to date, and returns those that it left out. */
  copyIgnored(id: string, request: CopyRequest): Promise<LeftOut[]>;
  /** The last set-up that ran in this worktree, perhaps for an earlier task. */
  lastSetUp(id: string): SetUpRecord | undefined;
  noteSetUp(id: string, record: SetUpRecord): Promise<void>;
  /** Does to the ignored files of one worktree what was done to those of another, as by an install. */
  passOnIgnored(exchange: IgnoredExchange): Promise<void>;
  /**
   * Returns `undefined` if the worktree is gone. A file of `base` that is now ignored still counts, and
   * a link out of the repository that was made since `base` does not.
   */
  snapshot(id: string, base?: string): Promise<string | undefined>;
  /** The links that `snapshot` leaves out. */
  outwardLinks(id: string, base: string): Promise<string[]>;
  /** The ignored files that were written after a time, apart from dependencies and caches. No snapshot holds them. */
  ignoredSince(id: string, time: number): Promise<IgnoredFile[]>;
  /** The files and folders that were checked out, and that git has since been told to ignore and not to track. */
  noLongerTracked(id: string): Promise<string[]>;
  /** Has later snapshots hold some files although git ignores them. */
  include(id: string, paths: string[] | undefined): Promise<void>;
  /** The commits that agents have made in a worktree since it began on `start`, oldest first. */
  commits(id: string, start: string | undefined): Promise<AgentCommit[]>;
  /** The worktree's files go back to the pool, for another task. */
  remove(id: string): Promise<void>;
}

export interface CopyRequest {
  /** Pathspecs of ignored files to copy whatever their size. */
  always: string[];
  /** Whether what the last set-up wrote stays, in the place of copies. */
  keepsSetUp: boolean;
  signal?: AbortSignal;
}

/** A run of the set-up command, with the snapshots before and after it. */
export interface SetUpRecord {
  command: string;
  before: string;
  after: string;
}

export interface IgnoredExchange {
  lane: string;
  task: string;
  giver: 'lane' | 'task';
  /** The ignored files that are part of the result, and so are merged as any other. */
  except: string[];
}

export interface IgnoredFile {
  path: string;
  /** The file is no copy, because the user's folder has none of that name. */
  isNew: boolean;
}

export interface Branches {
  conventions(): Promise<Conventions>;
  tipOf(name: string): Promise<string | undefined>;
  /** Why no branch of that name can be made, if so. */
  problemWithName(name: string): Promise<string | undefined>;
  /** The folder that has the branch checked out, if any. */
  checkoutOf(name: string): Promise<string | undefined>;
  /** Whether an entry of the branch's reflog begins so. A branch that is deleted and made anew has none from before. */
  hasMark(name: string, mark: string): Promise<boolean>;
  contains(tip: string, commit: string): Promise<boolean>;
  /** The latest commit that `base` has in common with any of `tips`. */
  mergeBase(base: string, ...tips: string[]): Promise<string>;
  /** Fails unless the branch is at `from`. Without `from` it must not exist. */
  move(name: string, from: string | undefined, to: string): Promise<void>;
  /** The commits that `to` has and `from` lacks, latest first, unless the repository has lost either. */
  commitsBetween(from: string, to: string): Promise<NewCommits | undefined>;
  /** Lends a checkout of a commit that is nobody else's, to one caller at a time. */
  toCommitIn<T>(commit: string, work: (scratch: Scratch) => Promise<T>): Promise<T>;
  /**
   * Undoes whatever an unfinished `Scratch.commit` did to its branch. Returns false, and leaves the
   * branch alone, if the user has moved it or checked it out since.
   */
  takeBack(branch: BranchUpdate): Promise<boolean>;
}

/** What a checkout starts from: the snapshot `files` or else the commit's own, on `commit` or else on HEAD. */
export interface Start {
  files?: string;
  commit?: string;
  /** The files of the snapshot that git ignores, and that later snapshots are to hold all the same. */
  included?: string[];
}

export interface NewCommits {
  /** Each is a short id and a subject. There may be fewer than `all`. */
  lines: string[];
  all: number;
}

export interface Scratch {
  /** The counterpart of the project's folder. Paths are from here. */
  readonly directory: string;
  switchTo(commit: string): Promise<void>;
  /** The files that the commit has at or below some paths. */
  filesAt(paths: string[]): Promise<string[]>;
  /** The files that no commit of this repository would hold: ignored, in a submodule, or outside it. */
  uncommittable(paths: string[]): Promise<string[]>;
  /**
   * Commits as the user, with their hooks and signing. After a failure or a crash, the caller must
   * take the update back.
   */
  commit(branch: BranchUpdate, commits: NewCommit[], signal: AbortSignal): Promise<NewTip>;
}

export interface NewTip {
  tip: string;
  /** A hook has changed what was committed. */
  isAltered: boolean;
}

export interface BranchUpdate {
  name: string;
  /** The branch's tip before the update. A new branch has none. */
  before?: string;
  /** Goes into the branch's reflog, by which this update is told from the user's own. */
  mark: string;
}

export interface NewCommit {
  message: string;
  changes: Pick<StoredChange, 'path' | 'to'>[];
  /** A second parent. `changes` are then those to its files. */
  merges?: string;
}

/** `began` is the branch that the task began on. One that the user has `chosen` must exist. */
export interface BaseChoice {
  began?: string;
  chosen?: string;
}

export interface Remotes {
  /** Only reads what the repository knows. */
  destinationOf(branch: string, base: BaseChoice): Promise<Destination>;
  /** Moves one remote-tracking branch, such as origin/main, and nothing else. Returns its commit. */
  fetch(branch: string): Promise<string>;
  /** Never by force. */
  push(branch: string, tip: string, to: Destination, signal: AbortSignal): Promise<void>;
  /** The secrets in what a push of the branch would send. */
  leaksIn(branch: string, to: Destination): Promise<Leak[]>;
  /** The keys in a text that a scanner knows by their form. */
  secretsIn(text: string): Promise<string[]>;
  /** The repository's template for a pull request's body, as a commit has it. */
  templateAt(commit: string, to: Destination): Promise<string | undefined>;
  /** For text that leaves the machine: without the user's own keys, and with no path of this machine's. */
  redact(text: string, folders: string[]): string;
}
