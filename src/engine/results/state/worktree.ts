// A working copy that belongs to Taskwright, and the states that it goes through.
//
//   planned → working → waiting ⇄ merging        An update:  waiting → outdated → rebasing → working
//                ↓        ↓   ↘    ↓             A review:   waiting → working, or applied → planned
//            unneeded discarded applied

import type { Change, Conflict, StoredChange } from '../../model/trees';
import type { Omissions } from './omissions';
import type { AgentCommit, Mark, Recheck } from './result';

export interface Worktree {
  id: string;
  /** The working folder inside the worktree. */
  directory: string;
  purpose: Purpose;
  state: WorktreeState;
  /** The rounds that were applied before the worktree was made again. */
  appliedRounds: AppliedRound[];
  /** The agents' commits that are no longer in the worktree's own history. */
  commits: AgentCommit[];
  omissions?: Omissions;
  /** For a lane: the step whose work is in it. */
  tenant?: Tenant;
  /** What a merge between a lane and its task has yet to write here. */
  incoming?: StoredChange[];
}

export interface Tenant {
  step: string;
  /** The lane must get the task's newer files before the step begins. */
  isBehind?: true;
  /** The step's work conflicts with the task's, and stays here until the step goes on or is given up. */
  isParked?: true;
  /** The conflicts that the step was handed to settle. */
  conflicts?: Conflict[];
}

/** One of the user's ignored files or folders that a worktree did not get. */
export interface LeftOut {
  path: string;
  why: string;
  /** `worktree.copyFiles` would have it copied. */
  canBeListed?: true;
}

/** The user may take a step's `candidate`. An `experiment` is always thrown away. `lanes.ts` says what a `lane` is. */
export type Purpose =
  { kind: 'task' | 'lane'; step?: undefined } | { kind: 'candidate' | 'experiment'; step: string };

export type WorktreeState =
  { kind: 'planned'; base?: undefined } | Working | Updating | Waiting | Merging | Closed;

export interface Working {
  kind: 'working';
  base: WorktreeBase;
  /** The user's ignored files are still being copied. Models may read and plan, and nothing is run or edited. */
  isCopying?: true;
}

/**
 * An update takes the task's work over to the user's newer files. An `outdated` worktree still has its
 * old files. A `rebasing` one has only the newer files, and the work is in `carried` alone.
 */
export interface Updating {
  kind: 'outdated' | 'rebasing';
  base: WorktreeBase;
  carried: { base: WorktreeBase; result: string; byproducts: string[] };
  /** The commit whose files are the newer ones, in place of the user's folder. */
  onto?: string;
  /** The work to carry in place of `carried.result`. It has conflict markers already, so it is never put back. */
  marked?: { result: string; conflicts: Conflict[] };
}

/** The task is over, and the user has not decided on its work. `files` counts the changed files. */
export interface Waiting {
  kind: 'waiting';
  base: WorktreeBase;
  result: string;
  files: number;
  /** The work is on a branch, so its files are given up. `work` is their last snapshot. */
  freed?: { work: string; removed?: true };
}

/** The user is settling conflicts in their folder. */
export interface Merging extends Omit<Waiting, 'kind'> {
  kind: 'merging';
  merge: HandMerge;
}

/** The worktree's files are no longer needed. `removed` says that they are gone. */
export type Closed = { base?: WorktreeBase; removed?: true } & (
  { kind: 'discarded' | 'unneeded' } | Applied
);

export interface Applied {
  kind: 'applied';
  /** Absent if the work was applied in format 1, which recorded no changes either. */
  result?: string;
  /** What was done to the user's folder, oldest first. */
  changes: Change[];
  /** The worktree was edited after its checks had run. */
  edited?: true;
  /** The user's changes that the checks could depend on, and had not seen. */
  unchecked?: string[];
  /** The files in which the work changes the project's dependencies. */
  manifests?: string[];
  /** Present after a merge by hand: the snapshot of the folder when the user finished it. */
  merged?: string;
  /** Present after a merge by hand: the user's checks on the merged files. */
  mergeChecks?: 'due' | Recheck[];
}

export interface HandMerge {
  /** The snapshot of the work that is being merged. */
  result: string;
  /** What Taskwright has written in the folder, with an entry for each conflict. */
  changes: Change[];
  conflicts: Conflict[];
  /** The conflicts for which the user has taken one side whole. */
  chosen: string[];
}

/** `work` is the task's own changes, and `applied` what they did to the folder. */
export type AppliedRound = Record<'work' | 'applied', Change[]>;

/** Snapshots of a worktree: as it was `copied`, once its set-up had `prepared` it, and with the task's `result`. */
export type Work = Record<'copied' | 'prepared' | 'result', string>;

/** The files that a worktree's work starts from. */
export interface WorktreeBase extends Omit<Work, 'result'> {
  at: number;
  /** The user's commit that the files lie on. */
  commit?: string;
  /** What the task did before this mark belongs to other starting files. */
  after?: Mark;
  /** What the task did before this mark was applied while it rested unfinished. */
  appliedUpTo?: Mark;
  /** The base before that, and how many rounds had been applied by then. */
  beforeApply?: { base: WorktreeBase; rounds: number };
  /** The unapplied work of an earlier task that the files hold. */
  includes?: Work & { task: string; worktree: string };
  /** The ignored files that the task had written before an update. */
  ignored?: string[];
  leftOut?: LeftOut[];
}

export type WorktreeIn<State extends WorktreeState> = Worktree & { state: State };

export function plannedWorktree(id: string, directory: string, purpose: Purpose): Worktree {
  return { id, directory, purpose, state: { kind: 'planned' }, appliedRounds: [], commits: [] };
}

/** The earlier task's work that a follow-up began from, unless an update has moved it to other files. */
export function startingWorkOf({ includes, copied }: WorktreeBase): Work | undefined {
  return includes?.copied === copied ? includes : undefined;
}

export function isCopying({ state }: Worktree): boolean {
  return state.kind === 'working' && state.isCopying === true;
}

export function isUpdating(worktree: Worktree): worktree is WorktreeIn<Updating> {
  return worktree.state.kind === 'outdated' || worktree.state.kind === 'rebasing';
}

export function isUnapplied(worktree: Worktree): worktree is WorktreeIn<Waiting | Merging> {
  return worktree.state.kind === 'waiting' || worktree.state.kind === 'merging';
}

export function isClosed(worktree: Worktree): worktree is WorktreeIn<Closed> {
  return ['applied', 'discarded', 'unneeded'].includes(worktree.state.kind);
}

export function isRemoved(worktree: Worktree): boolean {
  if (isUnapplied(worktree)) return worktree.state.freed?.removed === true;
  return isClosed(worktree) && worktree.state.removed === true;
}

/** Whether the worktree's files are gone, or about to go. */
export function isGivenUp(worktree: Worktree): boolean {
  return isClosed(worktree) || (isUnapplied(worktree) && worktree.state.freed !== undefined);
}

/** Whether the worktree's work is the user's to review and apply. */
export function isOffered({ purpose, state, appliedRounds }: Worktree): boolean {
  const isResult = purpose.kind === 'task' || purpose.kind === 'candidate';
  return isResult && (state.base !== undefined || appliedRounds.length > 0);
}

/** Whether any of the worktree's work has been applied. It may have been undone since. */
export function wasApplied({ state, appliedRounds }: Worktree): boolean {
  return state.kind === 'applied' || appliedRounds.length > 0;
}
