import { minute, sleep } from '../../base/clock';
import { messageOf } from '../../base/errors';
import { type Cancel, Signal } from '../../base/signal';
import { verdictOf } from '../../evidence/runs';
import type { Ports } from '../../model/ports';
import { usersChecks } from '../../model/queries';
import type { Origin, Setup } from '../../model/task';
import { digest, roomFor, runContext } from '../../prompts/run';
import type { SetUp } from '../../results/effects/set-up';
import type { CheckRunner, RanCheck } from '../../tasks/loop/check-runner';
import type { Pruner } from '../../tasks/loop/pruner';
import { configOf } from '../../tasks/loop/repository';
import { startCommitOf } from '../../tasks/loop/starting-point';
import type { TaskStore } from '../../tasks/loop/store';
import type { UsageLedger } from '../../usage/effects/ledger';
import { withConfig } from '../rules/terms';
import { recordPassed } from '../rules/triggers';
import { isTriggered, type Run, runsOf, type Schedule } from '../state/schedule';
import type { ScheduleStore } from './store';

export interface Stores {
  schedules: ScheduleStore;
  tasks: TaskStore;
  actions: {
    start(task: string, options: { byTimer: boolean; wanted: () => boolean }): Promise<void>;
  };
  usage: UsageLedger;
}

export interface RunParts {
  checks: CheckRunner;
  pruner: Pruner;
  results: { setUp: SetUp };
}

interface Launch {
  schedule: string;
  abort: AbortController;
  isChecking: boolean;
}

/** Turns a claimed run into a working task. */
export class RunLauncher {
  /** Fires when a launch has ended, in whatever way. */
  readonly settled = new Signal();
  /** By task. */
  private readonly launches = new Map<string, Launch>();
  private readonly unsubscribe: Cancel;

  constructor(
    private readonly ports: Ports,
    private readonly stores: Stores,
    private readonly parts: RunParts,
  ) {
    this.unsubscribe = stores.schedules.changed.on(() => {
      for (const [task, { schedule, abort }] of this.launches)
        if (stores.schedules.summary(schedule)?.pending !== task) abort.abort();
    });
  }

  get isBusy(): boolean {
    return this.launches.size > 0;
  }

  close(): void {
    this.unsubscribe();
    for (const { abort } of this.launches.values()) abort.abort();
  }

  isLaunching(run: Pick<Run, 'task'> | undefined): boolean {
    return this.launches.has(run?.task ?? '');
  }

  isChecking({ task }: Run): boolean {
    return this.launches.get(task)?.isChecking ?? false;
  }

  isUnstarted({ task }: Run): boolean {
    const { tasks } = this.stores;
    return (tasks.summary(task)?.state ?? 'prepared') === 'prepared' && !tasks.unreadable.has(task);
  }

  /** Makes the pending run's task if there is none yet, and starts it. */
  async launch(id: string, run: Run): Promise<void> {
    const { tasks, actions } = this.stores;
    const launch = { schedule: id, abort: new AbortController(), isChecking: false };
    const wanted = (): boolean => !launch.abort.signal.aborted;
    this.launches.set(run.task, launch);
    try {
      if (!tasks.summary(run.task)) await this.prepare(this.configured(id), run, launch);
      if (wanted()) await actions.start(run.task, { byTimer: isTriggered(run), wanted });
    } catch (error) {
      if (!wanted()) return;
      if (!isTriggered(run)) throw error;
      await this.recordFailure(id, error);
    } finally {
      this.launches.delete(run.task);
      this.settled.fire();
    }
  }

  /** Keeps a run that is still checking, or waiting for OpenCode, from starting. */
  cancel(id: string): void {
    this.launches.get(this.stores.schedules.summary(id)?.pending ?? '')?.abort.abort();
  }

  private configured(id: string): Schedule {
    const { schedules } = this.stores;
    const schedule = schedules.get(id);
    const config = schedule.setup.configUnread && configOf(this.ports);
    if (config) schedules.emit(id, { type: 'config-read', ...withConfig(schedule, config) });
    return schedules.get(id);
  }

  private async prepare(schedule: Schedule, run: Run, launch: Launch): Promise<void> {
    const { schedules, tasks } = this.stores;
    const { signal } = launch.abort;
    const { id, title, goal, notes, options } = schedule;
    const setup = this.setupOf(schedule, run);
    launch.isChecking = options.onlyIfFailing ?? false;
    const checks = launch.isChecking ? await this.checkFirst(setup, signal) : [];
    const failures = checks.filter(({ outcome }) => verdictOf(outcome) !== 'passed');
    if (signal.aborted) return;
    if (launch.isChecking && failures.length === 0)
      return schedules.emit(id, ...recordPassed(schedules.get(id)));
    const origin = await this.originOf(schedule, run, failures);
    launch.isChecking = false;
    if (!signal.aborted) tasks.create({ id: run.task, title, goal, notes, setup, origin });
  }

  private setupOf({ setup, options }: Schedule, { move }: Run): Setup {
    return {
      ...setup,
      ...(options.toBranch && { whenReady: 'branch' }),
      ...(move && { workIn: 'worktree', startFrom: move.to }),
    };
  }

  /** On the files that the run would start from. A run in a worktree leaves the folder alone in this too. */
  private async checkFirst(setup: Setup, signal: AbortSignal): Promise<RanCheck[]> {
    const { worktrees, directory } = this.ports;
    const { checks, pruner, results } = this.parts;
    const runIn = (folder: string): Promise<RanCheck[]> =>
      checks.runAll(
        usersChecks({ setup }).map((command) => ({ command })),
        { directory: folder, sandbox: setup.sandbox },
        signal,
      );
    return pruner.holdDuring(async () => {
      if (setup.workIn !== 'worktree') return runIn(directory);
      const commit = startCommitOf(setup, worktrees);
      const start = commit ? { commit } : { files: await worktrees.snapshotOriginal() };
      return results.setUp.inWorktreeApart({ setup, start, signal }, runIn);
    });
  }

  private async originOf(schedule: Schedule, run: Run, failures: RanCheck[]): Promise<Origin> {
    const { runtime, clock, branches } = this.ports;
    const { day, dueAt, move } = run;
    const sources = [];
    for (const source of schedule.sources)
      sources.push({ ...source, entries: await runtime.followed(source.id) });
    const followed = digest(sources, schedule.cursors, roomFor(schedule));
    const previous = runsOf(schedule).findLast(({ result }) => result && result !== 'stopped');
    const summary = previous && this.stores.tasks.find(previous.task)?.closing?.summary;
    const text = runContext(schedule, run, {
      now: clock.now(),
      previous: previous && summary ? { at: previous.at, summary } : undefined,
      commits: move && (await branches.commitsBetween(move.from, move.to)),
      failures,
      followed: followed.text,
    });
    return {
      kind: 'run',
      schedule: schedule.id,
      day,
      due: dueAt === undefined ? undefined : { at: dueAt, zone: schedule.rule.zone },
      asked: day === undefined ? { at: run.at, zone: schedule.rule.zone } : undefined,
      move,
      failedChecks: failures.length > 0 ? failures.map(({ command }) => command) : undefined,
      ...followed,
      text,
    };
  }

  private async recordFailure(id: string, error: unknown): Promise<void> {
    const { clock } = this.ports;
    const { schedules } = this.stores;
    const attempts = (schedules.get(id).failure?.attempts ?? 0) + 1;
    try {
      schedules.emit(id, {
        type: 'start-failed',
        failure: { message: messageOf(error), attempts, at: clock.now() },
      });
    } catch (cause) {
      // With no failure on record, nothing else would keep the next try from coming at once.
      this.ports.report(cause);
      await sleep(clock, minute);
    }
  }
}
