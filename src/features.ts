// The commands and pages, with all that only they need.

import type * as vscode from 'vscode';
import { allCommands } from './commands';
import { runCommand } from './commands/registry';
import { previewSchedule } from './engine/api/drafts';
import { ReviewComments } from './providers/comments';
import { RepositoryDiagnostics } from './providers/repositories';
import type { TaskTree } from './providers/task-tree';
import type { Workspace } from './providers/workspace';
import { closeTabsOfDeleted, createPages } from './webviews';

export interface Features {
  run(command: string, args: unknown[]): Promise<void>;
  /** Fills a tab that VS Code has brought back after a reload. */
  restore(panel: vscode.WebviewPanel, state: unknown): Promise<void>;
  /** Shows the mistakes in the `.taskwright` folders. */
  diagnose(): void;
  previewSchedule: typeof previewSchedule;
}

export function load({
  context,
  workspace,
  tree,
}: {
  context: vscode.ExtensionContext;
  workspace: Workspace;
  tree: TaskTree;
}): Features {
  const pages = createPages(context.extensionUri, workspace);
  const comments = new ReviewComments(workspace);
  const diagnostics = new RepositoryDiagnostics(workspace);
  context.subscriptions.push(comments, diagnostics, closeTabsOfDeleted(pages, workspace));
  const commands = allCommands({ workspace, pages, tree, comments });
  return {
    async run(command, args) {
      // These are the way out when a runner hangs.
      if (!command.includes('Runner')) await workspace.caughtUp();
      await runCommand(commands, command.replace('taskwright.', ''), args, workspace);
    },
    async restore(panel, state) {
      await workspace.caughtUp();
      Object.values(pages)
        .find(({ viewType }) => viewType === panel.viewType)
        ?.restore(panel, state);
    },
    diagnose: () => diagnostics.refresh(),
    previewSchedule,
  };
}
