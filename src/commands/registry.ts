import * as vscode from 'vscode';
import { isRefusal, messageOf } from '../engine/api/errors';
import type { Ability } from '../engine/api/views';
import { showError } from '../providers/messages';
import type { Target } from '../providers/rows';
import type { TaskTree } from '../providers/task-tree';
import { snapshotFileOf } from '../providers/changes';
import type { ReviewComments } from '../providers/comments';
import type { Folder } from '../providers/folder';
import type { Workspace } from '../providers/workspace';
import type { Pages } from '../webviews';
import { pickTask } from './pickers';

export interface Services {
  workspace: Workspace;
  pages: Pages;
  tree: TaskTree;
  comments: ReviewComments;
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
    await commands[id]?.(targetOf(target));
  } catch (error) {
    if (!isRefusal(error)) workspace.log.error(`${id}: ${messageOf(error)}`);
    void showError(error);
  }
}

/** A button in the title of a diff passes the file that is shown there. */
function targetOf(given: unknown): Target {
  if (typeof given === 'string') return { task: given };
  if (!(given instanceof vscode.Uri)) return given ?? {};
  const { task, worktree } = snapshotFileOf(given)?.review ?? {};
  return { task, worktree };
}

/** Makes a command that acts on a task. Without one it asks which, among those with the ability. */
export function onTask(
  workspace: Workspace,
  ability: Ability,
  run: (id: string, target: Target) => unknown,
): Commands[string] {
  const underway = new Set<string>();
  return async (target) => {
    const id = target.task ?? (await pickTask(workspace, ability));
    const key = JSON.stringify([id, target.worktree, target.step, target.file]);
    // The second half of a double click.
    if (id === undefined || underway.has(key)) return;
    underway.add(key);
    try {
      await run(id, target);
    } finally {
      underway.delete(key);
    }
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
