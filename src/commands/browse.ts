import fs from 'node:fs';
import * as vscode from 'vscode';
import { Refusal } from '../engine/base/errors';
import { addressOf, coordinatorOf, findStep } from '../engine/model/queries';
import type { Conversation, Task } from '../engine/model/task';
import type { Target } from '../providers/rows';
import { runInTerminal } from '../providers/terminals';
import { pickTaskOrSchedule } from './pickers';
import { type Commands, onTask, type Services } from './registry';

export function browseCommands({ workspace, pages, tree }: Services): Commands {
  return {
    async goToTask(target) {
      const { task, schedule } = target.task ? target : await pickTaskOrSchedule(workspace);
      if (task) pages.overview.open({ task });
      else if (schedule) pages.form.open({ id: schedule, editing: 'schedule' });
    },
    // A step is chosen in the tree, which keeps the keyboard so that the next one can be.
    openOverview: onTask(workspace, 'view', (task, { step }) =>
      pages.overview.open({ task, step }, step !== undefined),
    ),
    openReport: onTask(workspace, 'read', async (task) => {
      pages.document.open({ task });
      await vscode.commands.executeCommand('setContext', 'taskwright.reportOpened', true);
    }),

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
      const directory = fs.existsSync(address.directory)
        ? address.directory
        : workspace.filesOf(id);
      const program = await local.openCode.terminalFor({ ...address, directory });
      void runInTerminal('OpenCode', directory, program).finally(local.holdServer());
    }),

    async filterTasks() {
      const text = await vscode.window.showInputBox({
        placeHolder: 'Words from a title or a state, such as “cart ready”',
        value: tree.filter,
      });
      if (text !== undefined) tree.filter = text;
    },
    showMoreTasks: () => tree.showMore(),
    clearFilter: () => (tree.filter = ''),
  };
}

function conversationFor(task: Task, { conversation, step }: Target): Conversation {
  const ref =
    conversation ??
    (step === undefined ? coordinatorOf(task)?.ref : findStep(task, step)?.conversation);
  const found = task.conversations.find((each) => each.ref === ref);
  if (found?.id === undefined)
    throw new Refusal('not-found', 'That conversation has not begun yet.');
  return found;
}
