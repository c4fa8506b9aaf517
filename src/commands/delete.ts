import * as vscode from 'vscode';
import { Refusal, refuseWith } from '../engine/api/errors';
import { count } from '../engine/api/text';
import type { CleanupItem } from '../engine/api/views';
import { confirm, offer } from '../providers/messages';
import { type Commands, onTask, type Services, withProgress } from './registry';

const whatIsKept =
  "The coordinator's conversation stays, and so does any that was reused, was moved, has conversations of its own or cannot be proven to be this task's.";

export function deleteCommands({ workspace, pages }: Services): Commands {
  /** A task whose clean-up is pending still exists, and its overview says what is left. */
  function closeTabsIfGone(id: string): void {
    if (workspace.findFolderOf(id)) return;
    for (const panels of [pages.overview, pages.document, pages.answer, pages.commit, pages.pull])
      panels.close(({ task }) => task === id);
  }

  return {
    deleteTask: onTask(workspace, 'delete', async (id) => {
      const task = await workspace.task(id);
      refuseWith(task.refusals.delete);
      const workers = task.uncleanedWorkers;
      const detail = `Its goal, ${count(task.steps.length, 'step')}, recorded commands and report are removed. Changes to your files stay. ${workers ? whatIsKept : ''}`;
      const choices = [{ title: 'Delete', withConversations: false }];
      if (workers)
        choices.push({
          title: `Delete with ${count(workers, 'Worker Conversation')}`,
          withConversations: true,
        });
      const choice = await vscode.window.showWarningMessage(
        `Delete “${task.title}”?`,
        { modal: true, detail },
        ...choices,
      );
      if (!choice) return;
      const { withConversations } = choice;
      await showCleanup(id, () => workspace.act({ kind: 'delete', task: id, withConversations }));
      closeTabsIfGone(id);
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
      await showCleanup(id, () => workspace.act({ kind: 'clean-up', task: id }));
      closeTabsIfGone(id);
    }),
  };
}

async function showCleanup(task: string, work: () => Promise<CleanupItem[]>): Promise<void> {
  const items = await withProgress(work);
  if (items.length === 0) return;
  const counted = (outcome: CleanupItem['outcome']): number =>
    items.filter((item) => item.outcome === outcome).length;
  const message = `Worker conversations: ${counted('removed')} removed, ${counted('kept')} kept, ${counted('pending')} pending.`;
  if (counted('pending')) void offer(message, 'Retry', 'taskwright.cleanUp', { task });
  else void vscode.window.showInformationMessage(message);
}
