import { sumBy } from 'lodash-es';
import * as vscode from 'vscode';
import { Refusal } from '../engine/api/errors';
import { count, paragraphs } from '../engine/api/text';
import type { CleanupItem } from '../engine/api/views';
import { confirm, inform, offer } from '../providers/messages';
import { named, titlesOf } from './pickers';
import { type Commands, onTask, onTasks, type Services, withProgress } from './registry';

const whatIsKept =
  "The coordinator's conversation stays, and so does any that was reused, was moved, has conversations of its own or cannot be proven to be this task's.";

export function deleteCommands({ workspace }: Services): Commands {
  return {
    deleteTask: onTasks(workspace, 'delete', async (ids) => {
      const tasks = await Promise.all(ids.map((id) => workspace.taskAllowing(id, 'delete')));
      const workers = sumBy(tasks, 'uncleanedWorkers');
      const steps = count(
        sumBy(tasks, (task) => task.steps.length),
        'step',
      );
      const what =
        tasks.length > 1
          ? `Their goals, ${steps}, recorded commands and reports`
          : `Its goal, ${steps}, recorded commands and report`;
      const detail = paragraphs(
        titlesOf(tasks),
        `${what} are removed. Changes to your files stay. ${workers ? whatIsKept : ''}`,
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
        !(await confirm(question, `The task and its report stay. ${whatIsKept}`, 'Remove'))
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
  const counted = (outcome: CleanupItem['outcome']): number =>
    items.filter((item) => item.outcome === outcome).length;
  const message = `Worker conversations: ${counted('removed')} removed, ${counted('kept')} kept, ${counted('pending')} pending.`;
  if (task) void offer(message, 'Retry', 'cleanUp', { task });
  else inform(message);
}
