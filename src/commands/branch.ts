import * as vscode from 'vscode';
import { refuseWith } from '../engine/api/errors';
import { recheckLine } from '../engine/api/text';
import { unlinked } from '../providers/messages';
import { type Commands, onTask, type Services } from './registry';
import { chooseResult } from './results';

export function branchCommands({ workspace, pages }: Services): Commands {
  return {
    commitToBranch: onTask(workspace, 'commit', async (id, target) => {
      const task = await workspace.task(id);
      refuseWith(task.refusals.commit);
      const result = await chooseResult(task, target);
      if (result) pages.commit.open({ task: id, worktree: result.worktree?.id });
    }),

    checkBranch: onTask(workspace, 'pull-request', async (task) => {
      const place = {
        location: vscode.ProgressLocation.Notification,
        title: 'Running the checks on the branch…',
      };
      await vscode.window.withProgress(place, () => workspace.act({ kind: 'check-branch', task }));
      const checks = (await workspace.task(task)).branch?.checks ?? [];
      const message = unlinked(checks.map(recheckLine).join(' · '));
      if (checks.some(({ outcome }) => outcome === 'failed'))
        void vscode.window.showWarningMessage(message);
      else void vscode.window.showInformationMessage(message);
    }),

    createPullRequest: onTask(workspace, 'pull-request', async (task) => {
      refuseWith((await workspace.task(task)).refusals['pull-request']);
      pages.pull.open({ task });
    }),
  };
}
