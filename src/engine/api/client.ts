// How a client finds a folder's store, loads the code that talks to its runner, and keeps its listing.

import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import os from 'node:os';
import path from 'node:path';
import type { ProjectChange } from './project';
import type { ClientOptions, Installation, Machine, RunnerClient } from './runner';
import type { Activity, Listing, ProjectStatus, ScheduleRow, TaskRow } from './views';

export { type Clock, minute, second } from '../base/clock';
export {
  settingDefaults,
  type SettingKey,
  settingKeys,
  type SettingValues,
} from '../model/settings';
export type * from './runner';

/** In a folder's store. The first is there while a runner is, or after one was killed. */
export const runnerFile = 'runner.json';
export const logFile = 'runner.log';

export function homeOf(env: NodeJS.ProcessEnv): string {
  const data = env.XDG_DATA_HOME || path.join(env.HOME || os.homedir(), '.local', 'share');
  return path.resolve(env.TASKWRIGHT_HOME || path.join(data, 'taskwright'));
}

/** `directory` is a real path. */
export function storeFolder(home: string, directory: string): string {
  const key = createHash('sha256').update(directory).digest('hex').slice(0, 16);
  return path.join(home, 'projects', key);
}

/** Changes whenever a store's journals do, and is empty if it has none. */
export function stampOf(root: string): string {
  const journals = ['tasks', 'schedules']
    .map((name) => path.join(root, name))
    .filter((folder) => fs.existsSync(folder))
    .flatMap((folder) => fs.readdirSync(folder).map((name) => path.join(folder, name)))
    .filter((file) => /\w{12}\.journal$/.test(file))
    .map((file) => `${file} ${fs.statSync(file, { throwIfNoEntry: false })?.size}`);
  return journals.length ? createHash('sha256').update(journals.join()).digest('hex') : '';
}

/** Opening starts nothing. It throws if the folder is not there. */
export function openRunner(options: ClientOptions): RunnerClient {
  return loadBundle<{ open: typeof openRunner }>(options.dist, 'client').open(options);
}

export function openMachine(installation: Installation): Machine {
  return loadBundle<{ open: typeof openMachine }>(installation.dist, 'machine').open(installation);
}

/** A bundle of its own costs nothing until it is needed, and needs no import of what is in it. */
export function loadBundle<Exports>(dist: string, name: string): Exports {
  const file = path.join(dist, `${name}.js`);
  return createRequire(file)(file) as Exports;
}

/** What most rows say. A thousand are kept in `workspaceState`, so this is left out there. */
const usual = { warning: false, acceptedWithBlockers: false, unapplied: false, openAsks: 0 };

export function packed(listing: Listing): unknown {
  const isUsual = ([name, value]: [string, unknown]): boolean =>
    name in usual && usual[name as 'warning'] === value;
  const tasks = listing.tasks.map((row) =>
    Object.fromEntries(Object.entries(row).filter((field) => !isUsual(field))),
  );
  return { ...listing, tasks };
}

export function unpacked(stored: unknown): Listing {
  const listing = stored as Listing;
  return { ...listing, tasks: listing.tasks.map((row) => ({ ...usual, ...row })) };
}

/** A project's listing, kept up to date from its changes so that a view can draw it without waiting. */
export class ListingCopy {
  status: ProjectStatus = {
    directory: '',
    openCode: { kind: 'stopped' },
    unreadable: [],
  };
  tasks = new Map<string, TaskRow>();
  schedules = new Map<string, ScheduleRow>();
  /** By task. */
  readonly live = new Map<string, Activity[]>();

  follow(change: ProjectChange): void {
    switch (change.kind) {
      case 'listing':
        this.status = change.listing.status;
        this.live.clear();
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
      case 'live':
        keep(this.live, {
          id: change.task,
          row: change.activities.length ? change.activities : undefined,
        });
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
