// What the commands that take a result further have in common.

import { setTimeout as sleep } from 'node:timers/promises';
import { sortBy } from 'lodash-es';
import * as vscode from 'vscode';
import { Refusal } from '../engine/api/errors';
import { dotted, listed } from '../engine/api/text';
import type { TaskView, WorktreeView } from '../engine/api/views';
import type { Folder } from '../providers/folder';
import { confirm, pickOne, withoutIcons } from '../providers/messages';
import type { Target } from '../providers/rows';

export function subject(task: TaskView, worktree: WorktreeView | undefined): string {
  return worktree?.step ? `${worktree.name} in “${task.title}”` : `“${task.title}”`;
}

/** Nothing, if there is none to choose from or the user cancels. */
export async function chooseWorktree(
  offered: WorktreeView[],
  target: Target,
): Promise<WorktreeView | undefined> {
  if (target.worktree) {
    const named = offered.find(({ id }) => id === target.worktree);
    if (!named)
      throw new Refusal('not-allowed', 'That action is no longer available for this result.');
    return named;
  }
  if (offered.length < 2) return offered[0];
  const winnerFirst = sortBy(offered, ({ standing }) => !standing?.isWinner);
  return pickOne(winnerFirst, 'Whose changes?', ({ name, standing, status }) => [
    name,
    withoutIcons(standing?.verdict ?? ''),
    withoutIcons(dotted(standing?.checks, status)),
  ]);
}

/** The result to go on with. Nothing, if the user cancels. One in their own folder has no worktree. */
export async function chooseResult(
  task: TaskView,
  target: Target,
): Promise<{ worktree?: WorktreeView } | undefined> {
  const offered = task.worktrees.filter(({ hasResult }) => hasResult);
  const worktree = await chooseWorktree(offered, target);
  return worktree || offered.length === 0 ? { worktree } : undefined;
}

export function unsavedIn({ uri }: Folder, paths: string[]): vscode.TextDocument[] {
  const files = new Set(paths.map((path) => vscode.Uri.joinPath(uri, path).toString()));
  return vscode.workspace.textDocuments.filter(
    (each) => each.isDirty && files.has(each.uri.toString()),
  );
}

/** Returns whether every document is now saved. */
export async function saveAll(documents: vscode.TextDocument[]): Promise<boolean> {
  for (const document of documents) {
    if (await document.save()) continue;
    // VS Code turns a save down while auto-save is asking extensions for their last edits to the
    // same file. That auto-save goes on to write the newest text, so this waits for it.
    for (let tries = 0; tries < 100 && document.isDirty; tries++) await sleep(100);
    if (document.isDirty) return false;
  }
  return true;
}

/**
 * Returns a preview once none of the files that it would change has unsaved text, whose next save
 * would erase the change. Nothing, if the user does not want to save.
 */
export async function onceSaved<Preview>(
  folder: Folder,
  preview: () => Promise<Preview>,
  pathsOf: (preview: Preview) => string[],
): Promise<Preview | undefined> {
  const shown = await preview();
  const unsaved = unsavedIn(folder, pathsOf(shown));
  if (unsaved.length === 0) return shown;
  const names = listed(unsaved.map(({ uri }) => vscode.workspace.asRelativePath(uri)));
  const detail = `You have unsaved text in ${names}. Saving it afterwards would erase the change.`;
  if (!(await confirm('Save your files first?', detail, 'Save and Continue'))) return undefined;
  return (await saveAll(unsaved)) ? preview() : undefined;
}
