import * as vscode from 'vscode';
import { Dossier } from '../engine/evidence/dossier';
import { Refusal } from '../engine/refusal';
import { addressOf, coordinatorOf, findStep } from '../engine/tasks/queries';
import type { Conversation, Task } from '../engine/tasks/task';
import { showChanges } from '../providers/changes';
import type { Target } from '../providers/rows';
import { runInTerminal } from '../providers/terminals';
import { type Commands, onTask, type Services } from './registry';

export function browseCommands({ workspace, pages, tree }: Services): Commands {
  return {
    goToTask: onTask(workspace, 'view', (task) => pages.overview.open({ task })),
    // A step is chosen in the tree, which keeps the keyboard so that the next one can be.
    openOverview: onTask(workspace, 'view', (task, { step }) =>
      pages.overview.open({ task, step }, step !== undefined),
    ),
    openReport: onTask(workspace, 'read', (task) => pages.document.open({ task })),

    openConversation: onTask(workspace, 'read', (task, target) => {
      pages.document.open({
        task,
        conversation: conversationFor(workspace.task(task), target).ref,
      });
    }),

    openInTerminal: onTask(workspace, 'read', async (id, target) => {
      const address = addressOf(conversationFor(workspace.task(id), target));
      if (!address) return;
      const { local } = workspace.folderOf(id);
      const program = await local.openCode.terminalFor(address);
      void runInTerminal('OpenCode', address.directory, program).finally(local.holdServer());
    }),

    reviewChanges: onTask(workspace, 'read', async (id) => {
      const task = workspace.task(id);
      const { changes } = new Dossier(task);
      if (changes.length === 0) throw new Refusal(`“${task.title}” has changed no files.`);
      await showChanges(workspace.folderOf(id), `Changes: ${task.title}`, changes);
    }),

    async filterTasks() {
      const text = await vscode.window.showInputBox({
        placeHolder: 'Words from a title or a state, such as “cart ready”',
        value: tree.filter,
      });
      if (text !== undefined) tree.filter = text;
    },
    clearFilter: () => (tree.filter = ''),
  };
}

function conversationFor(task: Task, { conversation, step }: Target): Conversation {
  const ref =
    conversation ??
    (step === undefined ? coordinatorOf(task)?.ref : findStep(task, step)?.conversation);
  const found = task.conversations.find((each) => each.ref === ref);
  if (found?.id === undefined) throw new Refusal('That conversation has not begun yet.');
  return found;
}
