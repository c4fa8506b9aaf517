import * as vscode from 'vscode';
import { messageOf, Refusal, refuseWith } from '../engine/api/errors';
import { count, oneLine } from '../engine/api/text';
import { showChanges } from '../providers/changes';
import type { Shown } from '../providers/comments';
import { offer } from '../providers/messages';
import { isToReview, type Target } from '../providers/rows';
import { type Commands, onTask, onTasks, type Services, withProgress } from './registry';
import { chooseResult, chooseWorktree, subject } from './results';

export function reviewCommands({ workspace, pages, comments }: Services): Commands {
  /** The one that Review Next showed last. */
  let lastShown: string | undefined;

  async function showDiff(id: string, target: Target, sinceReview = false): Promise<void> {
    const task = await workspace.task(id);
    const folder = workspace.folderOf(id);
    const worktree = await chooseWorktree(task.worktrees, target);
    if (task.worktrees.length && !worktree) return;
    const changes = await folder.project.changes(id, { worktree: worktree?.id, sinceReview });
    if (changes.length === 0)
      throw new Refusal(
        'not-allowed',
        `${subject(task, worktree)} has changed no files${sinceReview ? ' since your review' : ''}.`,
      );
    await comments.follow(id);
    const title = `${sinceReview ? 'Since your review' : 'Changes'}: ${worktree?.step ? worktree.name : task.title}`;
    await showChanges(folder, title, changes, { task: id, worktree: worktree?.id });
  }

  /** Asks again with the same text when it is refused, so that nothing typed is lost. */
  async function requestChanges(
    id: string,
    target: Target,
    value = '',
    refusal?: string,
  ): Promise<void> {
    const task = await workspace.task(id);
    refuseWith(refusal ? undefined : task.refusals.revise);
    const result = await chooseResult(task, target);
    if (!result) return;
    const worktree = result.worktree?.id;
    const unsent = task.comments.filter((each) => each.worktree === worktree).length;
    const note = await vscode.window.showInputBox({
      title: refusal ?? `Request changes to ${subject(task, result.worktree)}`,
      prompt:
        unsent > 0
          ? `Sends your ${count(unsent, 'comment')}.`
          : 'To point at lines, comment on them in Review Changes.',
      placeHolder:
        unsent > 0 ? 'A note to send with your comments (optional)' : 'What should change?',
      value,
      ignoreFocusOut: true,
      validateInput: (text) => (unsent > 0 || text.trim() ? undefined : 'Say what should change.'),
    });
    if (note === undefined) return;
    try {
      await withProgress(() => workspace.act({ kind: 'revise', task: id, note, worktree }));
    } catch (error) {
      return requestChanges(id, { worktree }, note, messageOf(error));
    }
    pages.overview.open({ task: id });
  }

  return {
    reviewChanges: onTasks(workspace, 'review', async (ids, target) => {
      for (const id of ids) {
        await showDiff(id, target);
        // The next diff would take the place of one that is only previewed.
        if (ids.length > 1) await vscode.commands.executeCommand('workbench.action.keepEditor');
      }
    }),
    reviewSinceLast: onTask(workspace, 'review', (id, target) => showDiff(id, target, true)),
    requestChanges: onTask(workspace, 'revise', (id, target) => requestChanges(id, target)),
    addTests: onTask(workspace, 'add-tests', async (task, target) => {
      const result = await chooseResult(await workspace.task(task), target);
      if (!result) return;
      await withProgress(() =>
        workspace.act({ kind: 'add-tests', task, worktree: result.worktree?.id }),
      );
      pages.overview.open({ task });
    }),
    allowAndContinue: onTask(workspace, 'allow', async (id, target) => {
      const task = await workspace.task(id);
      const open = task.denials.filter(({ isAllowed }) => !isAllowed);
      const chosen = await vscode.window.showQuickPick(
        // In a label, "$(name)" would be drawn as an icon, and hide a part of the command.
        open.map((each) => ({
          id: each.id,
          label: oneLine(each.text).replaceAll('$(', '\\$('),
          picked: true,
        })),
        {
          title: `Allow and continue “${task.title}”`,
          placeHolder: 'The task is reopened, and may do exactly what you tick',
          canPickMany: true,
          ignoreFocusOut: true,
        },
      );
      if (!chosen?.length) return;
      const result =
        task.worktrees.length > 1 ? await chooseResult(task, target) : { worktree: undefined };
      if (!result) return;
      const denials = chosen.map((each) => each.id);
      await withProgress(() =>
        workspace.act({ kind: 'allow', task: id, denials, worktree: result.worktree?.id }),
      );
      pages.overview.open({ task: id });
    }),
    markReviewed: onTasks(workspace, 'mark-reviewed', async (ids) => {
      for (const task of ids) await workspace.act({ kind: 'mark-reviewed', task });
      if (ids.some((id) => id === lastShown) && workspace.taskRows().some(isToReview))
        void offer('The result is marked as reviewed.', 'Review Next', 'reviewNext', {});
    }),

    async reviewNext() {
      const rows = workspace.taskRows().sort((a, b) => b.createdAt - a.createdAt);
      const from = rows.findIndex(({ id }) => id === lastShown) + 1;
      const next = [...rows.slice(from), ...rows.slice(0, from)].find(isToReview);
      if (!next) throw new Refusal('not-found', 'Nothing waits for your review.');
      lastShown = next.id;
      pages.overview.open({ task: next.id });
      // Of several results, the overview is where to choose.
      const { worktrees } = await workspace.task(next.id);
      if (next.size?.files && worktrees.length < 2) await showDiff(next.id, {});
    },

    // VS Code calls these with its own objects.
    addComment: (reply) => comments.add(reply as vscode.CommentReply),
    async addCommentAndSend(reply) {
      const { task, worktree } = await comments.add(reply as vscode.CommentReply);
      await requestChanges(task, { worktree });
    },
    editComment: (shown) => comments.edit(shown as Shown),
    saveComment: (shown) => comments.save(shown as Shown),
    cancelCommentEdit: (shown) => comments.cancelEdit(shown as Shown),
    deleteComment: (shown) => comments.remove(shown as Shown),
  };
}
