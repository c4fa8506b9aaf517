// Format 2 keeps a worktree's state in optional fields, does not mark the snapshots that cover a
// whole repository, and has other names for some fields. This is the only file that knows so. All
// else that format 3 added is optional.

import type { Commit, TaskEvent } from '../../model/events';
import type { Change } from '../../model/trees';
import type { AgentCommit, Branch } from '../../results/state/result';
import type {
  AppliedRound,
  HandMerge,
  Purpose,
  Work,
  Worktree,
  WorktreeBase,
  WorktreeState,
} from '../../results/state/worktree';

interface StoredWork {
  start: string;
  base: string;
}

interface StoredBase extends StoredWork, Pick<WorktreeBase, 'at' | 'commit' | 'after' | 'ignored'> {
  includes?: StoredWork & { task: string; worktree: string; result: string };
}

interface StoredWorktree extends Pick<Worktree, 'id' | 'directory'> {
  step?: string;
  throwaway: boolean;
  made?: StoredBase;
  fate?:
    | { kind: 'kept'; result: string; files: number }
    | { kind: 'applied'; changes?: Change[]; result?: string; byHand?: true }
    | { kind: 'discarded' | 'unneeded' };
  removed?: true;
  earlier?: AppliedRound[];
  commits?: AgentCommit[];
  carrying?: { made: StoredBase; result: string; byproducts: string[]; laid?: true };
  merging?: HandMerge;
}

export function fromFormat2(commits: Commit<TaskEvent>[]): Commit<TaskEvent>[] {
  return commits.map(({ at, events }) => ({ at, events: events.map(upgradeEvent) }));
}

function upgradeEvent(event: TaskEvent): TaskEvent {
  if (event.type === 'worktree-changed')
    return { ...event, worktree: upgradeWorktree(event.worktree as unknown as StoredWorktree) };
  if (event.type === 'branch-changed') {
    const { laidAt, ...branch } = event.branch as Branch & { laidAt?: number };
    return { ...event, branch: { ...branch, baseAt: laidAt } };
  }
  if (event.type !== 'round-begun' || event.round.kind !== 'update') return event;
  const { made, result } = event.round.before as unknown as { made: StoredBase; result: string };
  const before = { base: upgradeBase(made), result: whole(result) };
  return { ...event, round: { ...event.round, before } };
}

function upgradeWorktree(stored: StoredWorktree): Worktree {
  const { id, directory, step, throwaway, earlier = [], commits = [] } = stored;
  const purpose: Purpose =
    step === undefined ? { kind: 'task' } : { kind: throwaway ? 'experiment' : 'candidate', step };
  return { id, directory, purpose, state: stateIn(stored), appliedRounds: earlier, commits };
}

function stateIn({ made, fate, removed, carrying, merging }: StoredWorktree): WorktreeState {
  const base = made && upgradeBase(made);
  if (fate?.kind === 'applied') {
    const { kind, changes = [], result, byHand } = fate;
    return {
      kind,
      base,
      removed,
      changes,
      result: result && whole(result),
      mergeChecks: byHand && [],
    };
  }
  if (fate && fate.kind !== 'kept') return { kind: fate.kind, base, removed };
  if (!base) return { kind: 'planned' };
  if (fate) {
    const waiting = { base, result: whole(fate.result), files: fate.files };
    return merging
      ? { kind: 'merging', ...waiting, merge: { ...merging, result: whole(merging.result) } }
      : { kind: 'waiting', ...waiting };
  }
  if (!carrying) return { kind: 'working', base };
  const { laid, result, byproducts } = carrying;
  const carried = { base: upgradeBase(carrying.made), result: whole(result), byproducts };
  return { kind: laid ? 'rebasing' : 'outdated', base, carried };
}

function upgradeBase({ includes, ...rest }: StoredBase): WorktreeBase {
  return {
    ...upgradeWork(rest),
    includes: includes && { ...upgradeWork(includes), result: whole(includes.result) },
  };
}

function upgradeWork<Stored extends StoredWork>({
  start,
  base,
  ...rest
}: Stored): Omit<Stored, keyof StoredWork> & Omit<Work, 'result'> {
  return { ...rest, copied: whole(start), prepared: whole(base) };
}

function whole(tree: string): string {
  return `${tree}+whole`;
}
