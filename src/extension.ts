// Activation draws the tree and little else. The rest is in features.ts, a bundle that is loaded on first use.

import * as vscode from 'vscode';
import { createApi, type TaskwrightApi } from './api';
import { loadBundle } from './engine/api/client';
import type * as featuresBundle from './features';
import { Attention } from './providers/attention';
import { registerSnapshotFiles } from './providers/changes';
import { Errands } from './providers/errands';
import { OtherProjects } from './providers/other-projects';
import { registerQuickFixes } from './providers/quick-fixes';
import { TaskTree } from './providers/task-tree';
import { followWalkthrough } from './providers/walkthrough';
import { Workspace } from './providers/workspace';

interface Manifest {
  activationEvents: string[];
  contributes: { commands: { command: string }[] };
}

export function activate(context: vscode.ExtensionContext): TaskwrightApi {
  const workspace = new Workspace(context);
  const tree = new TaskTree(workspace, context.workspaceState);
  const otherProjects = new OtherProjects(workspace);
  const errands = new Errands(workspace, context.globalStorageUri.fsPath);
  let loaded: featuresBundle.Features | undefined;
  const features = (): featuresBundle.Features =>
    (loaded ??= loadBundle<typeof featuresBundle>(workspace.installation.dist, 'features').load({
      context,
      workspace,
      tree,
      otherProjects,
      errands,
    }));

  const { activationEvents, contributes } = context.extension.packageJSON as Manifest;
  const viewTypes = activationEvents.flatMap(
    (each) => /^onWebviewPanel:(.*)/.exec(each)?.[1] ?? [],
  );
  context.subscriptions.push(
    workspace,
    tree,
    otherProjects,
    errands,
    followWalkthrough(workspace),
    new Attention(workspace, context.globalState),
    workspace.onDidChange(({ kind }) => void (kind === 'repository' && features().diagnose())),
    registerQuickFixes(),
    // A diff that VS Code has brought back needs its comments.
    registerSnapshotFiles(workspace, features),
    ...contributes.commands.map(({ command }) =>
      vscode.commands.registerCommand(command, (...args) => features().run(command, args)),
    ),
    ...viewTypes.map((viewType) =>
      vscode.window.registerWebviewPanelSerializer(viewType, {
        deserializeWebviewPanel: (panel, state) => features().restore(panel, state),
      }),
    ),
  );
  return createApi(workspace, (...args) => features().previewSchedule(...args));
}
