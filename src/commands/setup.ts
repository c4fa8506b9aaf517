import * as vscode from 'vscode';
import { Refusal } from '../engine/api/errors';
import {
  count,
  byteSize as size,
  paragraphs,
  spareStorageText,
  storageText,
} from '../engine/api/text';
import type { Folder } from '../providers/folder';
import { confirm, inform, remediesFor, withNotification } from '../providers/messages';
import type { Target } from '../providers/rows';
import { openCodePathOf } from '../providers/settings';
import { runInTerminal } from '../providers/terminals';
import { tickOpenCode } from '../providers/walkthrough';
import { chooseOpenCode } from './opencode-path';
import { type Commands, onFolder, type Services } from './registry';

export function setupCommands({ workspace }: Services): Commands {
  async function restart({ project }: Folder): Promise<void> {
    if (!(await project.act({ kind: 'refresh-opencode' })))
      throw new Refusal(
        'not-allowed',
        'OpenCode is in use. Pause the running tasks and close its terminals first.',
      );
    await project.openCode('catalog');
  }

  /** A server that is at work cannot be restarted, and says nothing about the path that is set now. */
  async function check({ project, uri }: Folder): Promise<void> {
    try {
      const { models } = await withNotification('Starting OpenCode…', async () => {
        const isFresh = await project.act({ kind: 'refresh-opencode' });
        if (!isFresh) await workspace.machine.findOpenCode(openCodePathOf(uri));
        return project.openCode('catalog');
      });
      tickOpenCode(true);
      inform(`OpenCode works, and has ${count(models.length, 'model')}.`);
    } catch (error) {
      tickOpenCode(false);
      throw error;
    }
  }

  return {
    showLog: () => workspace.log.show(),
    installOpenCode: () => vscode.env.openExternal(vscode.Uri.parse('https://opencode.ai/docs/')),
    setOpenCodePath: onFolder(workspace, (folder) => chooseOpenCode(workspace, folder)),
    getStarted: () =>
      vscode.commands.executeCommand(
        'workbench.action.openWalkthrough',
        'taskwright.taskwright#start',
      ),
    checkOpenCode: onFolder(workspace, check),
    restartOpenCode: onFolder(workspace, restart),
    cleanUpStorage: onFolder(workspace, async ({ name, project }) => {
      const usage = await withNotification('Measuring storage…', () => project.storage());
      const used = storageText(name, usage);
      const spare = usage.unneeded + usage.spareWorktrees;
      if (spare === 0) return inform(`There is nothing to clean up. ${used}`);
      const question = `Remove ${size(spare)} that no task needs?`;
      if (!(await confirm(question, paragraphs(spareStorageText(usage), used), 'Clean Up'))) return;
      await project.act({ kind: 'clean-up-storage' });
      inform(`Taskwright freed ${size(spare)}.`);
    }),

    signIn: onFolder(workspace, async (folder) => {
      if (!vscode.workspace.isTrusted)
        throw new Refusal(
          'not-allowed',
          'Trust this workspace first: OpenCode loads plugins from it.',
        );
      const { project } = folder;
      await runInTerminal('OpenCode Sign In', project, await project.act({ kind: 'sign-in' }));
      await restart(folder);
    }),

    async explainProblem({
      code = '',
      title = '',
      detail,
      folder,
    }: Target & { code?: string; title?: string; detail?: string }) {
      const remedy = await vscode.window.showInformationMessage(
        title,
        { modal: true, detail },
        ...remediesFor(code),
      );
      if (remedy) await vscode.commands.executeCommand(remedy.command, { folder });
    },
  };
}
