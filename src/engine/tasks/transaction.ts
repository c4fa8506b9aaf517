import { apply } from './apply';
import type { TaskEvent } from './events';
import type { Message, Patience, Task } from './task';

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
