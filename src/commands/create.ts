import * as vscode from 'vscode';
import { Refusal } from '../engine/api/errors';
import { newId } from '../engine/api/project';
import { fence } from '../engine/api/text';
import { folderFor } from './create-from';
import { type Commands, onTask, type Services } from './registry';
import { chooseWorktree } from './results';

export function createCommands({ workspace, pages }: Services): Commands {
  const currentFolder = (): string => folderFor(workspace).key;

  return {
    createTask: () => pages.form.open({ id: newId(), folder: currentFolder() }),
    createTaskFromSelection() {
      const editor = vscode.window.activeTextEditor;
      if (!editor || editor.selection.isEmpty)
        throw new Refusal('not-allowed', 'Select some text first.');
      const { document, selection } = editor;
      const place = `${vscode.workspace.asRelativePath(document.uri, false)}:${selection.start.line + 1}`;
      pages.form.open({
        id: newId(),
        folder: currentFolder(),
        notes: `From ${place}:\n${fence(document.getText(selection))}`,
      });
    },

    createFollowUp: onTask(workspace, 'follow-up', async (id, target) => {
      const { followUpNotes: notes, worktrees, quotes, attachments } = await workspace.task(id);
      const waiting = worktrees.filter(({ applicable }) => applicable);
      const worktree = (await chooseWorktree(waiting, target))?.id;
      if (waiting.length === 0 || worktree)
        pages.form.open({
          id: newId(),
          folder: workspace.folderOf(id).key,
          followsUp: id,
          worktree,
          notes,
          quotes,
          attachments: attachments.map(({ file }) => file),
        });
    }),

    editTask: onTask(workspace, 'edit', async (id) => {
      await workspace.taskAllowing(id, 'edit');
      pages.form.open({ id, editing: 'task' });
    }),
  };
}
