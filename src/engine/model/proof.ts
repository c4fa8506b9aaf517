// What shows that a task's change does what the goal asks.

import type { Invocation } from './evidence';
import type { Change, Version } from './trees';

/** A run that failed without the task's change, where the same passes with it. */
export interface Showing {
  /** The check's command, with its folder if it has one. */
  check: string;
  /** The place of the failing run in the task's commands. Tests inside a new file of code have none. */
  run?: number;
  /** What failed: tests, test files that did not load, a linter's findings, or only the check as a whole. */
  kind: 'tests' | 'unloaded' | 'findings' | 'check';
  /** At most the first few. `failure` says in a line how one failed, and backticks in it mark code. */
  failures: { name: string; failure?: string }[];
  count: number;
}

export type WhyUntested =
  | 'no-test'
  | 'passes-either-way'
  | 'fails-either-way'
  | 'flaky'
  | 'not-in-checks'
  | 'silenced'
  | 'not-seen-to-fail'
  | 'no-worktree';

export type ControlOutcome =
  | { kind: 'tested'; showing: Showing }
  | { kind: 'untested'; why: WhyUntested; detail?: string }
  | { kind: 'no-code' };

/** The latest control run for one working folder. */
export interface Control {
  directory: string;
  /** Identifies the changes and the checks that it was made for. */
  key: string;
  at: number;
  outcome: ControlOutcome;
  narrowed?: NarrowedRun;
  parts?: ChangedPart[];
}

/** How to run the task's tests alone again, once its own worktree may be gone. */
export interface NarrowedRun {
  /** The last runs the tests, and the others what those need built. */
  invocations: Invocation[];
  /** A snapshot of the files on which the tests pass. */
  files: string;
  /** What the control run took out. */
  code: Change[];
}

/** One hunk of the task's code. */
export interface ChangedPart {
  path: string;
  /** The file in the result. `lines` count from 1 in it, and for a deletion are the line after. */
  version: Version;
  lines: [first: number, last: number];
  /** Whether a test of the task's fails without it. Absent if the time ran out first. */
  isNeeded?: boolean;
}

export type Proof =
  | { kind: 'tested'; showing: Showing }
  /** `reason` is the coordinator's, for why no test can show the change. `verifier` is a step's key. */
  | { kind: 'reviewed'; reason: string; verifier: string }
  /** `isUnproven` is for one of several results that changes code and has no test for it. */
  | { kind: 'none'; isUnproven?: true };

export type ProofKind = Proof['kind'];

/** Such as "src/cart.js:14-17". */
export function placeOf({
  path,
  lines: [first, last],
}: Pick<ChangedPart, 'path' | 'lines'>): string {
  return `${path}:${first}${last > first ? `-${last}` : ''}`;
}
