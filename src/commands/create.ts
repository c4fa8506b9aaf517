import * as vscode from 'vscode';
import { findIssue } from '../engine/api/drafts';
import { Refusal } from '../engine/api/errors';
import { newId } from '../engine/api/project';
import { fence, listed } from '../engine/api/text';
import { askFor, invoke, unlinked } from '../providers/messages';
import { folderFor, openIssue } from './create-from';
import { type Commands, onTask, type Services } from './registry';
import { chooseWorktree } from './results';

export function createCommands({ workspace, pages }: Services): Commands {
  const currentFolder = (): string => folderFor(workspace).key;

  return {
    createTask: () => pages.form.open({ id: newId(), folder: currentFolder() }),
    async quickTask() {
      const { project } = folderFor(workspace);
      const { checks } = await project.checkChoices();
      const ticked = checks.flatMap(({ command, ticked }) => (ticked ? [command] : []));
      const box = {
        title: 'Quick Task',
        placeHolder: 'What should the task do?',
        prompt: unlinked(
          `It starts at once, with this folder's defaults.${ticked.length > 0 ? ` Its checks are: ${listed(ticked, 4)}.` : ''}`,
        ),
      };
      let task: string | undefined;
      await askFor(box, async (goal) => {
        const isIssue = /^\S+$/.test(goal.trim()) && findIssue(goal);
        if (isIssue) await openIssue({ workspace, pages }, goal);
        else task = await project.act({ kind: 'create-task', draft: { goal } });
      });
      if (!task) return;
      await invoke('clearFilter');
      await invoke('startTask', { task });
    },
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
