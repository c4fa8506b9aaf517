import * as vscode from 'vscode';
import { messageOf, refuseWith } from '../engine/api/errors';
import type { TaskControl } from '../engine/api/project';
import type { Ability } from '../engine/api/views';
import { confirm } from '../providers/messages';
import { type Commands, onTask, type Services, withProgress } from './registry';

export function controlCommands({ workspace }: Services): Commands {
  const control = (ability: Ability, kind: TaskControl): Commands[string] =>
    onTask(workspace, ability, (task) => withProgress(() => workspace.act({ kind, task })));

  /** Asks again with the same text when it is refused, so that nothing typed is lost. */
  async function sendMessage(id: string, value = '', refusal?: string): Promise<void> {
    const { title } = await workspace.task(id);
    const text = await vscode.window.showInputBox({
      title: refusal ?? `Message to the coordinator of “${title}”`,
      placeHolder: 'Steer it in your own words',
      value,
      ignoreFocusOut: true,
    });
    if (!text?.trim()) return;
    try {
      await workspace.act({ kind: 'message', task: id, text });
    } catch (error) {
      return sendMessage(id, text, messageOf(error));
    }
    vscode.window.setStatusBarMessage(
      '$(comment) Your message is on its way to the coordinator.',
      5000,
    );
  }

  return {
    startTask: onTask(workspace, 'start', async (task) => {
      const { project } = workspace.folderOf(task);
      const { warning, agents } = await withProgress(() => project.previewStart(task));
      const choices = [
        ...agents.slice(0, 3).map((agent) => ({ title: `Use “${agent}”`, agent })),
        { title: 'Start Anyway', agent: undefined },
      ];
      const detail =
        'That is fine for a question or a review. To change files it needs another agent.';
      const choice = warning
        ? await vscode.window.showWarningMessage(warning, { modal: true, detail }, ...choices)
        : { agent: undefined };
      if (choice)
        await withProgress(() => workspace.act({ kind: 'start', task, agent: choice.agent }));
    }),
    pauseTask: control('pause', 'pause'),
    resumeTask: control('resume', 'resume'),
    skipBaseline: control('skip-baseline', 'skip-baseline'),
    retryStop: control('retry-halt', 'retry-halt'),
    requestUpdate: control('message', 'request-update'),
    refreshAndResend: control('resend', 'resend'),
    sendMessage: onTask(workspace, 'message', (id) => sendMessage(id)),

    stopTask: onTask(workspace, 'stop', async (id) => {
      const task = await workspace.task(id);
      refuseWith(task.refusals.stop);
      const detail =
        'Its conversations and commands are interrupted and its unfinished steps retired. Changes to your files stay. A stopped task cannot be resumed.';
      if (await confirm(`Stop “${task.title}”?`, detail, 'Stop'))
        await workspace.act({ kind: 'stop', task: id });
    }),

    checkStatus: onTask(workspace, 'resend', async (task) => {
      await withProgress(() => workspace.act({ kind: 'check-status', task }));
      const { unconfirmed } = await workspace.task(task);
      void vscode.window.showInformationMessage(
        unconfirmed
          ? `OpenCode shows no sign of the ${unconfirmed}. Nothing was sent; Refresh and Resend sends it again.`
          : 'Nothing is unconfirmed any more.',
      );
    }),
  };
}
