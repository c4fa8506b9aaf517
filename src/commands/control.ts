import * as vscode from 'vscode';
import { messageOf } from '../engine/base/errors';
import type { TaskActions } from '../engine/loop/task-actions';
import { unconfirmedOperation } from '../engine/model/queries';
import { requireAllowed } from '../engine/rules/allowed';
import { confirm } from '../providers/messages';
import { type Commands, onTask, type Services } from './registry';

export function controlCommands({ workspace }: Services): Commands {
  const control = (
    ability: string,
    run: (actions: TaskActions, id: string) => Promise<unknown>,
  ): Commands[string] =>
    onTask(workspace, ability, async (id) => {
      const actions = await workspace.actionsFor(id);
      await vscode.window.withProgress({ location: { viewId: 'taskwright.tasks' } }, () =>
        run(actions, id),
      );
    });

  /** Asks again with the same text when it is refused, so that nothing typed is lost. */
  async function sendMessage(id: string, value = '', refusal?: string): Promise<void> {
    const { title } = workspace.task(id);
    const text = await vscode.window.showInputBox({
      title: refusal ?? `Message to the coordinator of “${title}”`,
      placeHolder: 'Steer it in your own words',
      value,
      ignoreFocusOut: true,
    });
    if (!text?.trim()) return;
    const actions = await workspace.actionsFor(id);
    try {
      await actions.sendMessage(id, text);
    } catch (error) {
      return sendMessage(id, text, messageOf(error));
    }
    vscode.window.setStatusBarMessage(
      '$(comment) Your message is on its way to the coordinator.',
      5000,
    );
  }

  return {
    startTask: control('start', (actions, id) => actions.start(id)),
    pauseTask: control('pause', (actions, id) => actions.pause(id)),
    resumeTask: control('resume', (actions, id) => actions.resume(id)),
    retryStop: control('retry-halt', (actions, id) => actions.retryHalt(id)),
    requestUpdate: control('message', (actions, id) => actions.requestUpdate(id)),
    refreshAndResend: control('resend', (actions, id) => actions.refreshAndResend(id)),
    sendMessage: onTask(workspace, 'message', (id) => sendMessage(id)),

    stopTask: onTask(workspace, 'stop', async (id) => {
      const task = workspace.task(id);
      requireAllowed(task, 'stop');
      const detail =
        'Its conversations and commands are interrupted and its unfinished steps retired. Changes to your files stay. A stopped task cannot be resumed.';
      if (await confirm(`Stop “${task.title}”?`, detail, 'Stop'))
        await (await workspace.actionsFor(id)).stop(id);
    }),

    checkStatus: control('resend', async (actions, id) => {
      await actions.checkStatus(id);
      const left = unconfirmedOperation(workspace.task(id));
      void vscode.window.showInformationMessage(
        left
          ? `OpenCode shows no sign of the ${left.name}. Nothing was sent; Refresh and Resend sends it again.`
          : 'Nothing is unconfirmed any more.',
      );
    }),
  };
}
