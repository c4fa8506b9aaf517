import { apply } from '../model/apply';
import type { TaskEvent } from '../model/events';
import { stepOf } from '../model/queries';
import type { Message, Patience, Step, StepResult, Task } from '../model/task';
import { stepNews } from '../prompts/coordinator';

export interface Moment {
  now: number;
  newId: () => string;
}

/** A pure rule: it reads `tx.task`, emits events, and refuses by throwing a `Refusal`. */
export type Rule<Result = void> = (tx: Transaction) => Result;

/** Runs a rule. Its events happen together or not at all. */
export function decide<Result>(
  task: Task,
  rule: Rule<Result>,
  moment: Moment,
): { events: TaskEvent[]; task: Task; result: Result } {
  const tx = new Transaction(task, moment.now, moment.newId);
  const result = rule(tx);
  return { events: tx.events, task: tx.task, result };
}

export class Transaction {
  readonly events: TaskEvent[] = [];

  constructor(
    /** The task with this transaction's events applied. */
    public task: Task,
    readonly now: number,
    readonly newId: () => string,
  ) {}

  emit(event: TaskEvent): void {
    this.events.push(event);
    this.task = apply(this.task, { at: this.now, events: [event] });
  }

  send(conversation: string, text: string, action?: Message['action']): void {
    const message = { id: this.newId(), conversation, text, action };
    this.emit({ type: 'message-queued', message });
  }

  addNews(text: string, urgent: boolean): void {
    this.emit({ type: 'news-added', news: { text, urgent } });
  }

  setPatience(change: Partial<Patience>): void {
    this.emit({ type: 'patience-changed', patience: { ...this.task.patience, ...change } });
  }

  noteProgress(): void {
    if (this.task.patience.nudges > 0) this.setPatience({ nudges: 0 });
  }
}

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
