import { minute, second } from '../../../base/clock';
import { messageOf } from '../../../base/errors';
import type { Cancel } from '../../../base/signal';
import type { Ports } from '../../../model/ports';
import type { TaskStore } from '../../../tasks/loop/store';
import type { Follower } from './follower';

const shortestWait = 30 * second;
const longestWait = 10 * minute;
const longestAfterFailure = 30 * minute;

/** Decides when the open pull requests are looked at. The wait doubles while nothing happens, or the host fails. */
export class PullRequestWatcher {
  isLooking = false;
  private waitMs = shortestWait;
  private hasNews = false;
  private isClosed = false;
  private cancelLook?: Cancel;
  private unsubscribe?: Cancel;

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly follower: Follower,
  ) {}

  begin(): void {
    this.unsubscribe = this.tasks.changed.on(({ events }) => {
      if (!events.some(({ type }) => type === 'pull-request-changed')) return;
      this.hasNews = true;
      if (!this.isLooking) this.lookAfter((this.waitMs = shortestWait));
    });
    this.lookAfter(second);
  }

  close(): void {
    this.isClosed = true;
    this.unsubscribe?.();
    this.cancelLook?.();
  }

  private get watched(): string[] {
    return this.tasks
      .summaries()
      .filter(({ pullRequest }) => pullRequest?.watch)
      .map(({ id }) => id);
  }

  private lookAfter(ms: number): void {
    this.cancelLook?.();
    if (!this.isClosed && this.watched.length > 0)
      this.cancelLook = this.ports.clock.after(ms, () => void this.look());
  }

  private async look(): Promise<void> {
    const { settings, log, clock } = this.ports;
    this.isLooking = true;
    this.hasNews = false;
    const isReached =
      settings.trusted() &&
      (await this.follower.lookOver(this.watched).catch((error: unknown) => {
        log.warn(`The pull requests could not be checked. ${messageOf(error)}`);
        return false;
      }));
    const longest = isReached ? longestWait : longestAfterFailure;
    this.waitMs = isReached && this.hasNews ? shortestWait : Math.min(2 * this.waitMs, longest);
    // The runner asks whether it is still needed after each timer.
    this.cancelLook = clock.after(0, () => {
      this.isLooking = false;
      this.lookAfter(this.waitMs);
    });
  }
}
