import { hour, second } from '../base/clock';
import { Refusal } from '../base/errors';
import { limits } from '../base/limits';
import { type Cancel, Signal } from '../base/signal';
import { NewerFormat } from '../model/events';
import type { Ports } from '../model/ports';
import { openRequests } from '../model/queries';
import type { Conversation, Task } from '../model/task';
import { ResultActions } from '../results/effects/actions';
import { LandingActions } from '../results/effects/landing/actions';
import { ScheduleActions } from '../schedules/effects/actions';
import { ScheduleStore } from '../schedules/effects/store';
import { TaskActions } from '../tasks/loop/actions';
import { CheckRun } from '../tasks/loop/check-run';
import { LiveWork } from '../tasks/loop/live';
import { TaskStore } from '../tasks/loop/store';
import { isAtRest, runnerLost } from '../tasks/rules/observations';
import { UsageLedger } from '../usage/effects/ledger';
import { readCheckpoint, writeCheckpoint } from './checkpoint';
import { Engine } from './engine';
import { GoalSearch } from './goal-search';

/** One folder's tasks and schedules, and the engine that runs them. */
export class Project {
  readonly tasks: TaskStore;
  readonly actions: TaskActions;
  readonly results: ResultActions;
  readonly landings: LandingActions;
  readonly schedules: ScheduleStore;
  readonly scheduleActions: ScheduleActions;
  readonly checkRun: CheckRun;
  readonly usage: UsageLedger;
  readonly live: LiveWork;
  readonly goals: GoalSearch;
  /** Fires when everything may have changed. Single tasks are announced by `tasks.changed`. */
  readonly reloaded = new Signal();
  /** Says why nothing can be done, if a later release has written the store. */
  newerFormat?: string;
  private running?: Engine;
  private cancelSave?: Cancel;

  constructor(readonly ports: Ports) {
    this.tasks = new TaskStore(ports);
    this.schedules = new ScheduleStore(ports);
    this.usage = new UsageLedger(ports, this.tasks, (id) => this.schedules.summary(id)?.title);
    // The monthly limit may have been lowered, with no model request since.
    this.schedules.changed.on(() => this.usage.warnIfDue());
    this.live = new LiveWork(ports, this.tasks);
    this.goals = new GoalSearch(ports, [this.tasks, this.schedules]);
    this.actions = new TaskActions(ports, this.tasks, this.usage, () => this.engine);
    this.results = new ResultActions(ports, this.tasks, () => this.engine, this.actions);
    this.landings = new LandingActions(ports, this.tasks, () => this.engine);
    this.checkRun = new CheckRun(ports, () => this.engine);
    this.scheduleActions = new ScheduleActions(ports, this, () => this.engine);
    for (const store of [this.tasks, this.schedules])
      store.changed.on(({ summaryChanged }) => summaryChanged && this.saveSoon());
    this.load(() => {
      const { tasks, schedules } = readCheckpoint(ports.checkpoint);
      this.tasks.load(tasks);
      this.schedules.load(schedules);
    });
  }

  /** Throws unless the engine is running. */
  get engine(): Engine {
    if (this.running) return this.running;
    throw this.newerFormat
      ? new Refusal('newer-format', this.newerFormat)
      : new Refusal('not-allowed', 'The runner is stopping, so nothing was done. Try again.');
  }

  /** A client's calls wait for this, so that none sees an operation that a killed runner left half done. */
  get putRight(): Promise<unknown> | undefined {
    return this.running?.putRight;
  }

  /** Whether closing now would cut something short. */
  get isWorking(): boolean {
    const { running, tasks } = this;
    if (!running) return false;
    const isBusy = running.scheduler.isBusy || running.results.watcher.isLooking;
    return isBusy || !tasks.live().every(isAtRest);
  }

  /** Whether idle sleep would hold a task up. One that waits for the user, or for a quota days away, is not. */
  get needsMachine(): boolean {
    const soon = this.ports.clock.now() + limits.outageHours * hour;
    const isDormant = (task: Task): boolean => {
      const atWork = task.conversations.filter(({ inTurn }) => inTurn);
      const asking = openRequests(task).map(({ conversation }) => conversation);
      const waits = ({ ref, wait }: Conversation): boolean =>
        asking.includes(ref) || (wait?.until ?? 0) > soon;
      return isAtRest(task) || (atWork.length > 0 && atWork.every(waits));
    };
    return !this.tasks.live().every(isDormant);
  }

  get isWaitingForBranch(): boolean {
    return this.running?.scheduler.watcher.isWaitingForRest ?? false;
  }

  get activeSchedules(): number {
    const summaries = this.running ? this.schedules.summaries() : [];
    return summaries.filter(({ phase }) => phase === 'active').length;
  }

  get followedPullRequests(): number {
    const summaries = this.running ? this.tasks.summaries() : [];
    return summaries.filter(({ pullRequest }) => pullRequest?.watch === 'followed').length;
  }

  /** The caller must be the store's only writer. */
  start(): void {
    if (this.newerFormat) return;
    this.running = new Engine(this.ports, this, this.live);
    this.saveSoon();
  }

  /** Stops the engine and then OpenCode, and records the work that this cuts short. */
  async close(stopServer: () => Promise<void>): Promise<void> {
    const { running } = this;
    this.running = undefined;
    const closed = running?.close();
    this.live.close();
    await Promise.all([closed, stopServer()]);
    if (!running) return;
    for (const { id } of this.tasks.live()) this.tasks.commit(id, runnerLost);
    this.save();
    await running.pruner.pruneIfDue();
  }

  /** Picks up the journals that `bring` adds from another store, whose server is gone. */
  async takeIn<T>(bring: () => Promise<T>): Promise<T> {
    try {
      return await (this.running?.pruner.holdDuring(bring) ?? bring());
    } finally {
      const known = new Set(this.tasks.summaries().map(({ id }) => id));
      this.load(() => {
        this.tasks.load();
        this.schedules.load();
        for (const { id } of this.tasks.live())
          if (!known.has(id)) this.tasks.commit(id, runnerLost);
      });
      this.running?.scheduler.begin();
      this.saveSoon();
    }
  }

  async userSaves(file: string, moment: 'before' | 'after'): Promise<void> {
    await this.running?.recorder.userSaves(file, moment);
  }

  private load(read: () => void): void {
    if (this.newerFormat) return;
    try {
      read();
    } catch (error) {
      if (!(error instanceof NewerFormat)) throw error;
      this.newerFormat = error.message;
    }
    this.reloaded.fire();
  }

  private saveSoon(): void {
    if (this.running) this.cancelSave ??= this.ports.clock.after(second, () => this.save());
  }

  private save(): void {
    this.cancelSave?.();
    this.cancelSave = undefined;
    writeCheckpoint(this.ports.checkpoint, {
      tasks: this.tasks.checkpoint(),
      schedules: this.schedules.checkpoint(),
    });
  }
}
