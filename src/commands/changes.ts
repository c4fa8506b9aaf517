import * as vscode from 'vscode';
import { Refusal, refuseWith } from '../engine/api/errors';
import { applyCaveats, count, listed, paragraphs } from '../engine/api/text';
import type { TaskView, WorktreeView } from '../engine/api/views';
import { showChanges } from '../providers/changes';
import { confirm, withoutIcons } from '../providers/messages';
import type { Target } from '../providers/rows';
import { type Commands, onTask, type Services } from './registry';

export function changeCommands({ workspace }: Services): Commands {
  const onUnapplied = (
    run: (task: TaskView, worktree: WorktreeView) => Promise<void>,
  ): Commands[string] =>
    onTask(workspace, 'apply', async (id, target) => {
      const task = await workspace.task(id);
      refuseWith(task.refusals.apply);
      const worktree = await choose(
        task.worktrees.filter(({ unapplied }) => unapplied),
        target,
      );
      if (worktree) await run(task, worktree);
    });

  const takeBack = (kind: 'undo' | 'redo', verb: string, afterwards: string): Commands[string] =>
    onTask(workspace, kind, async (id) => {
      const { title, refusals } = await workspace.task(id);
      refuseWith(refusals[kind]);
      const folder = workspace.folderOf(id);
      const { changes, left } = await folder.project.previewUndo(id);
      await showChanges(folder, `${verb}: ${title}`, changes);
      const files = listed(
        changes.map(({ path }) => path),
        10,
      );
      const detail = `${count(changes.length, 'file')} will change as shown: ${files}. Your own edits stay. ${afterwards}`;
      const warning =
        left.length > 0 && `These stay as they are, since no copy was kept: ${listed(left)}.`;
      if (await confirm(`${verb} “${title}”?`, paragraphs(detail, warning), verb))
        await workspace.act({ kind, task: id });
    });

  return {
    undoTask: takeBack('undo', 'Undo', 'Redo Task brings its work back.'),
    redoTask: takeBack('redo', 'Redo', 'You can undo it again.'),

    reviewChanges: onTask(workspace, 'review', async (id, target) => {
      const task = await workspace.task(id);
      const folder = workspace.folderOf(id);
      const worktree = await choose(task.worktrees, target);
      if (task.worktrees.length && !worktree) return;
      const changes = await folder.project.changes(id, worktree?.id);
      if (changes.length === 0)
        throw new Refusal('not-allowed', `${subject(task, worktree)} has changed no files.`);
      await showChanges(folder, `Changes: ${worktree?.step ? worktree.name : task.title}`, changes);
    }),

    applyChanges: onUnapplied(async (task, worktree) => {
      const { project } = workspace.folderOf(task.id);
      const detail = applyCaveats(await project.previewApply(task.id, worktree.id), worktree);
      const question = `Apply the changes of ${subject(task, worktree)}?`;
      if (await confirm(question, paragraphs(...detail), 'Apply'))
        await project.act({ kind: 'apply', task: task.id, worktree: worktree.id });
    }),

    discardChanges: onUnapplied(async (task, worktree) => {
      const question = `Discard the changes of ${subject(task, worktree)}?`;
      if (
        await confirm(
          question,
          'Its worktree is removed for good. Your folder stays as it is.',
          'Discard',
        )
      )
        await workspace.act({ kind: 'discard', task: task.id, worktree: worktree.id });
    }),
  };
}

function subject(task: TaskView, worktree: WorktreeView | undefined): string {
  return worktree?.step ? `${worktree.name} in “${task.title}”` : `“${task.title}”`;
}

async function choose(offered: WorktreeView[], target: Target): Promise<WorktreeView | undefined> {
  if (target.worktree) return offered.find(({ id }) => id === target.worktree);
  if (offered.length < 2) return offered[0];
  const items = offered.map((worktree) => ({
    worktree,
    label: withoutIcons(worktree.name),
    description: worktree.status,
  }));
  return (await vscode.window.showQuickPick(items, { placeHolder: 'Whose changes?' }))?.worktree;
}
