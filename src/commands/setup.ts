import * as vscode from 'vscode';
import { Refusal } from '../engine/base/errors';
import { count } from '../engine/base/prose';
import { causes, type Remedy } from '../providers/messages';
import type { Target } from '../providers/rows';
import { runInTerminal } from '../providers/terminals';
import type { Folder } from '../providers/workspace';
import { type Commands, onFolder, type Services } from './registry';

const remedies: Record<string, { remedies: Remedy[] } | undefined> = {
  ...causes,
  'read-only': { remedies: [{ label: 'Take Over', command: 'taskwright.takeOver' }] },
};

export function setupCommands({ workspace }: Services): Commands {
  async function restart({ local }: Folder): Promise<void> {
    await local.opened;
    if (!(await local.openCode.refresh()))
      throw new Refusal(
        'not-allowed',
        'OpenCode is in use. Pause the running tasks and close its terminals first.',
      );
    await local.openCode.catalog();
  }

  return {
    showLog: () => workspace.log.show(),
    installOpenCode: () => vscode.env.openExternal(vscode.Uri.parse('https://opencode.ai/docs/')),
    setOpenCodePath: () =>
      vscode.commands.executeCommand('workbench.action.openSettings', 'taskwright.opencode.path'),
    getStarted: () =>
      vscode.commands.executeCommand(
        'workbench.action.openWalkthrough',
        'taskwright.taskwright#start',
      ),
    checkOpenCode: onFolder(workspace, async ({ local }) => {
      await local.opened;
      const { models } = await vscode.window.withProgress(
        { location: vscode.ProgressLocation.Notification, title: 'Starting OpenCode…' },
        () => local.openCode.refresh().then(() => local.openCode.catalog()),
      );
      await vscode.commands.executeCommand('setContext', 'taskwright.openCodeWorks', true);
      void vscode.window.showInformationMessage(
        `OpenCode works, and has ${count(models.length, 'model')}.`,
      );
    }),
    restartOpenCode: onFolder(workspace, restart),
    takeOver: onFolder(workspace, ({ local }) => local.takeOver()),

    signIn: onFolder(workspace, async (folder) => {
      if (!vscode.workspace.isTrusted)
        throw new Refusal(
          'not-allowed',
          'Trust this workspace first: OpenCode loads plugins from it.',
        );
      await runInTerminal(
        'OpenCode Sign In',
        folder.uri.fsPath,
        await folder.local.openCode.terminalForLogin(),
      );
      await restart(folder);
    }),

    async explainProblem({
      code = '',
      title = '',
      detail,
      folder,
    }: Target & { code?: string; title?: string; detail?: string }) {
      const offered = remedies[code]?.remedies ?? [];
      const chosen = await vscode.window.showInformationMessage(
        title,
        { modal: true, detail },
        ...offered.map(({ label }) => label),
      );
      const remedy = offered.find(({ label }) => label === chosen);
      if (remedy) await vscode.commands.executeCommand(remedy.command, { folder });
    },
  };
}
