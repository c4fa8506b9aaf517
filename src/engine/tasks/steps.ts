import { stepNews } from './prompts/coordinator';
import { stepOf } from './queries';
import type { Step, StepResult } from './task';
import type { Transaction } from './transaction';

export function settleStep(tx: Transaction, step: Step, result: Omit<StepResult, 'at'>): void {
  tx.emit({ type: 'step-settled', key: step.key, result });
  if (result.late || result.outcome === 'interrupted') return;
  const urgent = step.checkpoint || result.outcome !== 'completed';
  tx.addNews(stepNews(stepOf(tx.task, step.key)), urgent);
  tx.noteProgress();
}

/** Ends a step without a worker's report. */
export function endStep(
  tx: Transaction,
  step: Step,
  outcome: Exclude<StepResult['outcome'], 'needs-decision'>,
  summary: string,
): void {
  settleStep(tx, step, { outcome, summary, checks: [], risk: [], late: false });
}
