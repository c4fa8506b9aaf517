import { EventEmitter, once } from 'node:events';
import { errorOf } from '../engine/api/errors';
import type { Activity, TaskView } from '../engine/api/views';
import type { Context } from './context';
import { Exit } from './exit';

const burstMs = 30;
/** A frozen runner sends no changes, and only a call finds that out. */
const longestQuietMs = 60_000;

/** A task's views, one for each burst of changes. */
export class Watch {
  private readonly cancels: (() => void)[];
  private readonly events = new EventEmitter<{ wake: [] }>();
  private changed = true;
  private failure?: { error: unknown };

  constructor(
    private readonly context: Context,
    readonly id: string,
    onLive: (activities: Activity[]) => void = () => {},
  ) {
    this.cancels = [
      context.project.subscribe((change) => {
        if (change.kind === 'live' && change.task === id) onLive(change.activities);
        if (change.kind === 'listing' || (change.kind === 'task' && change.id === id)) this.wake();
      }),
      context.runner.events.on(
        (event) => event.kind === 'lost' && this.fail(errorOf(event.failure)),
      ),
      context.host.interrupts.on(() => this.interrupt()),
    ];
  }

  wake(): void {
    this.changed = true;
    this.events.emit('wake');
  }

  interrupt(): void {
    this.fail(new Exit('interrupted', 'Interrupted.'));
  }

  fail(error: unknown): void {
    this.failure ??= { error };
    this.wake();
  }

  /** Rejects on Ctrl+C, and when the runner is lost for good. */
  async next(): Promise<TaskView> {
    if (!this.changed) {
      const cancel = this.context.host.clock.after(longestQuietMs, () => this.wake());
      await once(this.events, 'wake').finally(cancel);
    }
    await new Promise<void>((resolve) => this.context.host.clock.after(burstMs, resolve));
    if (this.failure) throw this.failure.error;
    this.changed = false;
    return this.context.project.task(this.id);
  }

  /** Calls back with the task as it is now, and after each change. */
  meanwhile(look: (task: TaskView) => unknown): () => void {
    let active = true;
    const read = (): void =>
      void this.context.project.task(this.id).then(
        (task) => active && look(task),
        () => {},
      );
    this.events.on('wake', read);
    read();
    return () => {
      active = false;
      this.events.off('wake', read);
    };
  }

  close(): void {
    for (const cancel of this.cancels) cancel();
  }
}
