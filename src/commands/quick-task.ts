import * as vscode from 'vscode';
import { findIssue } from '../engine/api/drafts';
import { messageOf } from '../engine/api/errors';
import { listed } from '../engine/api/text';
import type { Folder } from '../providers/folder';
import { invoke, pickOne, unlinked, withoutIcons } from '../providers/messages';
import { folderFor, openIssue } from './create-from';
import type { Commands, Services } from './registry';

export function quickTaskCommands(services: Services): Commands {
  const { workspace } = services;

  /** Asks until the goal is taken, or the user cancels. What they have typed is kept meanwhile. */
  async function ask(folder: Folder, value = '', problem?: string): Promise<void> {
    const hasChoice = workspace.folders.length > 1;
    const prompt = problem ?? (await promptFor(folder));
    const typed = await showBox({ value, prompt, folderName: hasChoice ? folder.name : undefined });
    if (!typed) return;
    if (typed.wantsOtherFolder) {
      const other = await pickOne(workspace.folders, 'Which folder is the task for?', (each) => [
        each.name,
        each.uri.fsPath,
      ]);
      return ask(other ?? folder, typed.goal);
    }
    let task: string;
    try {
      const { goal } = typed;
      if (/^\S+$/.test(goal.trim()) && findIssue(goal))
        return await openIssue(services, goal, folder);
      task = await folder.project.act({ kind: 'create-task', draft: { goal } });
    } catch (error) {
      return ask(folder, typed.goal, messageOf(error));
    }
    await invoke('clearFilter');
    await invoke('startTask', { task });
  }

  return { quickTask: () => ask(folderFor(workspace)) };
}

async function promptFor({ project }: Folder): Promise<string> {
  // A broken config must not keep the user from choosing another folder.
  return project.checkChoices().then(({ checks }) => {
    const ticked = checks.flatMap(({ command, ticked }) => (ticked ? [command] : []));
    return `The task starts at once, with this folder's defaults.${ticked.length > 0 ? ` Its checks are: ${listed(ticked, 4)}.` : ''}`;
  }, messageOf);
}

function showBox(shown: {
  value: string;
  prompt: string;
  folderName?: string;
}): Promise<{ goal: string; wantsOtherFolder?: true } | undefined> {
  const { value, prompt, folderName } = shown;
  const change = { iconPath: new vscode.ThemeIcon('root-folder'), tooltip: 'Change Folder…' };
  const box = Object.assign(vscode.window.createInputBox(), {
    title: folderName === undefined ? 'Quick Task' : withoutIcons(`Quick Task in ${folderName}`),
    placeholder: 'What should the task do?',
    prompt: unlinked(prompt),
    value,
    buttons: folderName === undefined ? [] : [change],
    ignoreFocusOut: true,
  });
  return new Promise<Awaited<ReturnType<typeof showBox>>>((resolve) => {
    box.onDidAccept(() => resolve({ goal: box.value }));
    box.onDidTriggerButton(() => resolve({ goal: box.value, wantsOtherFolder: true }));
    box.onDidHide(() => resolve(undefined));
    box.show();
  }).finally(() => box.dispose());
}
