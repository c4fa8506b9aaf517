import type { Exit } from './runtime';

/** A file's mode and content as "mode:hash", or null where there is no file. */
export type Version = string | null;

export interface Change {
  /** Relative to the working folder, with forward slashes. */
  path: string;
  from: Version;
  to: Version;
}

interface Activity {
  /** The provider's id for the tool call. */
  call: string;
  /** Absent when the engine ran a required check. */
  conversation?: string;
  step?: string;
  /** The working folder of whoever did it. */
  directory: string;
  startedAt: number;
  changes: Change[];
}

export type Edit = Activity;

export interface Command extends Activity {
  command: string;
  folder: string;
  exit: Exit;
  durationMs: number;
  output: string;
  /** Absent when the engine was not watching. Such a command is not evidence. */
  snapshots?: { before: string; after: string };
}

export type CheckStatus = 'passed' | 'failed' | 'stale' | 'not-run' | 'skipped' | 'pending';

/** A check with the status that the engine gave it. */
export interface Check {
  command: string;
  /** Relative to the working folder, and empty for that folder itself. */
  folder: string;
  status: CheckStatus;
  /** Why it has this status, where that needs saying. */
  detail?: string;
  required: boolean;
  history?: 'red-then-green' | 'failed-at-start';
}

/** What the folder looks like now, gathered so that the rules need no I/O. */
export interface FolderState {
  snapshot: string;
  /** For earlier snapshots, the paths that differ now. */
  differences: Record<string, string[]>;
  running: { conversation: string; command: string }[];
  /** For a step's own worktree: how it differs from how it began. */
  patch?: string;
}

export type CheckName = Pick<Check, 'command' | 'folder'>;

/** What a task did in one working folder, sorted into checks, changes and by-products. */
export interface Evidence {
  /** Oldest first. */
  commands: Command[];
  /** The checks that steps have reported, with the latest report of each last. */
  reported: Check[];
  required: CheckName[];
  changes: Change[];
  /** Files that a check created and nothing but checks has written, such as coverage. */
  leftBehind: string[];
  /** Those, and older files that checks rewrite on every run. A formatter settles after one. */
  volatile: Set<string>;
  /** A command that names no folder means the one where it last ran. */
  resolve(text: string): CheckName;
  runsOf(name: CheckName): Command[];
  /** A denied command never ran, so it says nothing about the check. */
  lastRunOf(name: CheckName): Command | undefined;
  /** The files that the task itself changed in a stretch of time, by-products aside. */
  changedBetween(from: number, to?: number): string[];
}
