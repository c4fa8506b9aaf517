import { setImmediate as settled } from 'node:timers/promises';
import type { Clock } from '../../../src/engine/clock';

/** Time that passes only when it is told to. */
export class FakeClock implements Clock {
  private time = Date.UTC(2030, 0, 1);
  private timers: { at: number; action: () => void }[] = [];

  now() {
    return this.time;
  }

  after(ms: number, action: () => void) {
    const timer = { at: this.time + ms, action };
    this.timers.splice(this.timers.findLastIndex(({ at }) => at <= timer.at) + 1, 0, timer);
    return () => void (this.timers = this.timers.filter((each) => each !== timer));
  }

  /** Fires timers one by one, each with all that follows from it, until `done` or for `ms`. */
  async pass(ms: number, done: () => boolean = () => false) {
    const end = this.time + ms;
    for (await settled(); !done(); await settled()) {
      const [next] = this.timers;
      this.time = Math.min(next?.at ?? end, end);
      if (!next || next.at > end) return false;
      this.timers.shift();
      next.action();
    }
    return true;
  }
}
