import * as vscode from 'vscode';
import { Refusal, refuseWith } from '../engine/api/errors';
import { newId } from '../engine/api/project';
import { fence } from '../engine/api/text';
import { type Commands, onTask, type Services } from './registry';
import { chooseWorktree } from './results';

export function createCommands({ workspace, pages }: Services): Commands {
  /** In a multi-root workspace, the form starts on the folder of the file being edited. */
  const currentFolder = (): string => {
    const uri = vscode.window.activeTextEditor?.document.uri;
    return workspace.folder(uri && vscode.workspace.getWorkspaceFolder(uri)?.uri.toString()).key;
  };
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
      const { followUpNotes: notes, worktrees } = await workspace.task(id);
      const waiting = worktrees.filter(({ applicable }) => applicable);
      const worktree = (await chooseWorktree(waiting, target))?.id;
      if (waiting.length === 0 || worktree)
        pages.form.open({
          id: newId(),
          folder: workspace.folderOf(id).key,
          followsUp: id,
          worktree,
          notes,
        });
    }),

    editTask: onTask(workspace, 'edit', async (id) => {
      refuseWith((await workspace.task(id)).refusals.edit);
      pages.form.open({ id, editing: 'task' });
    }),
  };
}
