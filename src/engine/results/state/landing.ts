// A landing checks several results together, and takes those that pass. Two journals cannot be
// written as one, so the first task's journal holds the landing, and the others follow from that.

import type { Change } from '../../model/trees';
import type { Applied } from './worktree';
import type { Recheck } from './result';

export interface Landing {
  id: string;
  /** In the order in which they are merged. The first holds this record. */
  tasks: string[];
  /** Where the results go in place of the folder. `before` is its tip, if an earlier landing made it. */
  branch?: { name: string; before?: string };
  isCancelled?: true;
  /** Present once the folder or the branch has the results. Each task has yet to record its own fate. */
  fates?: Fate[];
}

export interface Fate {
  task: string;
  status: Landed | LeftOut;
  /** What the result did to the folder, by which it can be undone alone. */
  applied?: { worktree: string } & Omit<Applied, 'kind'>;
}

/** A task's part in its latest landing. `lead` is the task that holds the landing. */
export type LandingStatus = { kind: 'waiting'; lead: string } | Landed | LeftOut;

export interface Landed {
  kind: 'landed';
  branch?: string;
  onBranch?: Omit<LandingBranch, 'name'>;
  /** How many other results landed with it. */
  others: number;
  /** The checks on all of those together. */
  checks: Recheck[];
  /** A commit hook changed files after the checks had run. */
  isAltered?: true;
}

export interface LandingBranch {
  name: string;
  /** Where the landing left the branch. */
  tip: string;
  /** The task's whole result at that time, oldest change first. */
  changes: Change[];
}

export interface LeftOut {
  kind: 'left-out';
  /** The branch that has the results which did land. */
  branch?: string;
  clash: Clash;
}

export type Clash =
  | { kind: 'conflict'; rivals: Rivals; paths: string[]; excerpt?: string }
  /** With `isUnrun` the tests did not fail, but were no longer run. */
  | {
      kind: 'check';
      rivals: Rivals;
      command: string;
      tests: string[];
      isUnrun?: true;
      excerpt: string;
    }
  | { kind: 'refused'; message: string };

/** What a result clashes with. With `isOneOf`, it could not be narrowed down further. */
export interface Rivals {
  tasks: { id: string; title: string }[];
  /** The files that the landing began with. */
  start?: true;
  isOneOf?: true;
}

interface Member {
  landingStatus?: LandingStatus;
  landingBranches?: LandingBranch[];
}

export function isLanding({ landingStatus }: Member): boolean {
  return landingStatus?.kind === 'waiting';
}

export function landedBranchOf({ landingStatus }: Member): string | undefined {
  return landingStatus?.kind === 'landed' ? landingStatus.branch : undefined;
}

/** The task's latest landing on a branch. */
export function landingOn({ landingBranches }: Member, branch: string): LandingBranch | undefined {
  return landingBranches?.findLast(({ name }) => name === branch);
}
