// The commands and pages, with all that only they need.

import type * as vscode from 'vscode';
import { allCommands } from './commands';
import { runCommand, type Services } from './commands/registry';
import { previewSchedule } from './engine/api/drafts';
import { ReviewComments } from './providers/comments';
import type { OtherProjects } from './providers/other-projects';
import { RepositoryDiagnostics } from './providers/repositories';
import { closeTabsOfDeleted, createPages } from './webviews';

export interface Features {
  run(command: string, args: unknown[]): Promise<void>;
  /** Fills a tab that VS Code has brought back after a reload. */
  restore(panel: vscode.WebviewPanel, state: unknown): Promise<void>;
  /** Shows the mistakes in the `.taskwright` folders. */
  diagnose(): void;
  previewSchedule: typeof previewSchedule;
}

interface Activated extends Pick<Services, 'workspace' | 'tree' | 'errands'> {
  context: vscode.ExtensionContext;
  otherProjects: OtherProjects;
}

export function load({ context, workspace, tree, errands, otherProjects }: Activated): Features {
  const pages = createPages(context.extensionUri, { workspace, errands, otherProjects });
  const comments = new ReviewComments(workspace);
  const diagnostics = new RepositoryDiagnostics(workspace);
  context.subscriptions.push(comments, diagnostics, closeTabsOfDeleted(pages, workspace));
  const commands = allCommands({ workspace, pages, tree, comments, errands });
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
