import type { Clock } from '../base/clock';
import type { ScheduleEvent } from '../schedules/state/schedule';
import type { UsageEvent } from '../usage/state/usage';
import type { CodeHost } from './code-host';
import type { Commit, TaskEvent } from './events';
import type { CommandOutcome } from './evidence';
import type { Branches, Remotes, Worktrees } from './git-ports';
import type { Attachment, Runtime } from './runtime';
import type { Launcher, Sandbox, SandboxMode } from './sandbox';
import type { Defaults } from './settings';
import type { HeadMove, Heads, Process, Uncommitted } from './task';
import type { Trees } from './trees';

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
  trees: Trees;
  checkout: Checkout;
  worktrees: Worktrees;
  branches: Branches;
  remotes: Remotes;
  codeHost: CodeHost;
  runUserCommand: RunUserCommand;
  sandbox: Sandbox;
  processes: Processes;
  /** The text of a file, by its path from a working folder, if it is there. */
  readFile(directory: string, name: string): string | undefined;
  /** The same for a file that a user wrote for Taskwright. Refuses one that is not UTF-8, or is over `mostBytes`. */
  readUsersText(directory: string, name: string, mostBytes: number): string | undefined;
  /** The names in a folder below a working folder. None, if it is not there. */
  listFolder(directory: string, name: string): string[];
  /** Asks the editor's windows which files have unsaved text, and returns their real paths. */
  unsavedFiles(): Promise<string[]>;
  checkStore: CheckStore;
  attachments: Attachments;
  storage: Storage;
  settings: Settings;
  log: Log;
  /** Has `work` run with the identity and keys of the client that is calling now, whenever it runs. */
  bindToCaller<Args extends unknown[], Result>(
    work: (...args: Args) => Result,
  ): (...args: Args) => Result;
  /** Tells the user of a failure that no action of theirs is waiting on. */
  report: (error: unknown) => void;
}

/** Read when needed, so that a change applies at once. */
export interface Settings {
  defaults(): Defaults;
  mostWorkers(): number;
  /** How many tasks may work in worktrees at once, and how many checks and set-up commands may run. */
  mostTasks(): number;
  mostChecks(): number;
  /** In dollars. Zero is none. */
  monthlyLimit(): number;
  checkTimeoutMs(): number;
  /** How long a provider may send nothing before its request is cut. */
  providerSilenceMs(): number;
  sandbox(): { mode: SandboxMode; allowWrite: string[] };
  /** The ignored files that a worktree gets whatever their size, and the command that then sets it up. */
  worktreeSetUp(): { copy: string[]; command: string };
  /** The people and bots whose comments on a pull request start a round, although they have no write access. */
  allowedAuthors(): string[];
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
  /** The length of each journal, by id. */
  list(): Map<string, number>;
  /** A journal's whole commits, and their length. Throws if the journal is damaged or of a newer format. */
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

/** What the user's own git knows of a working folder. Without git, all of it is empty. */
export interface Checkout {
  /** Why no work can be done in the folder, with the remedy. */
  problemWith(directory: string): Promise<string | undefined>;
  exists(directory: string): boolean;
  /** The operation that git has begun there and that waits for the user, if any. */
  operationIn(directory: string): Promise<GitOperation | undefined>;
  uncommitted(directory: string): Promise<Uncommitted | undefined>;
  /** Those of some folders that a commit has. */
  committedFolders(directory: string, commit: string, paths: string[]): Promise<string[]>;
  /** The contents of those of some files that a commit has. */
  committed(
    directory: string,
    commit: string | undefined,
    paths: string[],
  ): Promise<Map<string, Buffer>>;
  /** Latest first. */
  stashes(directory: string): Promise<Stash[]>;
  putBack(directory: string, stash: Stash): Promise<void>;
  heads(directory: string): Promise<Heads>;
  /** Takes back a move of HEAD and of branches. Uncommitted work stays. It is safe to repeat. */
  goBack(directory: string, move: HeadMove): Promise<void>;
  /** The ignored files, apart from what tools make again. Past a limit, only the outermost files and folders. */
  ignored(directory: string): Promise<string[]>;
}

export type GitOperation = 'rebase' | 'am' | 'merge' | 'cherry-pick' | 'revert';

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
  removeSpareWorktrees(): Promise<void>;
}

/** In bytes. `unneeded` is the part of `snapshots` that no task refers to. */
export type StorageUsage = Record<
  'tasks' | 'snapshots' | 'worktrees' | 'spareWorktrees' | 'unneeded',
  number
>;

export interface Stash {
  commit: string;
  message: string;
}

/** What is remembered of a folder's checks from one task to the next. Losing it loses only time. */
export interface CheckStore {
  /** By folder, command and snapshot. */
  result(key: string[]): KeptRun | undefined;
  keep(key: string[], run: KeptRun): void;
  /** Whether the user has accepted a failure with this command and this output. */
  isAccepted(key: string[]): boolean;
  accept(key: string[]): void;
  choice(): CheckChoice | undefined;
  remember(choice: CheckChoice): void;
}

export interface KeptRun extends CommandOutcome {
  durationMs: number;
}

/** What the user last confirmed. It stands while the repository's config says what it said then. */
export interface CheckChoice {
  checks: string[];
  configured?: string[];
}

export interface CommandRun {
  directory: string;
  /** Time asleep does not count. */
  timeoutMs: number;
  signal: AbortSignal;
  /** Without one, the command runs outside the sandbox. */
  launcher: Launcher | undefined;
  /**
   * A check runs with `CI=true`, and fails if any program in a pipe does. In a worktree its paths to the
   * user's folder lead there instead.
   */
  isCheck?: boolean;
  /** The command is from a package's script, so the package's programs come first on its PATH. */
  isScripted?: boolean;
  /** The files may be swapped right after it, so it must leave no cache that goes by their times in seconds. */
  isTrial?: boolean;
  /** The command runs pytest once, which can be asked for a JUnit report. */
  asksPytest?: boolean;
  /** The task that the command runs for. */
  task?: string;
  /** Gets the end of the command's output whenever that has grown. */
  onOutput?: (output: string) => void;
}

/** What commands have started. An owner is a conversation's id in OpenCode, or a task's id for the engine's runs. */
export interface Processes {
  of(owners: string[]): (Process & { owner: string })[];
  /** Returns the processes that were still running. */
  end(owners: string[]): Promise<Process[]>;
}

/** Runs a command that the user wrote. A model's command never comes here. */
export type RunUserCommand = (
  command: string,
  run: CommandRun,
) => Promise<CommandOutcome & { hasSlept?: true }>;
