import pLimit, { type LimitFunction } from 'p-limit';

/** Runs one piece of work at a time for each key, and forgets a key that has none left. */
export class Queues {
  private readonly byKey = new Map<string, LimitFunction>();

  inTurn<T>(key: string, work: () => Promise<T>): Promise<T> {
    const queue = this.byKey.get(key) ?? pLimit(1);
    this.byKey.set(key, queue);
    return queue(work).finally(() => {
      if (queue.activeCount + queue.pendingCount === 0) this.byKey.delete(key);
    });
  }
}
