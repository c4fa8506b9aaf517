import * as vscode from 'vscode';
import { Refusal } from '../engine/api/errors';
import type { TaskView } from '../engine/api/views';
import { showError } from '../providers/messages';
import type { Target } from '../providers/rows';
import { runInTerminal } from '../providers/terminals';
import { pickTaskOrSchedule } from './pickers';
import { type Commands, onTask, type Services } from './registry';

export function browseCommands({ workspace, pages, tree }: Services): Commands {
  /** A step is chosen in the tree, which keeps the keyboard so that the next one can be. */
  function openOverview(task: string, step?: string): void {
    tree.follow(task);
    pages.overview.open({ task, step }, step !== undefined);
  }

  return {
    async goToTask(target) {
      const { task, schedule } = target.task ? target : await pickTaskOrSchedule(workspace);
      if (task) openOverview(task);
      else if (schedule) pages.form.open({ id: schedule, editing: 'schedule' });
    },
    openOverview: onTask(workspace, 'view', (task, { step }) => openOverview(task, step)),
    openReport: onTask(workspace, 'read', async (task, { run }) => {
      pages.document.open({ task, run });
      await vscode.commands.executeCommand('setContext', 'taskwright.reportOpened', true);
    }),

    openConversation: onTask(workspace, 'read', async (task, target) => {
      pages.transcript.open({
        task,
        conversation: conversationFor(await workspace.task(task), target),
      });
    }),
    openInTerminal: onTask(workspace, 'read', async (task, target) => {
      const conversation = conversationFor(await workspace.task(task), target);
      const { project } = workspace.folderOf(task);
      const terminal = await project.act({ kind: 'open-terminal', task, conversation });
      runInTerminal('OpenCode', project, terminal).catch(showError);
    }),

    async filterTasks() {
      const text = await vscode.window.showInputBox({
        placeHolder: 'Words from a title, a goal or a state, such as “cart ready”',
        value: tree.filter,
      });
      if (text !== undefined) tree.filter = text;
    },
    showMoreTasks: () => tree.showMore(),
    clearFilter: () => (tree.filter = ''),
  };
}

function conversationFor(task: TaskView, { conversation, step }: Target): string {
  const ref =
    conversation ??
    (step === undefined
      ? task.coordinator
      : task.steps.find(({ key }) => key === step)?.conversation);
  if (ref !== undefined && task.conversations.includes(ref)) return ref;
  throw new Refusal('not-found', 'That conversation has not begun yet.');
}
