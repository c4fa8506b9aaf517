import type { RefusedWrite } from './sandbox';
import type { Change, Conflict, Version } from './trees';

interface Activity {
  /** The provider's id for the tool call. */
  call: string;
  /** Absent when the engine ran one of the user's checks. */
  conversation?: string;
  step?: string;
  /** The working folder of whoever did it. */
  directory: string;
  startedAt: number;
  changes: Change[];
  /** Why no snapshot could be taken around it. It may then have changed anything. */
  unseen?: string;
}

export interface Edit extends Activity {
  /** The user's permissions did not allow it, or with `refusedWrites` the sandbox did not. */
  denied?: true;
  refusedWrites?: RefusedWrite[];
  /** The engine wrote it: the task's earlier work merged onto newer files, or a step's work from its lane. */
  carried?: true;
}

/** The language of a command, where that is not a POSIX shell's. */
export type Dialect = 'powershell';

export type Exit = number | 'timed-out' | 'interrupted' | 'denied' | 'not-started';

/** What was read from the whole output of a command. */
export interface Reading {
  results?: TestResults;
  /** What a linter or a compiler found, each as `file: message`. */
  findings?: string[];
  /** What failed outside any test, such as an unhandled rejection or a coverage threshold. */
  errors?: string[];
  /** If the command failed, it may have stopped there, and left other failures unseen. */
  isIncomplete?: true;
}

export interface CommandOutcome extends Reading {
  exit: Exit;
  /** The end of the output. */
  output: string;
  /** Another check ran beside it, so a failure may come from a port or a lock that both wanted. */
  wasCrowded?: true;
  refusedWrites?: RefusedWrite[];
  /** For a check that stops at its first failure: the engine ran these in its place, each to its end. */
  parts?: (Omit<CommandOutcome, 'parts'> & { command: string })[];
}

/** A check of the user's, or a part of one, as the engine runs it. */
export interface Invocation {
  command: string;
  /** Where it runs, from the working folder. */
  folder?: string;
  /** The command was taken from a package's script, and finds the package's programs as that would. */
  isScripted?: true;
}

/**
 * The files of a trial, which is a run in a worktree apart. `without-change` is the task's tests on the
 * code that it began with, and `original-tests` is the reverse.
 */
export type TrialFiles = 'starting' | 'without-change' | 'with-change' | 'original-tests';

export interface Trial extends BaselineDoubts {
  files: TrialFiles;
  /** The working folder that the trial is for. */
  of: string;
  /** Identifies the task's changes at the time. */
  key?: string;
}

/** The reasons why a failure on the starting files may be the task's doing all the same. */
export interface BaselineDoubts {
  /** The worktree got its dependencies from a folder in which the task may have installed others. */
  isTainted?: true;
  /** The files that lack somebody else's edit, because it could not be separated from the task's. */
  lacksEditsIn?: string[];
}

export interface Command extends Activity, CommandOutcome {
  command: string;
  folder: string;
  shell?: Dialect;
  durationMs: number;
  /** Absent when the engine was not watching. Such a command is not evidence. */
  snapshots?: { before: string; after: string };
  /** Others changed files while it ran. With `commands`, nobody can tell which of the changes are its own. */
  meanwhile?: 'edits' | 'commands';
  /** For a check: the programs that do its checking, with those behind its scripts. */
  programs?: string[];
  /** It was not run again: an earlier run on the same files gave this result. */
  reused?: true;
  /** The user has since allowed a write that this run was refused, so it is no evidence any more. */
  isOutdated?: true;
  trial?: Trial;
}

/** What a test runner's output says. */
export interface TestResults {
  /** The formats that were read, such as `jest`. */
  runners: string[];
  /** Absent when the output does not count the tests that pass, as with plain `go test`. */
  passed?: number;
  failed: number;
  /** With those that are to-do or expected to fail. */
  skipped: number;
  /** Fewer than `failed` if the output does not name them all, or names too many to keep. */
  failing: string[];
  /** Test files that did not load. Their tests are in no count. */
  broken: string[];
  /** The last part of the name of each test that passes, unless the output lacks some or they are too many to keep. */
  passing?: string[];
  /** The lines that follow a failure's heading, a block for each. */
  details: string[];
}

/** A change of the task's to a test, a fixture, or what a check runs. */
export interface Alteration {
  path: string;
  to: Version;
  /** A unified diff without its header. It may be cut short, or empty. */
  hunks: string;
  /**
   * `rows` only adds lines to a fixture. `suppression` adds a comment that silences a checker, and
   * `workflow` is a file of CI. Without a kind, it changes the tests or how they are run.
   */
  kind?: 'rows' | 'suppression' | 'workflow';
  /** For a test file: a hash of the hunks that do more than add tests. */
  gist?: string;
  /** The worktree of a step whose result stands apart. Absent for the task's own folder. */
  directory?: string;
}

/** Tests that both failed and passed on the same files. With no names, the check as a whole did. */
export interface Flake extends CheckName {
  directory: string;
  at: number;
  tests: string[];
  /** The same happened on the files that the task began with. */
  atStart: boolean;
}

/** A failure that the user has accepted. It covers no test that begins to fail later. */
export interface Waiver extends CheckName {
  exit: Exit;
  /** The tests, findings and errors that were accepted. */
  tests: string[];
  /** Identifies output that cannot be read. The waiver then covers no other, and the folder remembers it. */
  output?: string;
}

/** Journals and JSON output spell this status and verdict as "hollow". */
export const noTestsRan = 'hollow';

export type CheckStatus =
  | 'passed'
  | 'failed'
  /** The check has not failed, but it ran no test, or left out a test that failed before. */
  | typeof noTestsRan
  /** The check fails as it did on the starting files, and the coordinator has said why that may stay. */
  | 'known'
  | 'accepted'
  /** A test of the check both failed and passed on the final files. */
  | 'flaky'
  | 'cannot-run'
  | 'stale'
  | 'not-run'
  | 'skipped'
  | 'pending';

/** A check with the status that the engine gave it. */
export interface Check {
  command: string;
  /** Relative to the working folder, and empty for that folder itself. */
  folder: string;
  status: CheckStatus;
  /** Why it has this status, where that needs saying. */
  detail?: string;
  required: boolean;
  /**
   * `project` is one that the user chose, and that the engine runs. `expected` is the project's test
   * command where nobody chose any, which a model must run. Without either it is required, or was seen.
   */
  source?: 'project' | 'expected';
  history?: 'red-then-green' | 'failed-at-start';
  /** It has not passed, and is no worse than in its baseline. */
  asBefore?: true;
  /** It failed in its baseline too, and this is why that cannot excuse it. */
  doubt?: Doubt;
  /** The reason for which a model called it a known failure, where it is none. */
  excuse?: string;
  baseline?: RunSummary;
  latest?: RunSummary;
  /** The tests, files and findings that fail in the latest run. */
  failing?: string[];
  /** What fails now and did not in the baseline, with any error outside the tests. */
  newlyFailing?: string[];
  /** Tests that failed on the starting files, and now neither fail nor pass. */
  vanished?: string[];
  /** The tests that were seen both to fail and to pass on the same files. */
  flaky?: string[];
}

export type Doubt =
  | 'stops-early'
  | 'unreadable'
  | 'tests-did-not-run'
  | 'other-dependencies'
  | 'overlapping-edits'
  | 'refused-write'
  | 'started-the-run'
  | 'nothing-changed';

export interface RunSummary {
  /** Its place in the task's commands. */
  run: number;
  exit: Exit;
  tests?: Pick<TestResults, 'passed' | 'failed' | 'skipped'> & { broken: number };
  findings?: number;
}

/** What the folder looks like now, gathered so that the rules need no I/O. */
export interface FolderState {
  snapshot: string;
  /** For earlier snapshots, the paths that differ now. */
  differences: Record<string, string[]>;
  running: { conversation: string; command: string }[];
  /** What the task's commands and edits that have not ended have changed so far. The record does not hold it yet. */
  unrecorded: Change[];
  /** Only when closing: the files whose change by the task is no longer there, and those that cannot be read. */
  lost?: string[];
  unreadable?: string[];
  /** Likewise, those in which an update's conflict markers still stand. */
  unresolved?: string[];
  /** Likewise, in a worktree: the user's uncommitted lines that the result deletes. */
  deleted?: DeletedWork[];
  /** For a step in a lane that is about to complete: the conflicts of its merge. With none, its work is merged. */
  conflicts?: Conflict[];
  /** For a step's own worktree: how it differs from how it began. */
  patch?: string;
}

/** A change that deletes the user's uncommitted `lines`. Its `from` is the file with those lines put back. */
export interface DeletedWork extends Change {
  lines: string[];
}

/** The version of a file to which the user has agreed. Those of their lines that it still has stay guarded. */
export type AllowedDeletion = Pick<Change, 'path' | 'to'>;

export type CheckName = Pick<Check, 'command' | 'folder'>;
