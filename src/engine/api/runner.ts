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

/** What a runner keeps of its clients' word. A field that is left out stays as it was. */
export interface Preferences {
  settings?: SettingValues;
  /** Until one has said, the user's own commands run and the repository's are left out. */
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
  kind: 'window' | 'terminal';
  folder: string;
  /** Given on attaching, when they have changed, and with each action. */
  preferences(): Preferences;
  /** The editor's own storage, where an earlier release kept tasks. */
  formerStorage?: string;
}

export interface RunnerClient {
  /** A call starts the runner if there is none. Subscribing does not, and outlasts any one runner. */
  readonly project: ProjectApi;
  readonly events: Pick<Signal<RunnerEvent>, 'on'>;
  readonly isAttached: boolean;
  /** Refuses in a shell that a task started, from which the runner takes nothing but questions. */
  requireUser(): void;
  /** Starts the runner if there is none. */
  connect(): Promise<void>;
  /** Only to one that is running. */
  attach(): Promise<void>;
  /** To a runner that it is attached to. */
  sendPreferences(): void;
  /** These three start nothing. */
  keptPreferences(): Preferences;
  status(): Promise<RunnerStatus | undefined>;
  /** Interrupts running work, and returns whether there was a runner once it has gone. */
  stop(): Promise<boolean>;
}

export type RunnerEvent =
  /** A failure that no call is waiting on. */
  | { kind: 'problem'; failure: Failure }
  /** The runner has gone and no other could be had. The next call tries again. */
  | { kind: 'lost'; failure: Failure }
  /** These two are for windows. `missed` has what was announced while there was none. */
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
  openCode: OpenCodeStatus['kind'];
  /** The version that takes its place once it is quiet. */
  successor?: string;
}

/** A project's `.taskwright` folder. Files are named from the project's folder. */
export interface RepositoryFolder {
  /** `unsaved` has the texts that an editor holds in place of the disk's. */
  read(unsaved?: Record<string, string>): Repository;
  /** Writes a config from what the project's files show. It replaces nothing. */
  setUp(options: { withExamples: boolean }): { file: string; isNew: boolean }[];
  saveBrief(
    brief: Omit<RepositoryBrief, 'file'>,
    options?: { replace?: boolean },
  ): { file: string; isSaved: boolean };
}

/** What needs no runner. */
export interface Machine {
  readonly briefs: Briefs;
  /** The caller must see to it that the folder is trusted. */
  repository(directory: string): RepositoryFolder;
  /** Refuses with the reason why OpenCode cannot be used. `setting` is `opencode.path`. */
  findOpenCode(setting: string): Promise<{ path: string; version: string; major: number }>;
  /** Refuses if git is missing. */
  gitVersion(): Promise<string>;
  /** Asks `gh`. Refuses with the reason. */
  readIssue(address: string): Promise<Issue>;
  openInBrowser(address: string): Promise<void>;
  /** To the clipboard. Returns false where there is none. */
  copy(text: string): Promise<boolean>;
  /** Whether a service starts the runners that have active schedules after each login. */
  hasLoginService(): boolean;
  /** Returns the service's file. */
  installLoginService(): Promise<string>;
  /** Returns whether there was one. */
  uninstallLoginService(): Promise<boolean>;
  /** What that service does. Returns the folders, each with the reason if its runner did not start. */
  startScheduled(): Promise<{ folder: string; problem?: string }[]>;
  installCommandLine(): Promise<{ file: string; onPath: boolean }>;
}
