import { groupBy } from 'lodash-es';
import { minute } from '../../base/clock';
import type { Cancel } from '../../base/signal';
import type { Ports } from '../../model/ports';
import { isUnderway } from '../../model/queries';
import type { Wait } from '../../model/wait';
import { nextMove } from '../rules/provider-queue';
import { shareWait, tryProviderAgain } from '../rules/waits';
import type { TaskConversation } from './recorder';
import type { TaskStore } from './store';

type Waiter = TaskConversation & { wait: Wait };

/** Moves the queue of each provider that conversations wait for. */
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
  private reviewOne(provider: string, waiters: Waiter[]): number {
    const now = this.ports.clock.now();
    const move = nextMove(waiters, { now, triedAt: this.triedAt.get(provider) ?? 0 });
    if (move.kind === 'rest') return move.forMs;
    if (move.kind === 'share') {
      for (const { task, ref } of move.behind)
        this.tasks.commit(task, (tx) => shareWait(tx, ref, move.latest));
    } else {
      this.triedAt.set(provider, now);
      this.tasks.commit(move.waiter.task, (tx) => tryProviderAgain(tx, move.waiter.ref));
    }
    return Infinity;
  }
}
