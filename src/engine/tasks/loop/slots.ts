import pLimit from 'p-limit';
import type { Ports } from '../../model/ports';
import type { TaskStore } from './store';

/** Bounds how many checks and set-up commands run at once. */
export class Slots {
  private readonly limit = pLimit(1);

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
  ) {}

  /** An abort ends the wait, and `work` then runs without a slot, so it must heed the same signal. */
  async use<T>(
    { task, signal }: { task?: string; signal: AbortSignal },
    work: () => Promise<T>,
  ): Promise<T> {
    const { limit, tasks } = this;
    limit.concurrency = this.ports.settings.mostChecks();
    const waiter = limit.activeCount >= limit.concurrency ? task : undefined;
    let release = (): void => {};
    const released = new Promise<void>((resolve) => (release = resolve));
    if (waiter) tasks.remark(waiter, { text: 'Queued behind other checks', warning: false });
    let begin = (): void => {};
    const begun = new Promise<void>((resolve) => (begin = resolve));
    signal.addEventListener('abort', begin);
    void limit(() => (begin(), released));
    if (!signal.aborted) await begun;
    signal.removeEventListener('abort', begin);
    if (waiter) tasks.remark(waiter, undefined);
    try {
      return await work();
    } finally {
      release();
    }
  }
}
