import { type Clock, second, shortestSleepMs } from '../../base/clock';
import { type Cancel, Signal } from '../../base/signal';
import type { TaskStore } from './store';

export const beatMs = 5 * second;

/** Beats while any conversation is in a turn. Counting beats leaves out time asleep, and a late one shows it. */
export class Pulse {
  readonly beaten = new Signal();
  private readonly unsubscribe: Cancel;
  private beating?: { since: number; cancel: Cancel };
  private lastWokeAt = 0;

  constructor(
    private readonly clock: Clock,
    private readonly tasks: TaskStore,
  ) {
    this.unsubscribe = tasks.changed.on(() => this.beatIfNeeded());
  }

  /** When the machine last woke from sleep. This is right even before the overdue beat has come. */
  get wokeAt(): number {
    const now = this.clock.now();
    if (this.beating && now - this.beating.since > beatMs + shortestSleepMs)
      this.lastWokeAt = this.beating.since = now;
    // A clock that is set back must not leave the waking in the future.
    return (this.lastWokeAt = Math.min(this.lastWokeAt, now));
  }

  close(): void {
    this.unsubscribe();
    this.beating?.cancel();
  }

  private beatIfNeeded(): void {
    if (this.beating) return;
    const { clock, tasks } = this;
    if (!tasks.live().some(({ conversations }) => conversations.some(({ inTurn }) => inTurn)))
      return;
    const cancel = clock.after(beatMs, () => {
      this.lastWokeAt = this.wokeAt;
      this.beating = undefined;
      this.beatIfNeeded();
      this.beaten.fire();
    });
    this.beating = { since: clock.now(), cancel };
  }
}
