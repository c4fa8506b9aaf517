import * as vscode from 'vscode';
import { Refusal } from '../engine/base/errors';
import { count } from '../engine/base/prose';
import { uncleanedWorkers } from '../engine/model/queries';
import type { CleanupItem } from '../engine/model/task';
import { requireAllowed } from '../engine/rules/allowed';
import { confirm, offer } from '../providers/messages';
import { type Commands, onTask, type Services } from './registry';

const whatIsKept =
  "The coordinator's conversation stays, and so does any that was reused, was moved, has conversations of its own or cannot be proven to be this task's.";

export function deleteCommands({ workspace, pages }: Services): Commands {
  /** A task whose clean-up is pending still exists, and its overview says what is left. */
  function closeTabsIfGone(id: string): void {
    if (workspace.findFolderOf(id)) return;
    for (const panels of [pages.overview, pages.document, pages.answer])
      panels.close(({ task }) => task === id);
  }

  return {
    deleteTask: onTask(workspace, 'delete', async (id) => {
      const task = workspace.task(id);
      requireAllowed(task, 'delete');
      if (task.origin?.kind === 'run')
        throw new Refusal('not-allowed', 'A run is deleted with its schedule.');
      const workers = uncleanedWorkers(task).length;
      const withWorkers = `Delete with ${count(workers, 'Worker Conversation')}`;
      const detail = `Its goal, ${count(task.steps.length, 'step')}, recorded commands and report are removed. Changes to your files stay. ${workers ? whatIsKept : ''}`;
      const choice = await confirm(
        `Delete “${task.title}”?`,
        detail,
        'Delete',
        ...(workers ? [withWorkers] : []),
      );
      if (!choice) return;
      const { cleaner } = await workspace.actionsFor(id);
      await showCleanup(id, () => cleaner.delete(id, choice === withWorkers));
      closeTabsIfGone(id);
    }),

    cleanUp: onTask(workspace, 'clean-up', async (id) => {
      const task = workspace.task(id);
      const workers = uncleanedWorkers(task).length;
      if (workers === 0)
        throw new Refusal('not-allowed', 'This task has no worker conversations left to remove.');
      const { cleaner } = await workspace.actionsFor(id);
      const question = `Remove ${count(workers, 'worker conversation')} of “${task.title}”?`;
      if (
        task.cleanups.length === 0 &&
        !(await confirm(question, `The task and its report stay. ${whatIsKept}`, 'Remove'))
      )
        return;
      await showCleanup(id, () => (task.deleted ? cleaner.delete(id, true) : cleaner.cleanUp(id)));
      closeTabsIfGone(id);
    }),
  };
}

async function showCleanup(task: string, work: () => Promise<CleanupItem[]>): Promise<void> {
  const items = await vscode.window.withProgress(
    { location: { viewId: 'taskwright.tasks' } },
    work,
  );
  if (items.length === 0) return;
  const counted = (outcome: CleanupItem['outcome']): number =>
    items.filter((item) => item.outcome === outcome).length;
  const message = `Worker conversations: ${counted('removed')} removed, ${counted('kept')} kept, ${counted('pending')} pending.`;
  if (counted('pending')) void offer(message, 'Retry', 'taskwright.cleanUp', { task });
  else void vscode.window.showInformationMessage(message);
}
