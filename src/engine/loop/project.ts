import { second } from '../base/clock';
import { Refusal, refuseReadOnly } from '../base/errors';
import { type Cancel, Signal } from '../base/signal';
import { NewerFormat } from '../model/events';
import type { Ports } from '../model/ports';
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
  /** Fires when everything may have changed. Single tasks are announced by `tasks.changed`. */
  readonly reloaded = new Signal();
  access: Access = { kind: 'reader' };
  private running?: Engine;
  private cancelSave?: Cancel;

  constructor(readonly ports: Ports) {
    this.tasks = new TaskStore(ports);
    this.actions = new TaskActions(ports, this.tasks, () => this.engine);
    this.schedules = new ScheduleStore(ports);
    this.scheduleActions = new ScheduleActions(ports, this, () => this.engine);
    for (const book of [this.tasks, this.schedules])
      book.changed.on(({ summaryChanged }) => summaryChanged && this.saveSoon());
    this.load(() => {
      const { tasks = {}, schedules = {} } = readCheckpoint(ports.checkpoint);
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
