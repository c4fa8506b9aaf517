// What becomes of a worktree's work when the user takes it, takes it back or throws it away.

import { omit } from 'lodash-es';
import { Refusal, refuseWith } from '../../base/errors';
import { listed } from '../../base/prose';
import { type Conflict, pathsOf, type Version } from '../../model/trees';
import { requireAllowed } from '../../tasks/rules/allowed';
import type { Transaction } from '../../tasks/rules/transaction';
import type { ApplyFacts, FileOperation, Operation } from '../state/operation';
import type { Recheck } from '../state/result';
import { markOf } from '../state/rounds';
import {
  type Applied,
  isClosed,
  type Merging,
  type Worktree,
  type WorktreeIn,
  type WorktreeState,
} from '../state/worktree';
import {
  applicable,
  appliedWorktree,
  findWorktree,
  unapplied,
  worktreeInMerge,
} from '../state/worktrees';
import { busyWithOperation } from './allowed';
import { endArrival, yieldToUser } from './arrival';
import { markReviewed } from './review';

export function moveWorktree(tx: Transaction, worktree: Worktree, state: WorktreeState): void {
  tx.emit({ type: 'worktree-changed', worktree: { ...worktree, state } });
}

export function beginOperation(tx: Transaction, operation: Operation): void {
  refuseWith(busyWithOperation(tx.task));
  const { landing } = tx.task;
  if (operation.kind === 'land' && (!landing || landing.isCancelled))
    throw new Refusal('conflict', 'The landing was cancelled.');
  yieldToUser(tx);
  tx.emit({ type: 'operation-begun', operation });
}

/** Records an operation whose files have all been written. */
export function filesWritten(tx: Transaction, operation: FileOperation): void {
  const { changes } = operation;
  const { landing } = tx.task;
  const merging = worktreeInMerge(tx.task);
  switch (operation.kind) {
    case 'apply':
      return applied(tx, operation);
    case 'land':
      return (
        landing &&
        tx.emit({ type: 'landing-changed', landing: { ...landing, fates: operation.fates } })
      );
    case 'merge-by-hand':
      return beginHandMerge(tx, operation);
    case 'take-side':
      return merging && sideTaken(tx, merging, operation);
    case 'cancel-merge':
      return (
        merging && moveWorktree(tx, merging, { ...omit(merging.state, 'merge'), kind: 'waiting' })
      );
    case 'undo':
    case 'redo':
      tx.emit({ type: 'undone', changes: operation.kind === 'undo' ? changes : undefined });
      return markReviewed(tx);
  }
}

function applied(tx: Transaction, operation: Extract<FileOperation, { kind: 'apply' }>): void {
  const { result, changes, work = [], deletes = [], unchecked, manifests, unattended } = operation;
  const worktree = findWorktree(tx.task, operation.worktree) ?? refuseNothingWaiting();
  const { state, appliedRounds } = worktree;
  // The task goes on from here, so only what it does next is left to apply.
  if (state.kind === 'working') {
    if (deletes.length > 0) tx.emit({ type: 'deletions-allowed', files: deletes });
    const { beforeApply = { base: state.base, rounds: appliedRounds.length } } = state.base;
    const marks = { appliedUpTo: markOf(tx.task), beforeApply };
    const base = { ...state.base, copied: result, prepared: result, ...marks };
    const rounds = [...appliedRounds, { work, applied: changes }];
    return moveWorktree(
      tx,
      { ...worktree, appliedRounds: rounds },
      { ...state, base: omit(base, 'includes') },
    );
  }
  const edited = state.kind === 'waiting' && state.result !== result ? true : undefined;
  markApplied(tx, worktree.id, { result, changes, edited, unchecked, manifests }, { unattended });
}

export function markApplied(
  tx: Transaction,
  id: string,
  applied: Omit<Applied, 'kind'>,
  { unattended }: Pick<ApplyFacts, 'unattended'> = {},
): void {
  if (!unattended) markReviewed(tx);
  endArrival(tx);
  const { worktrees, undone, landingStatus } = tx.task;
  if (landingStatus?.kind === 'left-out') tx.emit({ type: 'landing-status-changed' });
  for (const worktree of worktrees) {
    const { state } = worktree;
    if (worktree.id === id)
      moveWorktree(tx, worktree, { kind: 'applied', base: state.base, ...applied });
    // This result takes the place of one that was undone.
    else if (undone && state.kind === 'applied')
      moveWorktree(
        tx,
        { ...worktree, appliedRounds: [] },
        { kind: 'discarded', base: state.base, removed: state.removed },
      );
  }
  if (undone) tx.emit({ type: 'undone' });
}

export function appliedWithFollowUp(
  tx: Transaction,
  { worktree, result }: { worktree: string; result: string },
): void {
  const { state } = findWorktree(tx.task, worktree) ?? {};
  if (state?.kind === 'waiting' && state.result === result)
    markApplied(tx, worktree, { result, changes: [] });
}

export function mergeChecked(tx: Transaction, mergeChecks: Recheck[]): void {
  const worktree = appliedWorktree(tx.task);
  if (worktree?.state.kind === 'applied' && worktree.state.mergeChecks === 'due')
    moveWorktree(tx, worktree, { ...worktree.state, mergeChecks });
}

export function markRemoved(tx: Transaction, id: string): void {
  const worktree = findWorktree(tx.task, id);
  if (worktree && isClosed(worktree))
    return moveWorktree(tx, worktree, { ...worktree.state, removed: true });
  const { state } = worktree ?? {};
  if (worktree && (state?.kind === 'waiting' || state?.kind === 'merging') && state.freed)
    moveWorktree(tx, worktree, { ...state, freed: { ...state.freed, removed: true as const } });
}

export function discard(tx: Transaction, id: string): void {
  requireAllowed(tx.task, 'discard');
  const worktree = unapplied(tx.task).find((each) => each.id === id) ?? refuseNothingWaiting();
  moveWorktree(tx, worktree, { kind: 'discarded', base: worktree.state.base });
  endArrival(tx);
  if (applicable(tx.task).length === 0) markReviewed(tx);
}

export function refuseNothingWaiting(): never {
  throw new Refusal('not-allowed', 'That worktree has no changes waiting to be applied.', {
    reason: 'nothing-to-apply',
  });
}

export function refuseConflicts(
  reason: string,
  conflicts: Conflict[],
  explain: (files: string) => string,
): void {
  const paths = pathsOf(conflicts);
  if (paths.length > 0)
    throw new Refusal('merge-conflict', explain(listed(paths, 30)), { reason, paths });
}

function beginHandMerge(
  tx: Transaction,
  { worktree: id, result, changes, conflicts }: Extract<FileOperation, { kind: 'merge-by-hand' }>,
): void {
  const worktree = unapplied(tx.task).find((each) => each.id === id) ?? refuseNothingWaiting();
  const written = new Set(pathsOf(changes));
  const untouched = conflicts
    .filter(({ path }) => !written.has(path))
    .map(({ path, ours }) => ({ path, from: ours, to: ours }));
  const merge = { result, conflicts, changes: [...changes, ...untouched], chosen: [] };
  moveWorktree(tx, worktree, { ...worktree.state, kind: 'merging', merge });
}

function sideTaken(
  tx: Transaction,
  worktree: WorktreeIn<Merging>,
  { path, version }: { path: string; version: Version },
): void {
  const { merge } = worktree.state;
  const changes = merge.changes.map((each) =>
    each.path === path ? { ...each, to: version } : each,
  );
  moveWorktree(tx, worktree, {
    ...worktree.state,
    merge: { ...merge, changes, chosen: [...merge.chosen, path] },
  });
}
