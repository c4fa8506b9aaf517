import * as vscode from 'vscode';
import { messageOf, Refusal } from '../engine/refusal';
import { showError, withoutIcons } from '../providers/messages';
import {
  abilitiesOf,
  dotted,
  byUrgency,
  rankOf,
  lookOf,
  progressOf,
  statusOf,
  type Target,
} from '../providers/rows';
import type { TaskTree } from '../providers/task-tree';
import type { Folder, Workspace } from '../providers/workspace';
import type { Pages } from '../webviews';

export interface Services {
  workspace: Workspace;
  pages: Pages;
  tree: TaskTree;
}

/** By id, without `taskwright.`. From the palette a command gets an empty target. */
export type Commands = Record<string, (target: Target) => unknown>;

export function registerCommands(
  commands: Commands,
  log: vscode.LogOutputChannel,
): vscode.Disposable[] {
  return Object.entries(commands).map(([id, run]) =>
    vscode.commands.registerCommand(`taskwright.${id}`, async (target?: Target | string) => {
      try {
        await run(typeof target === 'string' ? { task: target } : (target ?? {}));
      } catch (error) {
        if (!(error instanceof Refusal)) log.error(`${id}: ${messageOf(error)}`);
        void showError(error);
      }
    }),
  );
}

/** Makes a command that acts on a task. Without one it asks which, among those with the ability. */
export function onTask(
  workspace: Workspace,
  ability: string,
  run: (id: string, target: Target) => unknown,
): Commands[string] {
  return async (target) => {
    const id = target.task ?? (await pickTask(workspace, ability));
    if (id !== undefined) await run(id, target);
  };
}

async function pickTask(workspace: Workspace, ability: string): Promise<string | undefined> {
  const able = workspace
    .summaries()
    .filter((summary) => abilitiesOf(summary, true).includes(ability));
  if (able.length === 0) throw new Refusal('There is no task that this applies to.');
  const items = able.map((summary) => ({
    rank: rankOf(summary),
    createdAt: summary.createdAt,
    id: summary.id,
    label: withoutIcons(summary.title),
    description: dotted(
      statusOf(summary),
      progressOf(summary),
      summary.schedule && `run of ${new Date(summary.createdAt).toLocaleString()}`,
    ),
    iconPath: new vscode.ThemeIcon(lookOf(summary).icon),
  }));
  return (
    await vscode.window.showQuickPick(items.sort(byUrgency), {
      placeHolder: 'Choose a task',
      matchOnDescription: true,
    })
  )?.id;
}

export function onFolder(workspace: Workspace, run: (folder: Folder) => unknown): Commands[string] {
  return async ({ folder }) => {
    const asks = folder === undefined && workspace.folders.length > 1;
    const key = asks ? (await vscode.window.showWorkspaceFolderPick())?.uri.toString() : folder;
    if (!asks || key !== undefined) await run(workspace.folder(key));
  };
}
