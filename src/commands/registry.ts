import * as vscode from 'vscode';
import { isRefusal, messageOf } from '../engine/api/errors';
import type { Ability } from '../engine/api/views';
import { showError } from '../providers/messages';
import type { Target } from '../providers/rows';
import type { TaskTree } from '../providers/task-tree';
import type { Folder } from '../providers/folder';
import type { Workspace } from '../providers/workspace';
import type { Pages } from '../webviews';
import { pickTask } from './pickers';

export interface Services {
  workspace: Workspace;
  pages: Pages;
  tree: TaskTree;
}

/** By id, without `taskwright.`. From the palette a command gets an empty target. */
export type Commands = Record<string, (target: Target) => unknown>;

export async function runCommand(
  commands: Commands,
  id: string,
  target: unknown,
  workspace: Workspace,
): Promise<void> {
  try {
    await commands[id]?.(typeof target === 'string' ? { task: target } : (target ?? {}));
  } catch (error) {
    if (!isRefusal(error)) workspace.log.error(`${id}: ${messageOf(error)}`);
    void showError(error);
  }
}

/** Makes a command that acts on a task. Without one it asks which, among those with the ability. */
export function onTask(
  workspace: Workspace,
  ability: Ability,
  run: (id: string, target: Target) => unknown,
): Commands[string] {
  return async (target) => {
    const id = target.task ?? (await pickTask(workspace, ability));
    if (id !== undefined) await run(id, target);
  };
}

export function onFolder(workspace: Workspace, run: (folder: Folder) => unknown): Commands[string] {
  return async ({ folder }) => {
    const asks = folder === undefined && workspace.folders.length > 1;
    const key = asks ? (await vscode.window.showWorkspaceFolderPick())?.uri.toString() : folder;
    if (!asks || key !== undefined) await run(workspace.folder(key));
  };
}

/** Shows the Tasks view as busy meanwhile. */
export async function withProgress<T>(work: () => Promise<T>): Promise<T> {
  return vscode.window.withProgress({ location: { viewId: 'taskwright.tasks' } }, work);
}
