import { minute } from '../../base/clock';
import { limits } from '../../base/limits';
import type { Cancel } from '../../base/signal';
import type { Ports } from '../../model/ports';
import type { TaskStore } from '../../tasks/loop/store';
import { claimDueTime, claimMove, mayRetry, retryDelay } from '../rules/triggers';
import {
  hasNoTimeLeft,
  isTriggered,
  nextTimes,
  pendingRun,
  type Run,
  type Schedule,
} from '../state/schedule';
import { BranchWatcher } from './branch-watcher';
import { RunFiler } from './run-filer';
import { RunLauncher, type RunParts, type Stores } from './run-launcher';
import type { ScheduleStore } from './store';

/** Keeps the time for all schedules, and claims what is due. */
export class Scheduler {
  readonly launcher: RunLauncher;
  private readonly filer: RunFiler;
  readonly watcher: BranchWatcher;
  private readonly schedules: ScheduleStore;
  private readonly tasks: TaskStore;
  private readonly subscriptions: Cancel[];
  private cancelTimer?: Cancel;
  private begun = false;
  private due = false;
  private closed = false;

  constructor(
    private readonly ports: Ports,
    private readonly stores: Stores,
    parts: RunParts,
  ) {
    const { schedules, tasks } = stores;
    this.schedules = schedules;
    this.tasks = tasks;
    this.launcher = new RunLauncher(ports, stores, parts);
    this.filer = new RunFiler(ports, stores, this.launcher);
    this.watcher = new BranchWatcher(ports, stores);
    this.subscriptions = [
      this.launcher.settled.on(() => this.runSoon()),
      schedules.changed.on(() => this.runSoon()),
      stores.usage.holdChanged.on(() => this.runSoon()),
      tasks.changed.on(
        ({ id, summaryChanged }) => summaryChanged && tasks.summary(id)?.schedule && this.runSoon(),
      ),
    ];
  }

  /** Whether the scheduler has work under way that no task shows. */
  get isBusy(): boolean {
    return this.launcher.isBusy;
  }

  /** No schedule fires until this call, so that recovery can run first. */
  begin(): void {
    this.begun = true;
    this.runSoon();
  }

  close(): void {
    this.closed = true;
    this.cancelTimer?.();
    this.launcher.close();
    for (const unsubscribe of this.subscriptions) unsubscribe();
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
    const attempt = (work: () => number[]): void => {
      try {
        waits.push(...work());
      } catch (error) {
        this.ports.report(error);
        waits.push(minute);
      }
    };
    this.stores.usage.review();
    attempt(() => this.watcher.look(clock.now()));
    for (const { id, phase, openRuns } of this.schedules.summaries())
      if (phase === 'active' || openRuns > 0) attempt(() => this.advance(id, clock.now()));
    this.cancelTimer?.();
    // A timer stands still while the machine sleeps and knows nothing of clock changes, so the
    // wall clock is read again every minute.
    if (waits.length) this.cancelTimer = clock.after(Math.min(minute, ...waits), () => this.run());
  }

  /** Returns how long until the schedule needs attention again. */
  private advance(id: string, now: number): number[] {
    const current = (): Schedule => this.schedules.get(id);
    this.filer.fileEnded(id);
    this.pauseIfDue(current());
    this.claim(current(), now);
    this.filer.trim(current());
    this.pauseIfDue(current());

    const schedule = current();
    const { failure } = schedule;
    const run = this.waitingRun(schedule);
    const isLaunching = this.launcher.isLaunching(pendingRun(schedule));
    if (failure && !run && !isLaunching) this.schedules.emit(id, { type: 'run-started' });
    if (schedule.phase !== 'active') return [];
    const waits = [minute, ...nextTimes(schedule, 1).flatMap((at) => (at > now ? at - now : []))];
    if (!run || isLaunching || this.stores.usage.isAtLimit) return waits;
    if (failure && !mayRetry(failure, now))
      return [...waits, failure.at + retryDelay(failure) - now];
    if (this.hasFreeWorker())
      this.launcher.launch(id, run).catch((error: unknown) => this.ports.report(error));
    return waits;
  }

  private pauseIfDue(schedule: Schedule): void {
    const { id, phase, failedInARow } = schedule;
    const isFailing = failedInARow >= limits.failedRuns;
    if (phase !== 'active' || !(isFailing || (hasNoTimeLeft(schedule) && !pendingRun(schedule))))
      return;
    const by = isFailing ? 'failures' : 'last-run';
    this.schedules.emit(id, { type: 'phase-changed', phase: 'paused', by });
  }

  private claim(schedule: Schedule, now: number): void {
    if (schedule.phase !== 'active') return;
    const { isAtLimit } = this.stores.usage;
    const waiting = isAtLimit ? undefined : this.waitingRun(schedule);
    const task = this.tasks.find(pendingRun(schedule)?.task ?? '');
    const facts = { now, waiting, task, isAtLimit, newId: () => this.ports.newId() };
    const tip = this.watcher.restingTipOf(schedule);
    const events = tip ? claimMove(schedule, tip, facts) : claimDueTime(schedule, facts);
    if (events.length && waiting && task) this.tasks.remove(task.id);
    this.schedules.emit(schedule.id, ...events);
  }

  /** The triggered run that is claimed and has not started. Running its checks counts as started. */
  private waitingRun(schedule: Schedule): Run | undefined {
    const { launcher } = this;
    const run = pendingRun(schedule);
    return run && isTriggered(run) && launcher.isUnstarted(run) && !launcher.isChecking(run)
      ? run
      : undefined;
  }

  private hasFreeWorker(): boolean {
    const busy = this.schedules.summaries().filter(({ pending = '' }) => {
      const state = this.tasks.summary(pending)?.state;
      return (
        this.launcher.isLaunching({ task: pending }) || state === 'working' || state === 'checking'
      );
    });
    return busy.length < this.ports.settings.mostWorkers();
  }
}
