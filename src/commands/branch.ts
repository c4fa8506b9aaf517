import * as vscode from 'vscode';
import { recheckLine } from '../engine/api/text';
import { inform, unlinked, withNotification } from '../providers/messages';
import { type Commands, onTask, type Services } from './registry';
import { chooseResult } from './results';

export function branchCommands({ workspace, pages }: Services): Commands {
  return {
    commitToBranch: onTask(workspace, 'commit', async (id, target) => {
      const task = await workspace.taskAllowing(id, 'commit');
      const result = await chooseResult(task, target);
      if (result)
        pages.commit.open({ task: id, worktree: result.worktree?.id, thenPush: target.thenPush });
    }),

    checkBranch: onTask(workspace, 'pull-request', async (task) => {
      await withNotification('Running the checks on the branch…', () =>
        workspace.act({ kind: 'check-branch', task }),
      );
      const checks = (await workspace.task(task)).branch?.checks ?? [];
      const message = unlinked(checks.map(recheckLine).join(' · '));
      if (checks.some(({ outcome }) => outcome === 'failed'))
        void vscode.window.showWarningMessage(message);
      else inform(message);
    }),
  };
}
