import { duration } from './prose';
import type { Cancel } from './signal';

export interface Clock {
  now(): number;
  after(ms: number, action: () => void): Cancel;
}

export const second = 1000;
export const minute = 60 * second;
export const hour = 60 * minute;

export function sleep(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => clock.after(ms, resolve));
}

/** A timer that is this late was held up by sleep, and not by a busy machine. */
export const shortestSleepMs = 5 * second;

/**
 * A timer that counts only the time in which the machine is awake. An ordinary timer is overdue
 * after a process has been frozen, and on some systems after sleep.
 */
export class AwakeTimer {
  private cancelBeat: Cancel = () => {};
  private beatAt = 0;
  private wasLate = false;

  constructor(
    private readonly clock: Clock,
    private leftMs: number,
    private readonly action: () => void,
  ) {
    this.beat();
  }

  /** Whether the machine has slept since the timer began. Ask before `cancel`. */
  get hasSlept(): boolean {
    return this.wasLate || this.clock.now() - this.beatAt > shortestSleepMs;
  }

  cancel(): void {
    this.cancelBeat();
  }

  private beat(): void {
    const stepMs = Math.min(this.leftMs, second / 2);
    this.beatAt = this.clock.now();
    this.cancelBeat = this.clock.after(stepMs, () => {
      this.wasLate = this.hasSlept;
      this.leftMs -= stepMs;
      if (this.leftMs > 0) this.beat();
      else this.action();
    });
  }
}

/** Gives `work` a signal that is aborted once the machine has been awake for `ms`. */
export async function withinAwakeTime<T>(
  clock: Clock,
  ms: number,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const late = new AbortController();
  const timer = new AwakeTimer(clock, ms, () =>
    late.abort(new Error(`No reply came in ${duration(ms)}.`)),
  );
  try {
    return await work(late.signal);
  } finally {
    timer.cancel();
  }
}
