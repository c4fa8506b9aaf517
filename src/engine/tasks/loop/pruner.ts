import { minute } from '../../base/clock';
import { messageOf, Refusal } from '../../base/errors';
import type { Cancel } from '../../base/signal';
import type { Ports } from '../../model/ports';
import type { TaskStore } from './store';

/** Removes the snapshots that no task needs: when asked, and soon after a task is deleted. */
export class Pruner {
  private readonly unsubscribe: Cancel;
  private cancelPrune?: Cancel;
  private due = false;
  private users = 0;

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
  ) {
    this.unsubscribe = tasks.changed.on(({ id }) => {
      this.due ||= !tasks.summary(id);
      if (!this.due || tasks.live().length > 0) return;
      this.cancelPrune ??= ports.clock.after(minute, () => void this.pruneIfDue());
    });
  }

  close(): void {
    this.unsubscribe();
    this.cancelPrune?.();
  }

  /** Holds off pruning during work whose snapshots no journal names yet. */
  async holdDuring<T>(work: () => Promise<T>): Promise<T> {
    this.users += 1;
    try {
      return await work();
    } finally {
      this.users -= 1;
    }
  }

  async pruneIfDue(): Promise<void> {
    this.cancelPrune?.();
    this.cancelPrune = undefined;
    if (this.due)
      await this.prune().catch((error: unknown) => this.ports.log.info(messageOf(error)));
  }

  async prune(): Promise<void> {
    if (this.users > 0 || this.tasks.live().length > 0)
      throw new Refusal(
        'not-allowed',
        'Nothing was removed: storage is cleaned up only while no task is under way.',
      );
    this.due = false;
    await this.ports.storage.prune();
  }
}
