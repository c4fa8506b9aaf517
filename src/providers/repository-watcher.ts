// Notices changes under `.taskwright`, saved or not. Activation loads this, so it reads nothing itself.

import fs from 'node:fs';
import path from 'node:path';
import { debounce } from 'lodash-es';
import * as vscode from 'vscode';

const settleMs = 200;

export function watchRepositories(changed: () => void): vscode.Disposable {
  const soon = debounce(changed, settleMs);
  const ifOurs = ({ path: file }: vscode.Uri): void =>
    void (/\/\.taskwright(\/|$)/.test(file) && soon());
  const { workspace } = vscode;
  const watcher = workspace.createFileSystemWatcher('**/{.taskwright,.taskwright/**}');
  const lookAtFolders = (): void => {
    const folders = workspace.workspaceFolders ?? [];
    if (folders.some(({ uri }) => fs.existsSync(path.join(uri.fsPath, '.taskwright')))) soon();
  };
  setTimeout(lookAtFolders);
  return vscode.Disposable.from(
    watcher,
    watcher.onDidCreate(ifOurs),
    watcher.onDidChange(ifOurs),
    watcher.onDidDelete(ifOurs),
    workspace.onDidChangeTextDocument(({ document }) => ifOurs(document.uri)),
    workspace.onDidCloseTextDocument(({ uri }) => ifOurs(uri)),
    workspace.onDidGrantWorkspaceTrust(lookAtFolders),
    workspace.onDidChangeWorkspaceFolders(({ removed }) =>
      removed.length ? soon() : lookAtFolders(),
    ),
    { dispose: () => soon.cancel() },
  );
}
