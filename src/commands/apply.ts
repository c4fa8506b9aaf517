import * as vscode from 'vscode';
import { failureOf } from '../engine/api/errors';
import { applyCaveats, conflictLine, paragraphs } from '../engine/api/text';
import type { ApplyPreview, TaskView, WorktreeView } from '../engine/api/views';
import { confirm, invoke, offer, withNotification } from '../providers/messages';
import { type Commands, onTask, type Services, withProgress } from './registry';
import { chooseWorktree, onceSaved, subject } from './results';

export function applyCommands({ workspace, pages }: Services): Commands {
  const onWaiting = (
    action: 'apply' | 'update' | 'discard',
    run: (task: TaskView, worktree: WorktreeView) => Promise<void>,
  ): Commands[string] =>
    onTask(workspace, action, async (id, target) => {
      const task = await workspace.taskAllowing(id, action);
      const offered = task.worktrees.filter((each) =>
        action === 'discard' ? each.unapplied : each.applicable,
      );
      const worktree = await chooseWorktree(offered, target);
      if (worktree) await run(task, worktree);
    });

  function previewOnceSaved(
    { id }: TaskView,
    worktree: WorktreeView,
  ): Promise<ApplyPreview | undefined> {
    const folder = workspace.folderOf(id);
    return onceSaved(
      folder,
      () => withProgress(() => folder.project.previewApply(id, worktree.id)),
      ({ paths, conflicts }) => [...paths, ...conflicts.map(({ path }) => path)],
    );
  }

  async function apply(task: TaskView, worktree: WorktreeView): Promise<void> {
    const preview = await previewOnceSaved(task, worktree);
    if (!preview) return;
    if (preview.conflicts.length > 0) return offerWaysOut(task, worktree, preview);
    const canRecheck = preview.folderMoved && preview.paths.length > 0 && preview.canUpdate;
    const [recheck, plainly] = ['Recheck and Apply', canRecheck ? 'Apply Unchecked' : 'Apply'];
    const choice = await vscode.window.showWarningMessage(
      `Apply the changes of ${subject(task, worktree)}?`,
      { modal: true, detail: paragraphs(...applyCaveats(preview, worktree)) },
      ...(canRecheck ? [recheck, plainly] : [plainly]),
    );
    if (choice === plainly)
      await workspace.act({ kind: 'apply', task: task.id, worktree: worktree.id });
    else if (!choice || !(await recheckAndApply(task, worktree))) return;
    const others = task.worktrees.filter(({ id, unapplied }) => unapplied && id !== worktree.id);
    for (const { id, name } of others) {
      const target = { task: task.id, worktree: id };
      void offer(`${worktree.name} applied.`, `Discard ${name}…`, 'discardChanges', target);
    }
  }

  /** Returns whether the work is now in the folder. */
  async function recheckAndApply(
    { id: task, title }: TaskView,
    worktree: WorktreeView,
  ): Promise<boolean> {
    const outcome = await withNotification(
      `Rechecking “${title}”…`,
      () => workspace.act({ kind: 'recheck-and-apply', task, worktree: worktree.id }),
      () => workspace.act({ kind: 'cancel-recheck', task }),
    ).catch((error: unknown) => {
      if (failureOf(error).reason !== 'unsaved') throw error;
      const text = `“${title}” was not applied, because you are editing a file that it changes.`;
      void offer(text, 'Apply…', 'applyChanges', { task, worktree: worktree.id });
      return { kind: 'cancelled' } as const;
    });
    const message =
      outcome.kind === 'needs-review'
        ? `“${title}” was not applied, because the update did not end in a clean merge and passing checks. Look at its new result first.`
        : outcome.kind === 'applied' &&
          outcome.files === 0 &&
          `Your folder has all the changes of “${title}” already.`;
    if (message) void offer(message, 'Open Overview', 'openOverview', { task });
    return outcome.kind === 'applied';
  }

  async function offerWaysOut(
    task: TaskView,
    worktree: WorktreeView,
    { conflicts, canUpdate }: ApplyPreview,
  ): Promise<void> {
    pages.overview.open({ task: task.id });
    const lines = conflicts.slice(0, 10).map(conflictLine);
    const detail = paragraphs(
      lines.join('\n'),
      conflicts.length > lines.length && 'The overview lists the others.',
      'Nothing was applied.',
    );
    const choice = await vscode.window.showWarningMessage(
      `Your folder conflicts with ${subject(task, worktree)}`,
      { modal: true, detail },
      ...(canUpdate ? [{ title: 'Let the Task Resolve It', command: 'updateTask' }] : []),
      { title: 'Resolve by Hand', command: 'resolveByHand' },
    );
    if (choice) await invoke(choice.command, { task: task.id, worktree: worktree.id });
  }

  return {
    applyChanges: onWaiting('apply', apply),

    updateTask: onWaiting('update', async (task, worktree) => {
      if (await previewOnceSaved(task, worktree))
        await withProgress(() =>
          workspace.act({ kind: 'update', task: task.id, worktree: worktree.id }),
        );
    }),

    resolveByHand: onWaiting('apply', async (task, worktree) => {
      if (!(await previewOnceSaved(task, worktree))) return;
      await withProgress(() =>
        workspace.act({ kind: 'merge-by-hand', task: task.id, worktree: worktree.id }),
      );
      pages.overview.open({ task: task.id });
      const [first] = (await workspace.task(task.id)).merging ?? [];
      if (first) await invoke('openConflict', { task: task.id, file: first.path });
    }),

    discardChanges: onWaiting('discard', async (task, worktree) => {
      const kept = task.isCommitted
        ? `The branch ${task.branch?.name} and your folder stay as they are.`
        : 'Your folder stays as it is.';
      const detail = `The task's worktree is permanently removed. ${kept}`;
      if (await confirm(`Discard the changes of ${subject(task, worktree)}?`, detail, 'Discard'))
        await workspace.act({ kind: 'discard', task: task.id, worktree: worktree.id });
    }),
  };
}
