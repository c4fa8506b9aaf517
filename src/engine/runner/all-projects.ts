// The entry point of the bundle that `openAllProjects` loads.

import path from 'node:path';
import { orderBy } from 'lodash-es';
import { readJson, writeJson } from '../adapters/system';
import type { ProjectFacts } from '../api/all-projects';
import { idsIn, type openAllProjects, storesIn } from '../api/client';
import type { TaskRow } from '../api/views';
import { isWaiting } from '../api/waiting';
import { hour } from '../base/clock';
import { limits } from '../base/limits';
import { totalOf } from '../usage/state/usage';
import { type Kept, preferencesFile } from './protocol';
import { StoredProject } from './stored-project';

const day = 24 * hour;

/** `visit.json`: when the user last looked at what had happened, and from when that look told. */
interface Visit {
  lookedAt: number;
  since: number;
}

export const open: typeof openAllProjects = ({ home }) => {
  /** By store. Each remembers the journals that it has read, for a window that asks again. */
  const known = new Map<string, StoredProject>();

  function projects(): StoredProject[] {
    return storesIn(home).flatMap((root) => {
      const directory = folderOf(root);
      if (!directory) return [];
      const project = known.get(root) ?? new StoredProject(root, directory);
      known.set(root, project);
      return project;
    });
  }

  return {
    async list() {
      const all = await Promise.all(projects().map((project) => project.rows()));
      return mostUrgentFirst(all.filter(({ tasks, problem }) => tasks.length > 0 || problem));
    },

    schedules: () =>
      projects().flatMap((project) =>
        project.schedules().map(({ id, title, phase }) => ({
          id,
          title,
          status: phase,
          directory: project.directory,
        })),
      ),

    find: (kind, start) =>
      storesIn(home).flatMap((root) => {
        const ids = idsIn(root, kind).filter((id) => id.startsWith(start));
        const directory = ids.length > 0 && folderOf(root);
        return directory ? ids.map((id) => ({ id, directory })) : [];
      }),

    noteVisit(now) {
      const file = path.join(home, 'visit.json');
      const last = readJson<Visit>(file) ?? { lookedAt: now - day, since: now - day };
      const left = now - last.lookedAt < hour ? last.since : last.lookedAt;
      const since = Math.max(left, now - limits.awayDays * day);
      writeJson(file, { lookedAt: now, since } satisfies Visit, { fsync: false });
      return since;
    },

    async whileAway(since) {
      const all = await Promise.all(projects().map((project) => project.whileAway(since)));
      const telling = all.filter(
        ({ tasks, stalled, usage, problem }) =>
          tasks.length + stalled.length + usage.requests > 0 || problem,
      );
      const usage = totalOf(all.map((each) => each.usage));
      return { since, projects: mostUrgentFirst(telling), usage };
    },
  };
};

function folderOf(root: string): string | undefined {
  return readJson<Kept>(path.join(root, preferencesFile))?.directory;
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
