// The entry point of the bundle that `openAllProjects` loads.

import path from 'node:path';
import { orderBy } from 'lodash-es';
import { isInsideTask } from '../adapters/process-marks';
import { readJson, writeJson } from '../adapters/system';
import type { ProjectFacts, ProjectRows, WaitingProject } from '../api/all-projects';
import { idsIn, loadBundle, type openAllProjects, storesIn } from '../api/client';
import type { TaskRow } from '../api/views';
import { isWaiting } from '../api/waiting';
import { hour } from '../base/clock';
import { messageOf } from '../base/errors';
import { limits } from '../base/limits';
import { totalOf } from '../usage/state/usage';
import { checkpointedTasks, projectRowsOf } from './checkpointed';
import { type Kept, preferencesFile } from './store-files';
import type * as stored from './stored-project';

const day = 24 * hour;

interface Store {
  root: string;
  directory: string;
}

/** `visit.json`: when the user last looked at what had happened, and from when that look told. */
interface Visit {
  lookedAt: number;
  since: number;
}

export const open: typeof openAllProjects = ({ home, dist }) => {
  /** By store. Each remembers the journals that it has read, for a window that asks again. */
  const readers = new Map<string, stored.StoredProject>();

  function readerOf({ root, directory }: Store): stored.StoredProject {
    const { StoredProject } = loadBundle<typeof stored>(dist, 'stored-project');
    const reader = readers.get(root) ?? new StoredProject(root, directory);
    readers.set(root, reader);
    return reader;
  }

  async function rowsOf(store: Store): Promise<ProjectRows> {
    // The reader meets the same error, and reports it.
    const summaries = await checkpointedTasks(store.root).catch(() => undefined);
    return summaries ? projectRowsOf(store.directory, summaries) : readerOf(store).rows();
  }

  async function waitingIn(store: Store): Promise<WaitingProject> {
    const { tasks, ...facts } = await rowsOf(store);
    const hasSchedules = idsIn(store.root, 'schedules').length > 0;
    const project = { ...facts, tasks: tasks.filter(isWaiting), stalled: [] };
    try {
      return hasSchedules ? { ...project, stalled: readerOf(store).stalled() } : project;
    } catch (error) {
      return { ...project, problem: messageOf(error) };
    }
  }

  return {
    async list() {
      const all = await Promise.all(storesWithFolder(home).map(rowsOf));
      return mostUrgentFirst(all.filter(({ tasks, problem }) => tasks.length > 0 || problem));
    },

    async waiting() {
      const all = await Promise.all(storesWithFolder(home).map(waitingIn));
      return mostUrgentFirst(
        all.filter(
          ({ isMissing, tasks, stalled }) => !isMissing && tasks.length + stalled.length > 0,
        ),
      );
    },

    schedules: () =>
      storesWithFolder(home).flatMap((store) =>
        readerOf(store)
          .schedules()
          .map(({ id, title, phase }) => ({
            id,
            title,
            status: phase,
            directory: store.directory,
          })),
      ),

    find: (kind, start) =>
      (isInsideTask() ? [] : storesWithFolder(home)).flatMap(({ root, directory }) =>
        idsIn(root, kind).flatMap((id) => (id.startsWith(start) ? { id, directory } : [])),
      ),

    noteVisit(now) {
      const file = path.join(home, 'visit.json');
      const last = readJson<Visit>(file) ?? { lookedAt: now - day, since: now - day };
      const left = now - last.lookedAt < hour ? last.since : last.lookedAt;
      const since = Math.max(left, now - limits.awayDays * day);
      writeJson(file, { lookedAt: now, since } satisfies Visit, { fsync: false });
      return since;
    },

    async whileAway(since) {
      const all = await Promise.all(
        storesWithFolder(home).map((store) => readerOf(store).whileAway(since)),
      );
      const telling = all.filter(
        ({ tasks, stalled, usage, problem }) =>
          tasks.length + stalled.length + usage.requests > 0 || problem,
      );
      const usage = totalOf(all.map((each) => each.usage));
      return { projects: mostUrgentFirst(telling), usage };
    },
  };
};

function storesWithFolder(home: string): Store[] {
  return storesIn(home).flatMap((root) => {
    const directory = readJson<Kept>(path.join(root, preferencesFile))?.directory;
    return directory ? { root, directory } : [];
  });
}

function mostUrgentFirst<Project extends ProjectFacts & { tasks: TaskRow[] }>(
  projects: Project[],
): Project[] {
  return orderBy(projects, [
    'isMissing',
    ({ tasks }) => !tasks.some(({ needsYou }) => needsYou),
    ({ tasks }) => !tasks.some(isWaiting),
    'directory',
  ]);
}
