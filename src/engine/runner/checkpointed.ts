// What can be told of a store from its checkpoint alone, without the code that reads journals.

import fs from 'node:fs';
import path from 'node:path';
import { readJson } from '../adapters/system';
import type { ProjectRows } from '../api/all-projects';
import { checkpointFile, idsIn } from '../api/client';
import { taskRowOf } from '../api/server/views';
import { waitingFirst } from '../api/waiting';
import { readCheckpoint } from '../project/checkpoint';
import type { TaskSummary } from '../tasks/rules/summaries';
import { hasRunner } from './store-files';

export function checkpointIn(root: string): ReturnType<typeof readCheckpoint> {
  return readCheckpoint({ get: () => readJson(path.join(root, checkpointFile)) });
}

/** Undefined if a journal is ahead of the checkpoint, or a task was at work when its runner died. */
export async function checkpointedTasks(root: string): Promise<TaskSummary[] | undefined> {
  const { tasks } = checkpointIn(root);
  const summaries: TaskSummary[] = [];
  for (const id of idsIn(root, 'tasks')) {
    const [length, summary] = tasks[id] ?? [];
    const file = path.join(root, 'tasks', `${id}.journal`);
    if (!summary || length !== fs.statSync(file, { throwIfNoEntry: false })?.size) return undefined;
    summaries.push(summary);
  }
  return summaries.some(({ live }) => live) && !(await hasRunner(root)) ? undefined : summaries;
}

export function projectRowsOf(directory: string, summaries: TaskSummary[]): ProjectRows {
  const tasks = summaries.map(taskRowOf).sort(waitingFirst);
  return { directory, isMissing: !fs.existsSync(directory), tasks };
}
