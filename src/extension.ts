import * as vscode from 'vscode';
import { createApi, type TaskwrightApi } from './api';
import { registerAllCommands } from './commands';
import { Attention } from './providers/attention';
import { registerSnapshotFiles } from './providers/changes';
import { TaskTree } from './providers/task-tree';
import { Workspace } from './providers/workspace';
import { registerPages } from './webviews';

let opened: Workspace | undefined;

export function activate(context: vscode.ExtensionContext): TaskwrightApi {
  const log = vscode.window.createOutputChannel('Taskwright', { log: true });
  const workspace = (opened = new Workspace(context, log));
  const tree = new TaskTree(workspace);
  const pages = registerPages(context, workspace);
  context.subscriptions.push(
    tree,
    new Attention(workspace),
    registerSnapshotFiles(workspace),
    ...registerAllCommands({ workspace, pages, tree }),
  );
  return createApi(workspace);
}

export async function deactivate(): Promise<void> {
  await opened?.close();
}
