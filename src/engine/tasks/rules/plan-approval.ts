// "Show me the plan first". `queuedSteps` holds the writing steps back, and this asks about them.
import { awaitsPlanApproval, isDone, planDecision } from '../../model/queries';
import type { DecisionOption, Task } from '../../model/task';
import { planMarkdown } from '../../reports/plan';
import { raise, withdrawDecisions } from './decisions';
import type { Transaction } from './transaction';

const options: DecisionOption[] = [
  {
    id: 'approve-plan',
    effect: 'approve-plan',
    label: 'Approve',
    description: 'The steps start. You are not asked about later corrections to the plan.',
  },
  {
    id: 'change-plan',
    label: 'Ask for changes',
    description: 'Say what to change, and you are shown the new plan.',
  },
];

/** Adds the playbook's steps that need no planning, and says whether there were any. */
export function layOutSteps(tx: Transaction): boolean {
  const steps = tx.playbook.fixedSteps?.(tx.task) ?? [];
  if (steps.length === 0) return false;
  tx.emit({ type: 'steps-added', steps });
  askAboutPlan(tx);
  return true;
}

export function isPlanBeforeUser(task: Task): boolean {
  return planDecision(task)?.status.kind === 'open';
}

/** Call this after any change to the plan, so that the user approves only the plan that they see. */
export function askAboutPlan(tx: Transaction): void {
  const { task } = tx;
  if (!awaitsPlanApproval(task)) return;
  const writes = task.steps.some((step) => step.writes && !isDone(step));
  const [asked, why] = [planDecision(task), planMarkdown(task)];
  if (writes && isPlanBeforeUser(task) && asked?.why === why) return;
  withdrawDecisions(tx, ({ id }) => id === asked?.id);
  const asker = { kind: 'coordinator' } as const;
  if (writes) raise(tx, { id: tx.newId(), asker, question: 'Approve this plan?', why, options });
}
