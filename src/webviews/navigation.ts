import * as vscode from 'vscode';
import { Refusal } from '../engine/api/errors';
import { runLinkedBy } from '../engine/api/text';
import { invoke } from '../providers/messages';
import type { Workspace } from '../providers/workspace';
import { findFile } from './html';

/** Follows a link in a task's Markdown, to a file or to a check's output. */
export async function follow(workspace: Workspace, task: string, reference: string): Promise<void> {
  const run = runLinkedBy(reference);
  if (run === undefined) return openFile(workspace.filesOf(await workspace.task(task)), reference);
  await invoke('openReport', { task, run });
}

export async function openFile(directory: string, reference: string): Promise<void> {
  const found = findFile(directory, reference);
  if (!found) throw new Refusal('not-found', `There is no file ${reference} in the task's folder.`);
  const start = new vscode.Position(Math.max(0, found.line - 1), 0);
  await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(found.file), {
    selection: new vscode.Range(start, start),
  });
}

/** A button on a page that runs one of the extension's commands on what the page shows. */
export interface PageAction {
  command: string;
  label: string;
  icon: string;
}

export function pageAction(command: string, label: string, icon: string): PageAction {
  return { command, label, icon };
}

/** The buttons that both the overview and the report have. */
export const buttons = {
  review: pageAction('reviewChanges', 'Review Changes', 'diff-multiple'),
  revise: pageAction('requestChanges', 'Request Changes…', 'comment-discussion'),
  addTests: pageAction('addTests', 'Add Tests for These', 'beaker'),
  allow: pageAction('allowAndContinue', 'Allow and Continue…', 'unlock'),
  apply: pageAction('applyChanges', 'Apply…', 'git-merge'),
  commit: pageAction('commitToBranch', 'Commit to Branch…', 'git-commit'),
  pullRequest: pageAction('createPullRequest', 'Create Pull Request…', 'git-pull-request'),
  push: pageAction('pushBranch', 'Push…', 'repo-push'),
  followUp: pageAction('createFollowUp', 'Create Follow-up', 'add'),
};

/** Only a command that the page was offered can be run from it. */
export async function runOffered(
  offered: PageAction[],
  command: string,
  target: object,
): Promise<void> {
  if (!offered.some((action) => action.command === command))
    throw new Refusal('not-allowed', 'That action is no longer available.');
  await invoke(command, target);
}
