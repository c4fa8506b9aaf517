import { askAboutPlan } from './plan-approval';
import type { Transaction } from './transaction';

/** Adds the playbook's steps that need no planning, and says whether there were any. */
export function layOutSteps(tx: Transaction): boolean {
  const steps = tx.playbook.fixedSteps?.(tx.task) ?? [];
  if (steps.length === 0) return false;
  tx.emit({ type: 'steps-added', steps, laidOut: true });
  askAboutPlan(tx);
  return true;
}
