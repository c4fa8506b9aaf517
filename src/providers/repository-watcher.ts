// Notices changes under `.taskwright`, saved or not. Activation loads this, so it reads no file itself.

import fs from 'node:fs';
import path from 'node:path';
import { debounce } from 'lodash-es';
import * as vscode from 'vscode';

const name = '.taskwright';
const settleMs = 200;

/** The editor's own watcher misses folders that are made together with their parent, as a checkout makes them. */
export function watchRepositories(changed: () => void): vscode.Disposable {
  const { workspace } = vscode;
  const roots = (): string[] => (workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
  let watchers: fs.FSWatcher[] = [];
  let hadAny = false;

  const lookSoon = debounce(() => {
    for (const watcher of watchers) watcher.close();
    watchers = roots().flatMap((root) => [
      ...watch(root, (file) => file === name && lookSoon()),
      ...['', 'briefs', 'playbooks'].flatMap((part) =>
        watch(path.join(root, name, part), lookSoon),
      ),
    ]);
    const hasAny = roots().some((root) => fs.existsSync(path.join(root, name)));
    if (hasAny || hadAny) changed();
    hadAny = hasAny;
  }, settleMs);
  const ifOurs = ({ path: file }: vscode.Uri): void =>
    void (file.includes(`/${name}/`) && lookSoon());

  lookSoon();
  return vscode.Disposable.from(
    workspace.onDidChangeTextDocument(({ document }) => ifOurs(document.uri)),
    workspace.onDidCloseTextDocument(({ uri }) => ifOurs(uri)),
    workspace.onDidGrantWorkspaceTrust(lookSoon),
    workspace.onDidChangeWorkspaceFolders(lookSoon),
    new vscode.Disposable(() => {
      lookSoon.cancel();
      for (const watcher of watchers) watcher.close();
    }),
  );
}

/** None for a folder that is not there. Its parent's watcher tells when it comes. */
function watch(folder: string, listener: (file: string | null) => unknown): fs.FSWatcher[] {
  try {
    return [fs.watch(folder, (_, file) => void listener(file)).on('error', () => listener(name))];
  } catch {
    return [];
  }
}
