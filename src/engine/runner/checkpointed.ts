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
import { isMarkedBehind } from './checkpoint-file';
import { hasRunner } from './store-files';

export function checkpointIn(root: string): ReturnType<typeof readCheckpoint> {
  return readCheckpoint({ get: () => readJson(path.join(root, checkpointFile)) });
}

/** Undefined if the checkpoint may be out of date, or a task was at work when its runner died. */
export async function checkpointedTasks(root: string): Promise<TaskSummary[] | undefined> {
  const isMarked = isMarkedBehind(root);
  const { tasks } = checkpointIn(root);
  const summaries: TaskSummary[] = [];
  let hasGrown = false;
  for (const id of idsIn(root, 'tasks')) {
    const [length, summary] = tasks[id] ?? [];
    if (!summary) return undefined;
    const file = path.join(root, 'tasks', `${id}.journal`);
    hasGrown ||= length !== fs.statSync(file, { throwIfNoEntry: false })?.size;
    summaries.push(summary);
  }
  if (hasGrown && isMarked) return undefined;
  const needsRunner = hasGrown || summaries.some(({ live }) => live);
  return needsRunner && !(await hasRunner(root)) ? undefined : summaries;
}

export function projectRowsOf(directory: string, summaries: TaskSummary[]): ProjectRows {
  const isMissing = !fs.existsSync(directory);
  const rows = summaries.map(taskRowOf);
  // Nothing can be done for a task whose folder has gone, so it must not call for the user for ever.
  const tasks = isMissing ? rows.map((row) => ({ ...row, needsYou: false })) : rows;
  return { directory, isMissing, tasks: tasks.sort(waitingFirst) };
}
