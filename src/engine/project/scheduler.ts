import { type Cancel, minute, sleep } from '../clock';
import { messageOf } from '../refusal';
import { digest, roomFor } from '../schedules/followed';
import { runContext } from '../schedules/prompt';
import { claimDueDay, expiredEntries, mayRetry, retryDelay } from '../schedules/runs';
import { pendingRun, type Run, runsOf, type Schedule, unhandled } from '../schedules/schedule';
import { isOver } from '../tasks/queries';
import { obstacleTo } from '../tasks/state';
import type { Ports } from './ports';
import type { ScheduleBook } from './schedule-book';
import type { TaskActions } from './task-actions';
import type { TaskBook } from './task-book';

export interface Books {
  schedules: ScheduleBook;
  tasks: TaskBook;
  actions: TaskActions;
}

/** Turns due days into runs, and ended runs into history. It runs in the window that owns the project. */
export class Scheduler {
  private readonly schedules: ScheduleBook;
  private readonly tasks: TaskBook;
  private readonly actions: TaskActions;
  /** Schedules whose run is being made and started. */
  private readonly launching = new Set<string>();
  private readonly subscriptions: Cancel[];
  private cancelTimer?: Cancel;
  private begun = false;
  private due = false;
  private closed = false;

  constructor(
    private readonly ports: Ports,
    { schedules, tasks, actions }: Books,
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
    const { phase } = this.schedules.get(id);
    const stillWanted = (): boolean => {
      const schedule = this.schedules.find(id);
      return !this.closed && schedule?.phase === phase && pendingRun(schedule)?.task === run.task;
    };
    this.launching.add(id);
    try {
      if (!this.tasks.summary(run.task))
        await this.makeTask(this.schedules.get(id), run, stillWanted);
      if (stillWanted())
        await this.actions.start(run.task, { byTimer: run.day !== undefined, wanted: stillWanted });
      if (stillWanted() && this.schedules.get(id).failure)
        this.schedules.emit(id, { type: 'run-started' });
    } catch (error) {
      if (run.day === undefined) throw error;
      if (stillWanted()) await this.recordFailure(id, error);
    } finally {
      this.launching.delete(id);
      this.runSoon();
    }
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
    this.schedules.emit(id, ...claimDueDay(this.schedules.get(id), now, () => this.ports.newId()));
    const schedule = this.schedules.get(id);
    if (schedule.phase !== 'active') return [];
    const { failure } = schedule;
    const waits = [unhandled(schedule).next().value.at - now];
    const run = pendingRun(schedule);
    const unstarted =
      run?.day !== undefined && (this.tasks.summary(run.task)?.state ?? 'prepared') === 'prepared';
    if (!unstarted || this.launching.has(id)) return waits;
    if (failure && !mayRetry(failure, now))
      return [...waits, failure.at + retryDelay(failure) - now];
    if (this.hasRoom()) this.launch(id, run).catch((error: unknown) => this.ports.report(error));
    return waits;
  }

  private hasRoom(): boolean {
    const busy = this.schedules.summaries().filter(({ id, pending = '' }) => {
      const state = this.tasks.summary(pending)?.state;
      return this.launching.has(id) || state === 'working' || state === 'checking';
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
    if (!run || this.launching.has(id)) return;
    const task = this.tasks.find(run.task);
    // A manual run that never got its task is not tried again: it was the user's own control.
    if (task ? !isOver(task) : run.day !== undefined && !this.tasks.unreadable.has(run.task))
      return;
    const result =
      task?.phase.kind !== 'ready' ? 'stopped' : task.phase.accepted.length ? 'accepted' : 'ready';
    const cursors = result === 'ready' && task?.origin?.kind === 'run' ? task.origin.cursors : {};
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
      if (entry?.kind === 'run' && this.tasks.summary(entry.task)) this.tasks.remove(entry.task);
    }
    this.schedules.emit(schedule.id, { type: 'history-trimmed', positions });
  }

  private async makeTask(schedule: Schedule, run: Run, stillWanted: () => boolean): Promise<void> {
    const { runtime, directory, clock } = this.ports;
    const sources = [];
    for (const source of schedule.sources)
      sources.push({ ...source, entries: await runtime.followed(source.id) });
    if (!stillWanted()) return;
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
    this.tasks.create({ id: run.task, title, goal, notes, setup, directory, origin });
  }
}
