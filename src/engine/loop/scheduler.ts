import { minute, sleep } from '../base/clock';
import { messageOf } from '../base/errors';
import type { Cancel } from '../base/signal';
import type { Ports } from '../model/ports';
import { isOver } from '../model/queries';
import { pendingRun, type Run, runsOf, type Schedule, unhandled } from '../model/schedule';
import { digest, roomFor, runContext } from '../prompts/run';
import { obstacleTo } from '../rules/allowed';
import { claimDueDay, expiredEntries, mayRetry, retryDelay } from '../rules/triggers';
import type { ScheduleStore, TaskStore } from './store';

export interface Stores {
  schedules: ScheduleStore;
  tasks: TaskStore;
  actions: {
    start(task: string, options: { byTimer: boolean; wanted: () => boolean }): Promise<void>;
  };
}

/** Turns due days into runs, and ended runs into history. */
export class Scheduler {
  private readonly schedules: ScheduleStore;
  private readonly tasks: TaskStore;
  private readonly actions: Stores['actions'];
  /** By task: the runs that are being made and started. */
  private readonly launching = new Map<string, AbortController>();
  private readonly subscriptions: Cancel[];
  private cancelTimer?: Cancel;
  private begun = false;
  private due = false;
  private closed = false;

  constructor(
    private readonly ports: Ports,
    { schedules, tasks, actions }: Stores,
  ) {
    this.schedules = schedules;
    this.tasks = tasks;
    this.actions = actions;
    this.subscriptions = [
      schedules.changed.on(() => this.runSoon()),
      tasks.changed.on(
        ({ id, summaryChanged }) => summaryChanged && tasks.summary(id)?.schedule && this.runSoon(),
      ),
    ];
  }

  get isLaunching(): boolean {
    return this.launching.size > 0;
  }

  /** Nothing fires until this is called, so that recovery can look first. */
  begin(): void {
    this.begun = true;
    this.runSoon();
  }

  close(): void {
    this.closed = true;
    this.cancelTimer?.();
    for (const unsubscribe of this.subscriptions) unsubscribe();
  }

  /** Makes the pending run's task if there is none yet, and starts it. */
  async launch(id: string, run: Run): Promise<void> {
    const abort = new AbortController();
    const wanted = (): boolean =>
      !this.closed && !abort.signal.aborted && this.schedules.summary(id)?.pending === run.task;
    this.launching.set(run.task, abort);
    try {
      if (!this.tasks.summary(run.task)) await this.makeTask(this.schedules.get(id), run, wanted);
      if (wanted()) await this.actions.start(run.task, { byTimer: run.day !== undefined, wanted });
    } catch (error) {
      if (!wanted()) return;
      if (run.day === undefined) throw error;
      await this.recordFailure(id, error);
    } finally {
      this.launching.delete(run.task);
      this.runSoon();
    }
  }

  /** Keeps a run that is still waiting for OpenCode from starting. */
  cancelLaunch(id: string): void {
    this.launching.get(this.schedules.summary(id)?.pending ?? '')?.abort();
  }

  private runSoon(): void {
    if (this.due || !this.begun) return;
    this.due = true;
    queueMicrotask(() => {
      this.due = false;
      if (!this.closed) this.run();
    });
  }

  private run(): void {
    const { clock } = this.ports;
    const waits: number[] = [];
    for (const { id, phase, pending } of this.schedules.summaries()) {
      if (phase !== 'active' && !pending) continue;
      try {
        waits.push(...this.tend(id, clock.now()));
      } catch (error) {
        this.ports.report(error);
        waits.push(minute);
      }
    }
    this.cancelTimer?.();
    // A timer stands still while the machine sleeps and knows nothing of clock changes, so the
    // wall clock is read again every minute.
    if (waits.length) this.cancelTimer = clock.after(Math.min(minute, ...waits), () => this.run());
  }

  /** Returns how long until it needs attention again. */
  private tend(id: string, now: number): number[] {
    this.recordResult(this.schedules.get(id));
    this.claim(this.schedules.get(id), now);
    const schedule = this.schedules.get(id);
    const { failure } = schedule;
    const run = this.waitingRun(schedule);
    if (failure && !run) this.schedules.emit(id, { type: 'run-started' });
    if (schedule.phase !== 'active') return [];
    const waits = [unhandled(schedule).next().value.at - now];
    if (!run || this.launching.has(run.task)) return waits;
    if (failure && !mayRetry(failure, now))
      return [...waits, failure.at + retryDelay(failure) - now];
    if (this.hasRoom()) this.launch(id, run).catch((error: unknown) => this.ports.report(error));
    return waits;
  }

  private claim(schedule: Schedule, now: number): void {
    const waiting = this.waitingRun(schedule);
    const events = claimDueDay(schedule, { now, waiting, newId: () => this.ports.newId() });
    if (events.length && waiting) this.discard(waiting.task);
    this.schedules.emit(schedule.id, ...events);
  }

  /** The daily run that is claimed and has not started. */
  private waitingRun(schedule: Schedule): Run | undefined {
    const run = pendingRun(schedule);
    return run?.day !== undefined && this.isUnstarted(run) ? run : undefined;
  }

  private isUnstarted({ task }: Run): boolean {
    const state = this.tasks.summary(task)?.state ?? 'prepared';
    return state === 'prepared' && !this.tasks.unreadable.has(task);
  }

  private discard(task: string): void {
    if (this.tasks.summary(task)) this.tasks.remove(task);
  }

  private hasRoom(): boolean {
    const busy = this.schedules.summaries().filter(({ pending = '' }) => {
      const state = this.tasks.summary(pending)?.state;
      return this.launching.has(pending) || state === 'working' || state === 'checking';
    });
    return busy.length < this.ports.settings.mostWorkers();
  }

  private async recordFailure(id: string, error: unknown): Promise<void> {
    const { clock } = this.ports;
    const attempts = (this.schedules.get(id).failure?.attempts ?? 0) + 1;
    try {
      this.schedules.emit(id, {
        type: 'start-failed',
        failure: { message: messageOf(error), attempts, at: clock.now() },
      });
    } catch (cause) {
      // With no failure on record, nothing else would keep the next try from coming at once.
      this.ports.report(cause);
      await sleep(clock, minute);
    }
  }

  private recordResult(schedule: Schedule): void {
    const { id } = schedule;
    const run = pendingRun(schedule);
    if (!run || this.launching.has(run.task)) return;
    if (this.isUnstarted(run)) {
      if (run.day !== undefined) return;
      // A manual run that did not start is not tried again: it was the user's own control.
      this.discard(run.task);
    }
    const task = this.tasks.find(run.task);
    if (task && !isOver(task)) return;
    const result =
      task?.phase.kind !== 'ready' ? 'stopped' : task.phase.accepted.length ? 'accepted' : 'ready';
    const cursors = result !== 'stopped' && task?.origin?.kind === 'run' ? task.origin.cursors : {};
    this.schedules.emit(id, { type: 'run-ended', result, cursors });
    this.trim(this.schedules.get(id));
  }

  private trim(schedule: Schedule): void {
    const positions = expiredEntries(schedule, (id) => {
      const task = this.tasks.find(id);
      return task !== undefined && obstacleTo(task, 'delete') !== undefined;
    });
    if (positions.length === 0) return;
    for (const entry of positions.map((position) => schedule.history[position])) {
      if (entry?.kind === 'run') this.discard(entry.task);
    }
    this.schedules.emit(schedule.id, { type: 'history-trimmed', positions });
  }

  private async makeTask(schedule: Schedule, run: Run, wanted: () => boolean): Promise<void> {
    const { runtime, clock } = this.ports;
    const sources = [];
    for (const source of schedule.sources)
      sources.push({ ...source, entries: await runtime.followed(source.id) });
    if (!wanted()) return;
    const followed = digest(sources, schedule.cursors, roomFor(schedule));
    const previous = runsOf(schedule)
      .flatMap(({ task, at, result }) =>
        result === 'ready' || result === 'accepted' ? { task, at } : [],
      )
      .at(-1);
    const summary = previous && this.tasks.find(previous.task)?.closing?.summary;
    const text = runContext(schedule, run, {
      now: clock.now(),
      previous: previous && summary ? { at: previous.at, summary } : undefined,
      followed: followed.text,
    });
    const { id, title, goal, notes, setup } = schedule;
    const origin = { kind: 'run', schedule: id, day: run.day, ...followed, text } as const;
    this.tasks.create({ id: run.task, title, goal, notes, setup, origin });
  }
}
