// A folder's runner and the machine around it, as a client sees them.

import type { Failure } from '../base/errors';
import type { Signal } from '../base/signal';
import type { Issue } from '../model/issue';
import type { SettingValues } from '../model/settings';
import type { Repository } from '../repository';
import type { RepositoryBrief } from '../repository/brief';
import type { Briefs } from './briefs';
import type { Announcement, ProjectApi } from './project';
import type { OpenCodeStatus } from './views';

/** The preferences that a runner keeps for its clients. An omitted field keeps its value. */
export interface Preferences {
  settings?: SettingValues;
  /** What `taskwright config` has set. An editor's setting replaces one only if it is not the default. */
  configured?: SettingValues;
  /** Until a client has set this, the user's own commands run and the repository's do not. */
  trust?: 'trusted' | 'untrusted';
}

/** Where the program is, and where its data goes. */
export interface Installation {
  /** The folder with the built program. */
  dist: string;
  home: string;
  env: NodeJS.ProcessEnv;
}

export interface ClientOptions extends Installation {
  /** An `mcp` client may only read and hand over goals, and its preferences are ignored. */
  kind: 'window' | 'terminal' | 'mcp';
  folder: string;
  /** The client sends these on attaching, after a change, and with each action. */
  preferences(): Preferences;
  /** The editor's own storage, where an earlier release kept tasks. */
  formerStorage?: string;
  /** For a window: the real paths of the files that have unsaved text. The runner asks before it writes any. */
  unsavedFiles?(): string[];
}

export interface RunnerClient {
  /** A call starts the runner if there is none. Subscribing does not, and outlasts any one runner. */
  readonly project: ProjectApi;
  readonly events: Pick<Signal<RunnerEvent>, 'on'>;
  readonly isAttached: boolean;
  /** Refuses in a shell that a task started, from which the runner takes only queries. */
  requireUser(): void;
  /** Starts the runner if there is none. */
  connect(): Promise<void>;
  /** Attaches to a runner only if one is running. */
  attach(): Promise<void>;
  /** Does nothing unless the client is attached. */
  sendPreferences(): void;
  /** `keptPreferences`, `status` and `stop` start no runner. */
  keptPreferences(): Preferences;
  status(): Promise<RunnerStatus | undefined>;
  /** Interrupts running work and waits for the runner to end. Returns whether there was one. */
  stop(): Promise<boolean>;
}

export type RunnerEvent =
  /** A failure that no call is waiting on. */
  | { kind: 'problem'; failure: Failure }
  /** The runner has gone and no other could be had. The next call tries again. */
  | { kind: 'lost'; failure: Failure }
  /** Only windows get `missed` and `log`. `missed` has the announcements made with no window open. */
  | { kind: 'missed'; announcements: Announcement[] }
  | { kind: 'log'; level: 'info' | 'warn' | 'error'; message: string };

export interface RunnerStatus {
  pid: number;
  version: string;
  startedAt: number;
  memoryBytes: number;
  windows: number;
  terminals: number;
  working: boolean;
  activeSchedules: number;
  followedPullRequests: number;
  openCode: OpenCodeStatus['kind'];
  /** The version that replaces this runner once it is idle. */
  successor?: string;
}

/** A project's `.taskwright` folder. Files are named from the project's folder. */
export interface RepositoryFolder {
  /** `unsaved` has the texts that an editor holds in place of the disk's. */
  read(unsaved?: Record<string, string>): Repository;
  /** Writes a config based on the project's files. No existing file is replaced. */
  setUp(options: { withExamples: boolean }): { file: string; isNew: boolean }[];
  saveBrief(
    brief: Omit<RepositoryBrief, 'file'>,
    options?: { replace?: boolean },
  ): { file: string; isSaved: boolean };
}

/** What came of starting a folder's runner for its schedules. */
export interface ScheduledStart {
  folder: string;
  problem?: string;
  /** The program that the system's privacy rules kept out of the folder. */
  deniedTo?: string;
}

/** What the login service did when it last started. */
export type LoginStart =
  /** It has not started since it was installed, or since the machine started. */
  | { kind: 'not-yet' | 'missed' }
  /** An earlier release wrote the service, and it keeps no log. */
  | { kind: 'outdated' }
  | { kind: 'failed'; at: number; log: string; output: string }
  | { kind: 'ran'; at: number; folders: ScheduledStart[] };

/** What a client can do without a runner. */
export interface Machine {
  readonly briefs: Briefs;
  /** The caller must see to it that the folder is trusted. */
  repository(directory: string): RepositoryFolder;
  /** Whether a folder's tasks work in a worktree when nobody says where. */
  usesWorktrees(directory: string): boolean;
  /** For an agent, its worktree stands for the user's folder. Any other folder stands for itself. */
  folderMeant(directory: string): string;
  /** Refuses with the reason why OpenCode cannot be used. `setting` is `opencode.path`. */
  findOpenCode(setting: string): Promise<{ path: string; version: string; major: number }>;
  /** Refuses if git is missing or too old. */
  gitVersion(): Promise<string>;
  /** Reads an issue with `gh`, or refuses with the reason. */
  readIssue(address: string): Promise<Issue>;
  openInBrowser(address: string): Promise<void>;
  /** Copies to the clipboard. Returns false on a machine that has none. */
  copy(text: string): Promise<boolean>;
  /** Whether a service starts the runners that have active schedules after each login. */
  hasLoginService(): boolean;
  /** Returns nothing if there is no login service. */
  lastLoginStart(): LoginStart | undefined;
  /** Returns the service's file. */
  installLoginService(): Promise<string>;
  /** Returns whether the service was installed. */
  uninstallLoginService(): Promise<boolean>;
  /** Does the login service's work. Returns each folder, with the problem if its runner failed. */
  startScheduled(): Promise<ScheduledStart[]>;
  /** Does the work of `leaveSnap`. A failure with the reason `runner-busy` is worth another try. */
  leaveSnap(): Promise<Failure[]>;
  installCommandLine(): Promise<{ file: string; onPath: boolean }>;
}
