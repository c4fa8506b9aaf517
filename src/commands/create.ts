import * as vscode from 'vscode';
import { newId } from '../engine/adapters/system';
import { Refusal } from '../engine/base/errors';
import { paragraphs } from '../engine/base/prose';
import { fence } from '../engine/reports/markdown';
import { worktreeLines } from '../engine/reports/status';
import { requireAllowed } from '../engine/rules/allowed';
import { type Commands, onTask, type Services } from './registry';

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
        throw new Refusal('invalid', 'Select some text first.');
      const { document, selection } = editor;
      const place = `${vscode.workspace.asRelativePath(document.uri, false)}:${selection.start.line + 1}`;
      pages.form.open({
        id: newId(),
        folder: currentFolder(),
        notes: `From ${place}:\n${fence(document.getText(selection))}`,
      });
    },

    createFollowUp: onTask(workspace, 'follow-up', (id) => {
      const task = workspace.task(id);
      const { title, goal, closing, phase } = task;
      const notes = paragraphs(
        `This follows the task "${title}".`,
        phase.kind === 'ready'
          ? closing?.summary
          : `It was stopped unfinished. Its goal was: ${goal}`,
        ...worktreeLines(task),
        phase.kind === 'ready' && closing?.next && `Its suggested next step: ${closing.next}`,
      );
      pages.form.open({ id: newId(), folder: workspace.folderOf(id).key, followsUp: id, notes });
    }),

    editTask: onTask(workspace, 'edit', (id) => {
      requireAllowed(workspace.task(id), 'edit');
      pages.form.open({ id, editing: 'task' });
    }),
  };
}
