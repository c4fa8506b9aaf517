// How a client finds a folder's store, loads the code that talks to its runner, and keeps its listing.

import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import os from 'node:os';
import path from 'node:path';
import type { Failure } from '../base/errors';
import type { AllProjects } from './all-projects';
import type { ProjectChange } from './project';
import type { ClientOptions, Installation, Machine, RunnerClient } from './runner';
import { editorSnaps } from './snap';
import type { Activity, Listing, ProjectStatus, ScheduleRow, TaskRow } from './views';

export { type Clock, hour, minute, second } from '../base/clock';
export {
  settingDefaults,
  type SettingKey,
  settingKeys,
  type SettingValues,
} from '../model/settings';
export type * from './all-projects';
export type * from './runner';
export { snapCorrections, undoSnap } from './snap';
export * from './waiting';

/** Files in a folder's store. `runnerFile` exists while a runner does, or after a kill. */
export const runnerFile = 'runner.json';
export const logFile = 'runner.log';
export const checkpointFile = 'checkpoint.json';

export function homeOf(env: NodeJS.ProcessEnv): string {
  const data = env.XDG_DATA_HOME || path.join(env.HOME || os.homedir(), '.local', 'share');
  return path.resolve(env.TASKWRIGHT_HOME || path.join(data, 'taskwright'));
}

/** A home that an earlier release had in one revision of an editor's snap. */
export interface SnapHome {
  /** The snap's folder, which has a folder for each revision. */
  snap: string;
  revision: string;
  folder: string;
}

/** They are looked for on the disk, since a terminal outside the editor has none of the snap's variables. */
export function snapHomes({ home, env }: Installation): SnapHome[] {
  // A home that the user has chosen was never in a snap.
  if (home !== homeOf({ ...env, TASKWRIGHT_HOME: undefined })) return [];
  const snaps = path.join(env.HOME || os.homedir(), 'snap');
  const foldersIn = (folder: string, names: RegExp): string[] =>
    fs.existsSync(`${folder}/.`) ? namesIn(folder).filter((name) => names.test(name)) : [];
  return foldersIn(snaps, editorSnaps)
    .map((name) => path.join(snaps, name))
    .flatMap((snap) =>
      foldersIn(snap, /^x?\d+$/).map((revision) => {
        const folder = path.join(snap, revision, '.local', 'share', 'taskwright');
        return { snap, revision, folder };
      }),
    )
    .filter(({ folder }) => fs.existsSync(folder) && !isSameFolder(folder, home));
}

/** A user may have joined the two homes with a link. */
function isSameFolder(one: string, other: string): boolean {
  return fs.existsSync(other) && fs.realpathSync(one) === fs.realpathSync(other);
}

/** Brings in what an earlier release stored in an editor's snap. Returns what the user must be told. */
export async function leaveSnap(installation: Installation): Promise<Failure[]> {
  return snapHomes(installation).length > 0 ? openMachine(installation).leaveSnap() : [];
}

/** The real path of the folder that a command acts on. */
export function folderAtTerminal(installation: Installation, folder: string): string {
  const directory = fs.realpathSync.native(folder);
  // Only a path that could be a worktree's is worth loading another bundle for.
  const mayBeWorktree = directory.split(path.sep).includes('worktrees');
  return mayBeWorktree ? openMachine(installation).folderMeant(directory) : directory;
}

/** `directory` is a real path. */
export function storeFolder(home: string, directory: string): string {
  const key = createHash('sha256').update(directory).digest('hex').slice(0, 16);
  return path.join(home, 'projects', key);
}

/** The stores of all folders in which a runner has run. */
export function storesIn(home: string): string[] {
  const folder = path.join(home, 'projects');
  return namesIn(folder)
    .map((name) => path.join(folder, name))
    .filter((root) => fs.existsSync(path.join(root, 'tasks')));
}

export function idsIn(root: string, kind: 'tasks' | 'schedules'): string[] {
  return namesIn(path.join(root, kind)).flatMap(
    (name) => /^(\w{12})\.journal$/.exec(name)?.[1] ?? [],
  );
}

/** Changes whenever a store's journals do, and is empty if it has none. */
export function stampOf(root: string): string {
  const journals = (['tasks', 'schedules'] as const)
    .flatMap((kind) => idsIn(root, kind).map((id) => path.join(root, kind, `${id}.journal`)))
    .map((file) => `${file} ${fs.statSync(file, { throwIfNoEntry: false })?.size}`);
  return journals.length ? createHash('sha256').update(journals.join()).digest('hex') : '';
}

function namesIn(folder: string): string[] {
  return fs.existsSync(folder) ? fs.readdirSync(folder) : [];
}

/** Starts no runner. Throws if the folder does not exist. */
export function openRunner(options: ClientOptions): RunnerClient {
  return loadBundle<{ open: typeof openRunner }>(options.dist, 'client').open(options);
}

export function openMachine(installation: Installation): Machine {
  return loadBundle<{ open: typeof openMachine }>(installation.dist, 'machine').open(installation);
}

export function openAllProjects(installation: Installation): AllProjects {
  type Bundle = { open: typeof openAllProjects };
  return loadBundle<Bundle>(installation.dist, 'all-projects').open(installation);
}

/** Loads a separate bundle, so that its code costs nothing until it is needed. */
export function loadBundle<Exports>(dist: string, name: string): Exports {
  const file = path.join(dist, `${name}.js`);
  return createRequire(file)(file) as Exports;
}

/** The values that most rows have. `workspaceState` holds a thousand rows, so it omits these. */
const usual = {
  needsYou: false,
  warning: false,
  acceptedWithBlockers: false,
  unapplied: false,
  openAsks: 0,
};

export function packListing(listing: Listing): unknown {
  const isUsual = ([name, value]: [string, unknown]): boolean =>
    name in usual && usual[name as 'warning'] === value;
  const tasks = listing.tasks.map((row) =>
    Object.fromEntries(Object.entries(row).filter((field) => !isUsual(field))),
  );
  return { ...listing, tasks };
}

export function unpackListing(stored: unknown): Listing {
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
        setOrDelete(this.tasks, change);
        if (change.schedule) this.schedules.set(change.schedule.id, change.schedule);
        break;
      case 'live':
        setOrDelete(this.live, {
          id: change.task,
          row: change.activities.length ? change.activities : undefined,
        });
        break;
      case 'schedule':
        setOrDelete(this.schedules, change);
    }
  }

  isUnreadable(task: string): boolean {
    return this.status.unreadable.some(({ id }) => id === task);
  }
}

function setOrDelete<Row>(rows: Map<string, Row>, { id, row }: { id: string; row?: Row }): void {
  if (row) rows.set(id, row);
  else rows.delete(id);
}
