import * as vscode from 'vscode';
import { Refusal } from '../engine/api/errors';
import { setUpText } from '../engine/api/text';
import { inform } from '../providers/messages';
import { type Commands, onFolder, type Services } from './registry';

export function repositoryCommands({ workspace }: Services): Commands {
  return {
    setUpRepository: onFolder(workspace, async ({ uri }) => {
      if (!vscode.workspace.isTrusted)
        throw new Refusal('not-allowed', 'Nothing was written. Trust this workspace first.');
      const choice = await vscode.window.showQuickPick(
        [
          {
            label: 'Write the config',
            detail: 'With the checks that this project has.',
            withExamples: false,
          },
          {
            label: 'Write the config and two examples',
            detail: 'A dependency upgrade and a review of a branch, each a playbook with a brief.',
            withExamples: true,
          },
        ],
        { title: 'Set Up This Repository', placeHolder: 'No file is replaced' },
      );
      if (!choice) return;
      const files = workspace.machine.repository(uri.fsPath).setUp(choice);
      await vscode.window.showTextDocument(vscode.Uri.joinPath(uri, files[0]?.file ?? ''));
      inform(setUpText(files));
    }),
  };
}
