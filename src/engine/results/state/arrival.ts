// What becomes of a worktree's result at Ready, with no click of the user's.

export const whenReadyChoices = ['apply', 'keep', 'branch', 'pull-request'] as const;

export type WhenReady = (typeof whenReadyChoices)[number];

export type Arrival =
  | DueArrival
  /** `problem` says why a scheduled run's result is not on its branch. */
  | { kind: 'over'; problem?: string }
  /** The user has taken the result into their own hands, for later rounds too. */
  | { kind: 'kept' };

export interface DueArrival {
  kind: 'due';
  /** How often the result has been merged with the user's newer files and checked again. */
  rechecks: number;
  /** What the user has said to go ahead in spite of. */
  allowed: Hindrance[];
  /** The branch that the user was asked about. Their answer holds for no other. */
  branch?: string;
  /** The files whose unsaved text it waits for. */
  unsaved?: string[];
}

/** Why a result cannot arrive until the user has decided. */
export type Hindrance = 'conflict' | 'unsaved' | 'other-branch' | 'deletions' | 'failure';
