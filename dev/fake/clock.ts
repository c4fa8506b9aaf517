import { setImmediate as settled } from 'node:timers/promises';
import type { Clock } from '../../src/engine/base/clock';

/** Time that passes only when it is told to. */
export class FakeClock implements Clock {
  private time = Date.UTC(2030, 0, 1);
  /** How far the wall clock is from the time that timers go by. */
  private offset = 0;
  /** Counts the timers that have fired. */
  wakeUps = 0;
  private timers: { at: number; action: () => void }[] = [];

  now() {
    return this.time + this.offset;
  }

  /** The wall clock is set, forward or back. Timers know nothing of it. */
  jump(ms: number) {
    this.offset += ms;
  }

  /** The machine sleeps. Its timers stand still or, on some systems, are overdue when it wakes. */
  sleep(ms: number, timers: 'stand-still' | 'overdue' = 'stand-still') {
    this.jump(ms);
    if (timers === 'overdue')
      for (const timer of this.timers) timer.at = Math.max(this.time, timer.at - ms);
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
      this.wakeUps += 1;
      next.action();
    }
    return true;
  }
}
