import { createRequire } from 'node:module';
import path from 'node:path';
import type { CheckpointSlot, Log, Settings } from '../model/ports';
import type { Briefs } from './briefs';
import type { ProjectApi, ProjectChange } from './project';
import type { ProjectStatus, ScheduleRow, TaskRow } from './views';

export { minute, second } from '../base/clock';

/** What the engine's bundle exports. */
export interface EngineEntry {
  /** Opening starts nothing. It throws if the folder is not there. */
  openProject(options: ProjectOptions): ProjectApi;
  openBriefs(storage: string): Briefs;
}

export interface ProjectOptions {
  folder: string;
  /** Where the stores of all projects are kept. */
  storage: string;
  /** The folder with the built engine, supervisor and plugin. */
  dist: string;
  env: NodeJS.ProcessEnv;
  settings: Settings & { binarySetting(): string; graceMs(): number };
  checkpoint: CheckpointSlot;
  log: Log;
  /** Tells the user of a failure that no action of theirs is waiting on. */
  report: (error: unknown) => void;
}

/** The engine is a bundle of its own, so a client needs no import of what runs it. */
export function loadEngine(dist: string): EngineEntry {
  const file = path.join(dist, 'engine.js');
  return createRequire(file)(file) as EngineEntry;
}

/** The part of the editor's `workspaceState` that is used. */
interface Memento {
  get(key: string): unknown;
  update(key: string, value: unknown): PromiseLike<void>;
}

export function checkpointIn(state: Memento, folder: string): CheckpointSlot {
  const key = `checkpoint:${folder}`;
  return {
    get: () => state.get(key),
    // This fails while the window closes, and the journals make up for it.
    set: (value) => void state.update(key, value).then(undefined, () => {}),
  };
}

/** A project's listing, kept up to date from its changes so that a view can draw it without waiting. */
export class ListingCopy {
  status: ProjectStatus = {
    directory: '',
    access: { kind: 'opening' },
    openCode: { kind: 'stopped' },
    unreadable: [],
  };
  tasks = new Map<string, TaskRow>();
  schedules = new Map<string, ScheduleRow>();

  follow(change: ProjectChange): void {
    switch (change.kind) {
      case 'listing':
        this.status = change.listing.status;
        this.tasks = new Map(change.listing.tasks.map((row) => [row.id, row]));
        this.schedules = new Map(change.listing.schedules.map((row) => [row.id, row]));
        break;
      case 'status':
        this.status = change.status;
        break;
      case 'task':
        keep(this.tasks, change);
        if (change.schedule) this.schedules.set(change.schedule.id, change.schedule);
        break;
      case 'schedule':
        keep(this.schedules, change);
    }
  }

  isUnreadable(task: string): boolean {
    return this.status.unreadable.some(({ id }) => id === task);
  }
}

function keep<Row>(rows: Map<string, Row>, { id, row }: { id: string; row?: Row }): void {
  if (row) rows.set(id, row);
  else rows.delete(id);
}
