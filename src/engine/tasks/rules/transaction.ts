import { paragraphs } from '../../base/prose';
import { apply } from '../../model/apply';
import type { TaskEvent } from '../../model/events';
import type { Playbook, TaskWithPlaybook } from '../../model/playbook';
import { stepOf, unreadByStep } from '../../model/queries';
import type { Attachment } from '../../model/runtime';
import type { Message, RetryCounts, Said, Step, StepResult, Task } from '../../model/task';
import { attachmentsSection } from '../../prompts/attachments';
import type { Outlook } from '../../prompts/checks';
import { type Situation, stepNews } from '../../prompts/coordinator';
import { foreseeClosing } from './ready';

type MessageExtras = Pick<
  Message,
  'action' | 'said' | 'asksForUpdate' | 'ofStep' | 'isRetry' | 'isFiller'
> & {
  attachments?: Attachment[];
};

export interface Moment {
  now: number;
  newId: () => string;
}

/** A pure rule: it reads `tx.task`, emits events, and refuses by throwing a `Refusal`. */
export type Rule<Result = void> = (tx: Transaction) => Result;

/** Runs a rule. The rule's events happen together or not at all. */
export function decide<Result>(
  subject: TaskWithPlaybook,
  rule: Rule<Result>,
  moment: Moment,
): { events: TaskEvent[]; task: Task; result: Result } {
  const tx = new Transaction(subject.task, subject.playbook, moment.now, moment.newId);
  const result = rule(tx);
  return { events: tx.events, task: tx.task, result };
}

export class Transaction implements Situation {
  readonly events: TaskEvent[] = [];

  constructor(
    /** The task with this transaction's events applied. */
    public task: Task,
    readonly playbook: Playbook,
    readonly now: number,
    readonly newId: () => string,
  ) {}

  emit(event: TaskEvent): void {
    this.events.push(event);
    this.task = apply(this.task, { at: this.now, events: [event] });
  }

  /** Queues a message, with the attachments that the conversation lacks and the news of a cancelled retry. */
  send(
    conversation: string,
    text: string,
    { attachments = [], ...more }: MessageExtras = {},
  ): void {
    const earlier = this.task.messages.filter((each) => each.conversation === conversation);
    const standing = earlier.filter(({ delivery }) => delivery !== 'cancelled');
    const given = standing.flatMap((each) => each.attachments ?? []);
    const retryNews =
      [...earlier, { text, ...more }].findLast((each) => each.isRetry && !each.isFiller)?.text ??
      '';
    const isSaid = [...standing, { text }].some((each) => each.text.includes(retryNews));
    const news = attachments.filter(({ name }) => !given.includes(name));
    const message = {
      id: this.newId(),
      conversation,
      text: paragraphs(text, !isSaid && retryNews, attachmentsSection(news)),
      ...more,
      ...(news.length > 0 && { attachments: news.map(({ name }) => name) }),
    };
    this.emit({ type: 'message-queued', message });
  }

  addNews(text: string, urgent: boolean): void {
    this.emit({ type: 'news-added', news: { text, urgent } });
  }

  /** The task cannot be Ready before the coordinator has heard the user's news. */
  addUsersNews(text: string): void {
    this.emit({ type: 'news-added', news: { text, urgent: true, byUser: true } });
  }

  setRetryCounts(change: Partial<RetryCounts>): void {
    this.emit({ type: 'retries-counted', retryCounts: { ...this.task.retryCounts, ...change } });
  }

  outlook(): Outlook {
    const { closing, gaps } = foreseeClosing(this);
    return {
      checks: closing.checks,
      isTested: closing.proof?.kind === 'tested',
      needs: gaps
        .filter(({ kind }) => kind !== 'untried')
        .map(({ problem, remedy }) => `${problem} ${remedy}`),
    };
  }

  /** A working task may start processes, so they are tracked from here until the task ends. */
  beginWork(): void {
    this.emit({ type: 'phase-changed', phase: { kind: 'working' } });
    if (!this.task.processes) this.emit({ type: 'processes-seen', processes: [] });
  }

  noteProgress(): void {
    if (this.task.retryCounts.nudges > 0) this.setRetryCounts({ nudges: 0 });
  }
}

export function settleStep(tx: Transaction, step: Step, result: Omit<StepResult, 'at'>): void {
  tx.emit({ type: 'step-settled', key: step.key, result });
  if (result.late || result.outcome === 'interrupted') return;
  // A question is for the user, so the coordinator hears of it with the answer.
  const asks = result.outcome === 'needs-decision';
  const urgent = !asks && (step.checkpoint || result.outcome !== 'completed');
  tx.addNews(stepNews(stepOf(tx.task, step.key)), urgent);
  tx.noteProgress();
}

/** Returns a step's unread messages and marks them as read. The caller must pass them on. */
export function takeUnread(tx: Transaction, step: Step): Said[] {
  const unread = unreadByStep(tx.task, step.key);
  for (const { id } of unread) tx.emit({ type: 'message-read', id });
  return unread.flatMap(({ said }) => said ?? []);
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
