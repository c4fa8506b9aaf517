import { groupBy, maxBy, minBy } from 'lodash-es';
import { minute, second } from '../../base/clock';
import type { Cancel } from '../../base/signal';
import type { Ports } from '../../model/ports';
import { isUnderway } from '../../model/queries';
import type { Wait } from '../../model/wait';
import { shareWait, tryProviderAgain } from '../rules/waits';
import type { TaskConversation } from './recorder';
import type { TaskStore } from './store';

/** The time between two conversations that go back to a provider, and while the first has no answer yet. */
const gapMs = second;
const gapWhileUnsureMs = 5 * second;

type Waiter = TaskConversation & { wait: Wait };

/** Lets the conversations that wait for one provider try it one at a time. A failure of one holds back all. */
export class ProviderWaits {
  /** By provider. */
  private readonly triedAt = new Map<string, number>();
  private cancelTimer?: Cancel;

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly onDue: () => void,
  ) {}

  close(): void {
    this.cancelTimer?.();
  }

  review(): void {
    this.cancelTimer?.();
    const waiters = this.tasks
      .live()
      .filter(isUnderway)
      .flatMap(({ id: task, conversations }) =>
        conversations.flatMap(({ ref, wait }) => (wait ? { task, ref, wait } : [])),
      );
    const groups = Object.entries(groupBy(waiters, ({ wait }) => wait.provider));
    const nextMs = Math.min(...groups.map(([provider, group]) => this.reviewOne(provider, group)));
    // A timer stands still while the machine sleeps, and the time to wait for does not.
    if (nextMs < Infinity)
      this.cancelTimer = this.ports.clock.after(Math.min(nextMs, minute / 2), this.onDue);
  }

  /** Returns the time until there is more to do. A commit brings the next review by itself. */
  private reviewOne(provider: string, group: Waiter[]): number {
    const now = this.ports.clock.now();
    const held = group.filter(({ wait }) => wait.stage === 'held');
    // The clock has been set back, so the time to wait for is lost.
    const adrift = held.find(({ wait }) => wait.failedAt > now);
    if (adrift) {
      this.tasks.commit(adrift.task, (tx) => tryProviderAgain(tx, adrift.ref));
      return Infinity;
    }
    // A quota may be one model's, so the time that it names is not shared.
    const sharing = held.filter(({ wait }) => wait.kind !== 'limit');
    const latest = maxBy(sharing, ({ wait }) => wait.until)?.wait;
    const behind = sharing.filter(({ wait }) => latest && wait.until < latest.until);
    for (const { task, ref } of behind)
      if (latest) this.tasks.commit(task, (tx) => shareWait(tx, ref, latest));
    if (behind.length > 0 || held.length === 0) return Infinity;

    const isUnsure = group.some(({ wait }) => wait.stage === 'trying' && wait.failures > 0);
    const sinceLastMs = Math.abs(now - (this.triedAt.get(provider) ?? 0));
    const leftMs = Math.max(
      (isUnsure ? gapWhileUnsureMs : gapMs) - sinceLastMs,
      Math.min(...held.map(({ wait }) => wait.until)) - now,
    );
    if (leftMs > 0) return leftMs;
    // They take turns, so that one whose own request always fails cannot keep the others waiting.
    const next = minBy(
      held.filter(({ wait }) => wait.until <= now),
      ({ wait }) => wait.failedAt,
    );
    this.triedAt.set(provider, now);
    if (next) this.tasks.commit(next.task, (tx) => tryProviderAgain(tx, next.ref));
    return Infinity;
  }
}
