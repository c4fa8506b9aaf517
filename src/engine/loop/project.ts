import type { Depth, OpenCodeStatus, Terminal } from '../api/views';
import { second } from '../base/clock';
import { Refusal, refuseReadOnly } from '../base/errors';
import { type Cancel, Signal } from '../base/signal';
import { NewerFormat } from '../model/events';
import type { Ports } from '../model/ports';
import type { Catalog } from '../model/runtime';
import { CheckRun } from './check-run';
import { readCheckpoint, writeCheckpoint } from './checkpoint';
import { Engine } from './engine';
import { ScheduleActions } from './schedule-actions';
import { ScheduleStore, TaskStore } from './store';
import { TaskActions } from './task-actions';

export type Access = { kind: 'owner' | 'reader' } | { kind: 'newer-format'; message: string };

/** One workspace folder's tasks and schedules: readable in any window, and run by the one that owns them. */
export class Project {
  readonly tasks: TaskStore;
  readonly actions: TaskActions;
  readonly schedules: ScheduleStore;
  readonly scheduleActions: ScheduleActions;
  readonly checkRun: CheckRun;
  /** Fires when everything may have changed. Single tasks are announced by `tasks.changed`. */
  readonly reloaded = new Signal();
  access: Access = { kind: 'reader' };
  private running?: Engine;
  private cancelSave?: Cancel;

  constructor(readonly ports: Ports) {
    this.tasks = new TaskStore(ports);
    this.actions = new TaskActions(ports, this.tasks, () => this.engine);
    this.checkRun = new CheckRun(ports, () => this.engine);
    this.schedules = new ScheduleStore(ports);
    this.scheduleActions = new ScheduleActions(ports, this, () => this.engine);
    for (const store of [this.tasks, this.schedules])
      store.changed.on(({ summaryChanged }) => summaryChanged && this.saveSoon());
    this.load(() => {
      const { tasks, schedules } = readCheckpoint(ports.checkpoint);
      this.tasks.load(tasks);
      this.schedules.load(schedules);
    });
  }

  /** Throws unless this window may act. */
  get engine(): Engine {
    if (this.running) return this.running;
    if (this.access.kind === 'newer-format') throw new Refusal('newer-format', this.access.message);
    return refuseReadOnly();
  }

  /** Starts the engine. The caller holds the project's lock. */
  own(): void {
    this.load(() => {
      this.catchUp();
      this.running = new Engine(this.ports, this);
      this.access = { kind: 'owner' };
      this.saveSoon();
    });
  }

  /** Stops the engine, and leaves whatever OpenCode is doing to the next owner. */
  disown(): void {
    if (!this.running) return;
    this.running.close();
    this.running = undefined;
    this.access = { kind: 'reader' };
    this.save();
    this.reloaded.fire();
  }

  /** Picks up what the owning window has written. */
  refresh(): void {
    if (!this.running) this.load(() => this.catchUp());
  }

  userWrote(file: string): void {
    this.running?.recorder.userWrote(file);
  }

  private catchUp(): void {
    this.tasks.load();
    this.schedules.load();
  }

  private load(read: () => void): void {
    if (this.access.kind === 'newer-format') return;
    try {
      read();
    } catch (error) {
      if (!(error instanceof NewerFormat)) throw error;
      this.access = { kind: 'newer-format', message: error.message };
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

/** What the API needs of the machine, beyond the ports that the loop itself runs on. */
export interface ProjectHost {
  readonly project: Project;
  /** The project's store. */
  readonly root: string;
  /** Resolves once it is known whether this window owns the project. */
  readonly opened: Promise<void>;
  /** Whether another window is known to own it. */
  readonly shared: boolean;
  readonly openCodeStatus: OpenCodeStatus;
  readonly openCodeStatusChanged: Signal;
  /** Creating starts nothing, so a draft is checked against the catalog only if it is at hand. */
  readonly catalogIfRunning: Catalog | undefined;
  takeOver(): Promise<void>;
  readDepth(): Promise<Depth>;
  saveDepth(typed: string): Promise<void>;
  /** It opens in the first of `directories` that is still there. */
  openTerminal(conversation: string, directories: string[]): Promise<Terminal>;
  signInTerminal(): Promise<Terminal>;
  closeTerminal(id: string): void;
  close(): Promise<void>;
}
