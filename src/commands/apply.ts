import * as vscode from 'vscode';
import { refuseWith } from '../engine/api/errors';
import { applyCaveats, conflictText, paragraphs } from '../engine/api/text';
import type { ApplyPreview, TaskView, WorktreeView } from '../engine/api/views';
import { confirm, offer, unlinked } from '../providers/messages';
import { type Commands, onTask, type Services, withProgress } from './registry';
import { chooseWorktree, onceSaved, subject } from './results';

export function applyCommands({ workspace, pages }: Services): Commands {
  const onWaiting = (
    action: 'apply' | 'update' | 'discard',
    run: (task: TaskView, worktree: WorktreeView) => Promise<void>,
  ): Commands[string] =>
    onTask(workspace, action, async (id, target) => {
      const task = await workspace.task(id);
      refuseWith(task.refusals[action]);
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

  async function apply(task: TaskView, worktree: WorktreeView, agreed = false): Promise<void> {
    const preview = await previewOnceSaved(task, worktree);
    if (!preview) return;
    if (preview.conflicts.length > 0) return offerWaysOut(task, worktree, preview);
    const canRecheck = preview.folderMoved && preview.paths.length > 0 && preview.canUpdate;
    if (!agreed || canRecheck) {
      const [recheck, plainly] = ['Recheck and Apply', canRecheck ? 'Apply Unchecked' : 'Apply'];
      const choice = await vscode.window.showWarningMessage(
        `Apply the changes of ${subject(task, worktree)}?`,
        { modal: true, detail: paragraphs(...applyCaveats(preview, worktree)) },
        ...(canRecheck ? [recheck, plainly] : [plainly]),
      );
      if (choice === recheck) return recheckAndApply(task, worktree);
      if (!choice) return;
    }
    await workspace.act({ kind: 'apply', task: task.id, worktree: worktree.id });
    for (const other of task.worktrees.filter(
      ({ id, unapplied }) => unapplied && id !== worktree.id,
    ))
      void offer(
        `${worktree.name} applied.`,
        `Discard ${other.name}…`,
        'taskwright.discardChanges',
        { task: task.id, worktree: other.id },
      );
  }

  /** It is applied only after a clean merge. What a model has changed is for the user to look at first. */
  async function recheckAndApply({ id, title }: TaskView, worktree: WorktreeView): Promise<void> {
    const place = {
      location: vscode.ProgressLocation.Notification,
      title: unlinked(`Rechecking “${title}”…`),
    };
    const task = await vscode.window.withProgress(place, async () => {
      await workspace.act({ kind: 'update', task: id, worktree: worktree.id });
      return workspace.taskOnce(
        id,
        ({ state, atRest, steps }) =>
          atRest || (state === 'working' && steps.some((step) => step.state === 'running')),
      );
    });
    const updated = task.worktrees.find((each) => each.id === worktree.id);
    if (updated?.passedRecheck) return apply(task, updated, true);
    const message =
      task.atRest && !task.can.includes('stop') && !updated?.applicable
        ? `Your folder has all the changes of “${title}” already.`
        : `“${title}” was not applied, since the update takes more than a clean merge. Look at its new result first.`;
    void offer(message, 'Open Overview', 'taskwright.openOverview', { task: id });
  }

  async function offerWaysOut(
    task: TaskView,
    worktree: WorktreeView,
    { conflicts, canUpdate }: ApplyPreview,
  ): Promise<void> {
    pages.overview.open({ task: task.id });
    const lines = conflicts.slice(0, 10).map((each) => `${each.path}: ${conflictText(each)}`);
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
    if (choice)
      await vscode.commands.executeCommand(`taskwright.${choice.command}`, {
        task: task.id,
        worktree: worktree.id,
      });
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
      if (first)
        await vscode.commands.executeCommand('taskwright.openConflict', {
          task: task.id,
          file: first.path,
        });
    }),

    discardChanges: onWaiting('discard', async (task, worktree) => {
      const kept =
        task.branch && !task.branch.isBehind
          ? `The branch ${task.branch.name} and your folder stay as they are.`
          : 'Your folder stays as it is.';
      if (
        await confirm(
          `Discard the changes of ${subject(task, worktree)}?`,
          `Its worktree is removed for good. ${kept}`,
          'Discard',
        )
      )
        await workspace.act({ kind: 'discard', task: task.id, worktree: worktree.id });
    }),
  };
}
