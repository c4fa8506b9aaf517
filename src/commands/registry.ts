import * as vscode from 'vscode';
import { isRefusal, messageOf } from '../engine/api/errors';
import type { Ability } from '../engine/api/views';
import { showError } from '../providers/messages';
import type { Target } from '../providers/rows';
import type { TaskTree } from '../providers/task-tree';
import { snapshotFileOf } from '../providers/changes';
import type { ReviewComments } from '../providers/comments';
import type { Errands } from '../providers/errands';
import type { Folder } from '../providers/folder';
import type { Workspace } from '../providers/workspace';
import type { Pages } from '../webviews';
import { pickTask } from './pickers';

export interface Services {
  workspace: Workspace;
  pages: Pages;
  tree: TaskTree;
  comments: ReviewComments;
  errands: Errands;
}

/** By id, without `taskwright.`. From the palette a command gets an empty target. */
export type Commands = Record<string, (target: Target) => unknown>;

export async function runCommand(
  commands: Commands,
  id: string,
  [given, selection]: unknown[],
  workspace: Workspace,
): Promise<void> {
  try {
    await commands[id]?.(targetOf(given, Array.isArray(selection) ? selection : []));
  } catch (error) {
    if (!isRefusal(error)) workspace.log.error(`${id}: ${messageOf(error)}`);
    void showError(error);
  }
}

/** A tree passes a row and all that are selected. The Explorer and the title of a diff pass files. */
function targetOf(given: unknown, selection: unknown[]): Target {
  if (typeof given === 'string') return { task: given };
  if (!(given instanceof vscode.Uri)) {
    const tasks = (selection as Target[]).flatMap(({ task, step, schedule }) =>
      task && !step && !schedule ? task : [],
    );
    return tasks.length > 1 ? { ...(given as Target), tasks: [...new Set(tasks)] } : (given ?? {});
  }
  const { task, worktree } = snapshotFileOf(given)?.review ?? {};
  const uris = selection.filter((each) => each instanceof vscode.Uri);
  return { task, worktree, uris: uris.length > 0 ? uris : [given] };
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

/** The same for a command that also takes several rows, of which those without the ability are left out. */
export function onTasks(
  workspace: Workspace,
  ability: Ability,
  run: (ids: string[], target: Target) => unknown,
): Commands[string] {
  const able = (ids: string[]): string[] =>
    ids.filter((id) => workspace.findFolderOf(id)?.tasks.get(id)?.can.includes(ability));
  const command = onTask(workspace, ability, (id, target) => {
    const ids = able(target.tasks ?? []);
    return run(ids.length > 0 ? ids : [id], target);
  });
  return (target) => command({ task: target.tasks?.[0], ...target });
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
