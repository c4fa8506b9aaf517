import type { Clock } from '../base/clock';
import type { AgentCommit, Conflict, Size } from '../results/state/result';
import type { ScheduleEvent } from '../schedules/state/schedule';
import type { UsageEvent } from '../usage/state/usage';
import type { Commit, TaskEvent } from './events';
import type { Change, CommandOutcome, Version } from './evidence';
import type { Branches, Remotes, Start } from './repository';
import type { Attachment, Runtime } from './runtime';
import type { Defaults } from './settings';
import type { Process, Uncommitted } from './task';

/** Everything that the engine takes from outside. The simulation replaces all of it. */
export interface Ports {
  /** The workspace folder's real path. */
  directory: string;
  clock: Clock;
  /** Twelve letters and digits. */
  newId(): string;
  journals: {
    tasks: Journals<TaskEvent>;
    schedules: Journals<ScheduleEvent>;
    usage: Journals<UsageEvent>;
  };
  checkpoint: CheckpointSlot;
  runtime: Runtime;
  snapshots: Snapshots;
  checkout: Checkout;
  worktrees: Worktrees;
  branches: Branches;
  remotes: Remotes;
  runUserCommand: RunUserCommand;
  processes: Processes;
  /** The text of a file, by its path from a working folder, if it is there. Refuses one over `mostBytes`. */
  readFile(directory: string, name: string, mostBytes?: number): string | undefined;
  /** The names in a folder below a working folder. None, if it is not there. */
  listFolder(directory: string, name: string): string[];
  checkStore: CheckStore;
  attachments: Attachments;
  storage: Storage;
  settings: Settings;
  log: Log;
  /** Tells the user of a failure that no action of theirs is waiting on. */
  report: (error: unknown) => void;
}

/** Read when needed, so that a change applies at once. */
export interface Settings {
  defaults(): Defaults;
  mostWorkers(): number;
  /** In dollars. Zero is none. */
  monthlyLimit(): number;
  checkTimeoutMs(): number;
  /** The ignored files to copy into a new worktree, and the command that then sets it up. */
  worktreeSetUp(): { copy: string[]; command: string };
  /** Whether anything may be run in the folder. */
  trusted(): boolean;
  /** Whether the user has also vouched for the commands in its `.taskwright`. */
  trustsConfig(): boolean;
}

export interface Log {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

/**
 * The append-only journals of all tasks, or of all schedules. Synchronous on purpose: deciding,
 * writing and applying then happen in one step, and nothing can come between them.
 */
export interface Journals<Event> {
  /** The length of each, by id. */
  list(): Map<string, number>;
  /** Its whole commits, and their length. Throws if it is damaged or of a newer format. */
  read(id: string): { commits: Commit<Event>[]; length: number };
  /** Drops whatever follows `length`, and returns the new length once the commit is durable. */
  append(id: string, length: number, commit: Commit<Event>): number;
  /** Puts one commit in the place of all, whole or not at all, and returns the new length. */
  replace(id: string, commit: Commit<Event>): number;
  remove(id: string): void;
  /** Relative to the project's store. */
  fileOf(id: string): string;
}

/** Holds a copy of what the journals say, for a quick start. It can be missing or behind at any time. */
export interface CheckpointSlot {
  get(): unknown;
  set(value: unknown): void;
}

export interface Snapshots {
  /**
   * A fingerprint of the bytes, paths and modes of every file in the folder's repository that git does
   * not ignore, and of the `written` ones, which are full paths, wherever they are.
   */
  take(directory: string, written?: string[]): Promise<string>;
  diff(from: string, to: string): Promise<Change[]>;
  versionsIn(snapshot: string, paths: string[]): Promise<Version[]>;
  /** Whether a file is there, and has not been written or moved since a time. */
  isOlder(file: string, time: number): boolean;
  unreadableIn(snapshot: string): Promise<string[]>;
  read(version: string): Promise<Buffer>;
  /** For `git apply`. The changes' paths are from `folder`. */
  patch(changes: Change[], folder: string): Promise<{ bytes: Buffer; omitted: string[] }>;
  sizeOf(changes: Change[]): Promise<Size>;
  /** Makes a version of a text. */
  store(text: string): Promise<string>;
  /** `ours` with what lies between `base` and `theirs`. Nothing, if the two conflict. */
  merge(base: string, ours: string, theirs: string): Promise<string | undefined>;
  /** Puts each file in its `to` version, or removes it. */
  write(directory: string, changes: Change[]): Promise<void>;
}

/** What the user's own git knows of a working folder. Without git, all of it is empty. */
export interface Checkout {
  /** Why no work can be done in the folder, with the remedy. */
  problemWith(directory: string): Promise<string | undefined>;
  exists(directory: string): boolean;
  uncommitted(directory: string): Promise<Uncommitted | undefined>;
  /** Nothing, if the commit lacks the file. */
  committed(directory: string, commit: string, path: string): Promise<string | undefined>;
  /** Latest first. */
  stashes(directory: string): Promise<Stash[]>;
  putBack(directory: string, stash: Stash): Promise<void>;
}

export interface Attachments {
  /**
   * Gives a task its own copies of files, all or none, and returns them in the same order. A file
   * that is among `known` already is not copied again.
   */
  copy(task: string, files: string[], known: Attachment[]): Attachment[];
  removeAll(task: string): void;
}

export interface Storage {
  usage(): Promise<StorageUsage>;
  prune(): Promise<void>;
}

/** In bytes. `unneeded` is the part of `snapshots` that no task refers to. */
export type StorageUsage = Record<'tasks' | 'snapshots' | 'worktrees' | 'unneeded', number>;

export interface Stash {
  commit: string;
  message: string;
}

/** What is remembered of a folder's checks from one task to the next. Losing it loses only time. */
export interface CheckStore {
  /** By folder, command and snapshot. */
  result(key: string[]): KeptRun | undefined;
  keep(key: string[], run: KeptRun): void;
  choice(): CheckChoice | undefined;
  remember(choice: CheckChoice): void;
}

export interface UserCommandOutcome extends CommandOutcome {
  /** All of the output, if the command failed, gave no results and printed little enough to compare. */
  whole?: string;
}

export interface KeptRun extends UserCommandOutcome {
  durationMs: number;
}

/** What the user last confirmed. It stands while the repository's config says what it said then. */
export interface CheckChoice {
  checks: string[];
  configured?: string[];
}

/**
 * Snapshots here cover the whole repository, of which the project may be one folder. Paths are from
 * the project's folder, or from its counterpart in a worktree.
 */
export interface Worktrees {
  hasGit(): boolean;
  /** Nothing, if the user's repository has no such commit. */
  commitOf(revision: string): string | undefined;
  folderOf(id: string): string;
  /** Whether a full path lies in the user's own checkout. */
  isInOriginal(file: string): boolean;
  snapshotOriginal(): Promise<string>;
  /**
   * Replaces whatever an earlier attempt left, and returns the snapshot that it began with. `ignored`
   * are pathspecs of ignored files to copy.
   */
  create(id: string, start: Start, ignored: string[]): Promise<string>;
  /** Gives it other files and another commit. Ignored files stay. */
  reset(id: string, start: Start & { files: string }): Promise<void>;
  /** Nothing, if it is gone. A file of `base` that is now ignored does not count as deleted. */
  snapshot(id: string, base?: string): Promise<string | undefined>;
  /** The ignored files that were written after a time. No snapshot holds them. */
  ignoredSince(id: string, time: number): Promise<string[]>;
  /** Those that agents have made in it since it began on `start`, oldest first. */
  commits(id: string, start: string | undefined): Promise<AgentCommit[]>;
  changes(from: string, to: string): Promise<Change[]>;
  patch(from: string, to: string): Promise<string>;
  /** With the user's files, or with the snapshot `onto`. It changes nothing. */
  merge(work: Work, onto?: string): Promise<Merge>;
  /** Into the user's folder. Returns what it changed. */
  write(merge: Merge): Promise<Change[]>;
  remove(id: string): Promise<void>;
}

/** What lies between `base` and `result`. What lies between `start` and `base` is the set-up's doing. */
export type Work = Record<'start' | 'base' | 'result', string>;

/** What applying a worktree would make of the user's files, as snapshots. */
export interface Merge {
  current: string;
  merged: string;
  conflicts: Conflict[];
}

export interface CommandRun {
  directory: string;
  timeoutMs: number;
  signal: AbortSignal;
  /** A check fails if any program in a pipe does. */
  pipefail?: boolean;
  /** The task that it runs for. */
  task?: string;
  /** Gets the end of its output whenever that has grown. */
  onOutput?: (output: string) => void;
}

/** What commands have started. An owner is a conversation's id in OpenCode, or a task's id for the engine's runs. */
export interface Processes {
  of(owners: string[]): (Process & { owner: string })[];
  /** Returns those that were still running. */
  end(owners: string[]): Promise<Process[]>;
}

/** Runs a command that the user wrote. A model's command never comes here. */
export type RunUserCommand = (command: string, run: CommandRun) => Promise<UserCommandOutcome>;
