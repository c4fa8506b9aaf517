import { type Clock, minute, second } from '../base/clock';
import type { Cancel } from '../base/signal';

export interface Circumstances {
  clients: number;
  /** Exiting would cut something short. */
  working: boolean;
  /** A schedule is active, or a pull request is followed. */
  scheduled: boolean;
  /** Set when the user wants work to end with the last client. */
  graceMs?: number;
  /** It is no longer the store's writer. */
  displaced: boolean;
  /** A newer build waits to take over. */
  outdated: boolean;
  /** Work has left it with OpenCode, or with memory that Node does not give back. */
  grown: boolean;
  /** Asked only when it matters, since it reads the disk. */
  installed(): boolean;
}

/** After `outdated` and `grown` another runner takes over. */
export type Ending =
  'displaced' | 'outdated' | 'idle' | 'grown' | 'editor-closed' | 'uninstalled' | 'abandoned';

/** Long enough for the next command of a script to find OpenCode running. */
const lingerMs = 5 * second;

/** By each reason to end that holds now: how long it must go on holding. */
function reasonsIn(now: Circumstances): Map<Ending, number> {
  const reasons = new Map<Ending, number>();
  if (now.displaced) reasons.set('displaced', 0);
  if (now.outdated && !now.working) reasons.set('outdated', 0);
  if (now.clients > 0) return reasons;
  if (!now.working && !now.scheduled) reasons.set('idle', lingerMs);
  if (!now.working && now.scheduled && now.grown) reasons.set('grown', lingerMs);
  if (now.graceMs !== undefined) reasons.set('editor-closed', now.graceMs);
  if (!now.installed()) {
    // It may be on its way back, as in a reinstall.
    if (!now.working) reasons.set('uninstalled', 15 * minute);
    reasons.set('abandoned', 120 * minute);
  }
  return reasons;
}

/** Decides when a runner ends. It has no timer while nothing says that it should. */
export class Lifetime {
  private readonly timers = new Map<Ending, Cancel>();

  constructor(
    private readonly clock: Clock,
    private readonly circumstances: () => Circumstances,
    private readonly end: (reason: Ending) => void,
  ) {}

  /** Call it whenever the circumstances may have changed. */
  review(): void {
    const reasons = reasonsIn(this.circumstances());
    for (const [reason, cancel] of this.timers) {
      if (reasons.has(reason)) continue;
      cancel();
      this.timers.delete(reason);
    }
    for (const [reason, ms] of reasons) {
      if (this.timers.has(reason)) continue;
      const cancel = this.clock.after(ms, () => {
        this.review();
        if (this.timers.has(reason)) this.end(reason);
      });
      this.timers.set(reason, cancel);
    }
  }
}
