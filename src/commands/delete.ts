import { sumBy } from 'lodash-es';
import * as vscode from 'vscode';
import { Refusal } from '../engine/api/errors';
import {
  cleanupText,
  conversationsKept,
  count,
  deletionText,
  paragraphs,
} from '../engine/api/text';
import type { CleanupItem } from '../engine/api/views';
import { confirm, inform, offer } from '../providers/messages';
import { named, titlesOf } from './pickers';
import { type Commands, onTask, onTasks, type Services, withProgress } from './registry';

export function deleteCommands({ workspace }: Services): Commands {
  return {
    deleteTask: onTasks(workspace, 'delete', async (ids) => {
      const tasks = await Promise.all(ids.map((id) => workspace.taskAllowing(id, 'delete')));
      const workers = sumBy(tasks, 'uncleanedWorkers');
      const detail = paragraphs(
        titlesOf(tasks),
        deletionText(tasks),
        workers > 0 && conversationsKept,
      );
      const choices = [{ title: 'Delete', withConversations: false }];
      if (workers)
        choices.push({
          title: `Delete with ${count(workers, 'Worker Conversation')}`,
          withConversations: true,
        });
      const choice = await vscode.window.showWarningMessage(
        `Delete ${named(tasks)}?`,
        { modal: true, detail },
        ...choices,
      );
      if (!choice) return;
      const { withConversations } = choice;
      await showCleanup(ids, (task) => workspace.act({ kind: 'delete', task, withConversations }));
    }),

    cleanUp: onTask(workspace, 'clean-up', async (id) => {
      const task = await workspace.task(id);
      const workers = task.uncleanedWorkers;
      if (workers === 0)
        throw new Refusal('not-allowed', 'This task has no worker conversations left to remove.');
      const question = `Remove ${count(workers, 'worker conversation')} of “${task.title}”?`;
      if (
        task.cleanups.length === 0 &&
        !(await confirm(question, `The task and its report stay. ${conversationsKept}`, 'Remove'))
      )
        return;
      await showCleanup([id], () => workspace.act({ kind: 'clean-up', task: id }));
    }),
  };
}

async function showCleanup(
  ids: string[],
  work: (task: string) => Promise<CleanupItem[]>,
): Promise<void> {
  const byTask = await withProgress(() => Promise.all(ids.map(work)));
  const items = byTask.flat();
  const task = ids[byTask.findIndex((each) => each.some(({ outcome }) => outcome === 'pending'))];
  if (items.length === 0) return;
  const message = cleanupText(items);
  if (task) void offer(message, 'Retry', 'cleanUp', { task });
  else inform(message);
}
