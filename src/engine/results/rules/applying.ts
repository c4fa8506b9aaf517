// What becomes of a worktree's work when the user takes it or throws it away.

import { Refusal } from '../../base/errors';
import type { Change } from '../../model/evidence';
import { requireAllowed } from '../../tasks/rules/allowed';
import type { Transaction } from '../../tasks/rules/transaction';
import { applicable, unapplied } from '../state/worktrees';
import { markReviewed } from './review';

export function applied(
  tx: Transaction,
  id: string,
  outcome: { result: string; changes: Change[] },
): void {
  markReviewed(tx);
  const { worktrees, undone } = tx.task;
  for (const worktree of worktrees) {
    const { fate } = worktree;
    // Another result takes the place of one that was undone.
    const isReplaced = undone && worktree.id !== id && fate?.kind === 'applied';
    if (isReplaced)
      tx.emit({
        type: 'worktree-changed',
        worktree: { ...worktree, earlier: undefined, fate: { kind: 'discarded' } },
      });
    if (worktree.id === id)
      tx.emit({
        type: 'worktree-changed',
        worktree: {
          ...worktree,
          merging: undefined,
          fate: { kind: 'applied', ...outcome, ...(worktree.merging && { byHand: true }) },
        },
      });
  }
  if (undone) tx.emit({ type: 'undone' });
}

export function discard(tx: Transaction, id: string): void {
  requireAllowed(tx.task, 'discard');
  const worktree = unapplied(tx.task).find((each) => each.id === id);
  if (!worktree)
    throw new Refusal('not-allowed', 'That worktree has no changes waiting to be applied.');
  tx.emit({ type: 'worktree-changed', worktree: { ...worktree, fate: { kind: 'discarded' } } });
  if (applicable(tx.task).length === 0) markReviewed(tx);
}
