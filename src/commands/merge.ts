// A merge by hand, while it is under way.

import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { Refusal } from '../engine/api/errors';
import { conflictText, mergeCancelledText } from '../engine/api/text';
import type { Conflict, Version } from '../engine/api/views';
import { uriOf } from '../providers/changes';
import type { Folder } from '../providers/folder';
import { confirm, offer } from '../providers/messages';
import { chooseConflict } from './pickers';
import { type Commands, onTask, type Services } from './registry';
import { saveAll, unsavedIn } from './results';

export function mergeCommands({ workspace }: Services): Commands {
  const onMerge = (
    run: (task: string, conflicts: Conflict[], file?: string) => Promise<void>,
  ): Commands[string] =>
    onTask(workspace, 'finish-merge', async (task, { file }) => {
      const { merging = [] } = await workspace.taskAllowing(task, 'finish-merge');
      await run(task, merging, file);
    });

  return {
    openConflict: onMerge(async (task, conflicts, file) => {
      const conflict =
        conflicts.find(({ path }) => path === file) ?? (await chooseConflict(conflicts));
      if (!conflict) return;
      if (conflict.kind === 'lines') return openMergeEditor(workspace.folderOf(task), conflict);
      const choice = await vscode.window.showWarningMessage(
        `Which ${conflict.path} do you want?`,
        {
          modal: true,
          detail: `This file cannot be merged line by line: ${conflictText(conflict)}.`,
        },
        { title: 'Keep Mine', side: 'ours' as const },
        { title: "Take the Task's", side: 'theirs' as const },
      );
      if (choice)
        await workspace.act({ kind: 'take-side', task, path: conflict.path, side: choice.side });
    }),

    finishMerge: onMerge(async (task, conflicts) => {
      const folder = workspace.folderOf(task);
      await save(folder, conflicts);
      // The merge editor shows a conflict without its markers, and objects to closing with one unhandled.
      if (await vscode.window.tabGroups.close(conflicts.flatMap((each) => mergeTabs(folder, each))))
        await workspace.act({ kind: 'finish-merge', task });
    }),

    cancelMerge: onMerge(async (task, conflicts) => {
      const detail =
        'Each file with a conflict goes back to how it was before the merge, and what you have written in it since is dropped. Your edits to other files stay, and the task keeps its work.';
      if (!(await confirm('Cancel the merge?', detail, 'Restore My Files'))) return;
      const folder = workspace.folderOf(task);
      for (const conflict of conflicts.filter((each) => mergeTabs(folder, each).length > 0)) {
        // Or it would ask again before it closes.
        await openMergeEditor(folder, conflict);
        await vscode.commands.executeCommand('merge.acceptAllInput2');
      }
      // Unsaved text would be written over the restored file.
      await save(folder, conflicts);
      await vscode.window.tabGroups.close(conflicts.flatMap((each) => mergeTabs(folder, each)));
      const copies = await workspace.act({ kind: 'cancel-merge', task });
      if (copies.length > 0)
        void offer(mergeCancelledText(copies), 'Open Overview', 'openOverview', { task });
    }),
  };
}

async function save(folder: Folder, conflicts: Conflict[]): Promise<void> {
  const paths = conflicts.map(({ path }) => path);
  if (!(await saveAll(unsavedIn(folder, paths))))
    throw new Refusal('not-allowed', 'The merge stays open, since a file could not be saved.');
}

/** VS Code has no public way to it. This is the command that its git extension uses. */
async function openMergeEditor(
  folder: Folder,
  { path, base, ours, theirs }: Conflict,
): Promise<void> {
  const at = (version: Version): vscode.Uri =>
    uriOf({ folder: folder.key, path, version: version ?? '' });
  const output = vscode.Uri.joinPath(folder.uri, path);
  await untilReloaded(output);
  await vscode.commands.executeCommand('_open.mergeEditor', {
    base: at(base),
    input1: { uri: at(theirs), title: 'The task' },
    input2: { uri: at(ours), title: 'Your folder' },
    output,
  });
}

/** The merge editor takes markers that arrive after it has opened for the user's own resolution. */
async function untilReloaded(uri: vscode.Uri): Promise<void> {
  const { workspace } = vscode;
  const document = workspace.textDocuments.find((each) => String(each.uri) === String(uri));
  if (!document || document.isDirty) return;
  const linesOf = (text: string): string => text.replaceAll('\r\n', '\n');
  const saved = linesOf(await workspace.decode(await workspace.fs.readFile(uri), { uri }));
  // The editor's watcher may be switched off for the file, and then opening it reloads it.
  for (let tries = 0; tries < 50 && !document.isClosed; tries++) {
    if (linesOf(document.getText()) === saved) return;
    await sleep(100);
  }
}

function mergeTabs({ uri }: Folder, { path }: Conflict): vscode.Tab[] {
  const file = vscode.Uri.joinPath(uri, path).toString();
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ input }) => String((input as { result?: vscode.Uri } | undefined)?.result) === file);
}
