import * as vscode from 'vscode';
import { Refusal } from '../engine/base/errors';
import { count, listed } from '../engine/base/prose';
import { evidenceOf } from '../engine/evidence/evidence';
import type { Task, Worktree } from '../engine/model/task';
import { isVerified, unapplied } from '../engine/model/worktrees';
import { worktreeName, worktreeStatus } from '../engine/reports/status';
import { requireAllowed } from '../engine/rules/allowed';
import { showChanges } from '../providers/changes';
import { confirm, withoutIcons } from '../providers/messages';
import type { Target } from '../providers/rows';
import { type Commands, onTask, type Services } from './registry';

export function changeCommands({ workspace }: Services): Commands {
  const onUnapplied = (run: (task: Task, worktree: Worktree) => Promise<void>): Commands[string] =>
    onTask(workspace, 'apply', async (id, target) => {
      const task = workspace.task(id);
      requireAllowed(task, 'apply');
      const worktree = await choose(task, unapplied(task), target);
      if (worktree) await run(task, worktree);
    });

  return {
    reviewChanges: onTask(workspace, 'review', async (id, target) => {
      const task = workspace.task(id);
      const folder = workspace.folderOf(id);
      const offered = task.worktrees.filter(({ made, throwaway }) => made && !throwaway);
      const worktree = await choose(task, offered, target);
      if (offered.length && !worktree) return;
      const { worktrees, snapshots } = folder.local.project.ports;
      // What Apply would bring includes edits that the user has made in the worktree since.
      const base = worktree?.made?.base;
      const now = base && !folder.local.shared && (await worktrees.snapshot(worktree.id, base));
      const changes = now
        ? await snapshots.diff(base, now)
        : evidenceOf(task, worktree?.directory).changes;
      if (changes.length === 0)
        throw new Refusal('not-allowed', `${subject(task, worktree)} has changed no files.`);
      await showChanges(
        folder,
        `Changes: ${worktree?.step ? worktreeName(task, worktree) : task.title}`,
        changes,
      );
    }),

    applyChanges: onUnapplied(async (task, worktree) => {
      const actions = await workspace.actionsFor(task.id);
      const { files, folderMoved, worktreeMoved, ignored } = await actions.previewApply(
        task.id,
        worktree.id,
      );
      const detail = [
        files
          ? `${count(files, 'file')} will change in your folder. Nothing is staged or committed, and the worktree is then removed.`
          : 'No file will change: your folder already has all that can be applied. The worktree is then removed.',
        !isVerified(task, worktree) && 'This work was not verified.',
        files > 0 &&
          folderMoved &&
          'Your folder has moved on since the worktree was made, so its checks did not see the merged files. Run them again afterwards.',
        worktreeMoved && 'The worktree was edited after its checks ran.',
        ignored.length > 0 &&
          `Files that git ignores are not applied. Copy any that you need from ${worktree.directory} first: ${listed(ignored)}.`,
      ];
      const question = `Apply the changes of ${subject(task, worktree)}?`;
      if (await confirm(question, detail.filter(Boolean).join('\n\n'), 'Apply'))
        await actions.apply(task.id, worktree.id);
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
        await (await workspace.actionsFor(task.id)).discard(task.id, worktree.id);
    }),
  };
}

function subject(task: Task, worktree: Worktree | undefined): string {
  return worktree?.step ? `${worktreeName(task, worktree)} in “${task.title}”` : `“${task.title}”`;
}

async function choose(
  task: Task,
  offered: Worktree[],
  target: Target,
): Promise<Worktree | undefined> {
  if (target.worktree) return offered.find(({ id }) => id === target.worktree);
  if (offered.length < 2) return offered[0];
  const items = offered.map((worktree) => ({
    worktree,
    label: withoutIcons(worktreeName(task, worktree)),
    description: worktreeStatus(worktree),
  }));
  return (await vscode.window.showQuickPick(items, { placeHolder: 'Whose changes?' }))?.worktree;
}
