import { type Obstacle, obstacle, Refusal } from '../../base/errors';
import { isOver, usersChecks } from '../../model/queries';
import type { Task } from '../../model/task';
import { obstacleTo } from '../../tasks/rules/allowed';
import type { Transaction } from '../../tasks/rules/transaction';
import type { Fate, Landing } from '../state/landing';
import { applicable, appliedWorktree, withResult } from '../state/worktrees';
import { markApplied } from './applying';
import { endArrival } from './arrival';
import { markReviewed } from './review';

/** Why a task cannot take part. A branch also takes a result that is in the folder already. */
export function obstacleToLanding(task: Task, toBranch: boolean): Obstacle | undefined {
  if (!isOver(task))
    return obstacle('not-over', 'The task has no result yet. Let it finish first.');
  const results = toBranch && !appliedWorktree(task) ? withResult(task) : applicable(task);
  return (
    obstacleTo(task, toBranch ? 'commit' : 'apply') ??
    (results.length > 1
      ? obstacle('several-results', 'The task has several results. Apply the one that you choose.')
      : undefined)
  );
}

export function joinLanding(tx: Transaction, lead: string): void {
  const { landingStatus } = tx.task;
  if (landingStatus?.kind === 'waiting') return;
  endArrival(tx);
  tx.emit({ type: 'landing-status-changed', status: { kind: 'waiting', lead } });
}

export function changeLanding(tx: Transaction, change: Partial<Landing>): void {
  const { landing } = tx.task;
  if (landing) tx.emit({ type: 'landing-changed', landing: { ...landing, ...change } });
}

export function cancelLanding(tx: Transaction): void {
  if (tx.task.operation ?? tx.task.landing?.fates)
    throw new Refusal('not-allowed', 'It is too late to cancel: the results are being applied.', {
      reason: 'too-late',
    });
  changeLanding(tx, { isCancelled: true });
}

/** Safe to repeat. Without `fate`, the landing was cancelled. */
export function leaveLanding(tx: Transaction, lead: string, fate: Fate | undefined): void {
  const { id, landingStatus } = tx.task;
  if (landingStatus?.kind === 'waiting' && landingStatus.lead === lead) {
    tx.emit({ type: 'landing-status-changed', status: fate?.status });
    if (fate?.applied) {
      const { worktree, ...applied } = fate.applied;
      markApplied(tx, worktree, applied);
    } else if (fate?.status.kind === 'landed') markReviewed(tx);
  }
  if (id === lead) tx.emit({ type: 'landing-changed' });
}

/** The check that kept a result out may be another task's. An update must then see it fail too. */
export function adoptFailedCheck(tx: Transaction): void {
  const { landingStatus, setup } = tx.task;
  const clash = landingStatus?.kind === 'left-out' ? landingStatus.clash : undefined;
  if (clash?.kind !== 'check' || !clash.command || usersChecks(tx.task).includes(clash.command))
    return;
  const checks = [...(setup.checks ?? []), clash.command];
  tx.emit({ type: 'checks-changed', checks, requiredChecks: setup.requiredChecks, by: 'user' });
}
