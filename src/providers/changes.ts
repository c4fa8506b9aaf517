import * as vscode from 'vscode';
import { unlessGone } from '../engine/api/errors';
import type { Change, Version } from '../engine/api/views';
import type { Folder } from './folder';
import type { Workspace } from './workspace';

const scheme = 'taskwright-snapshot';

/** Serves files as snapshots hold them, as bytes, so that images and other encodings show properly. */
export function registerSnapshotFiles(workspace: Workspace): vscode.Disposable {
  const readFile = async (uri: vscode.Uri): Promise<Uint8Array> => {
    const [folder = '', version = ''] = uri.query.split(' ');
    const content = await unlessGone(workspace.folder(folder).project.file(version));
    if (content === undefined) throw vscode.FileSystemError.FileNotFound(uri);
    return Buffer.from(content, 'base64');
  };
  const refuse = (): never => {
    throw vscode.FileSystemError.NoPermissions('A snapshot cannot be changed.');
  };
  const provider: vscode.FileSystemProvider = {
    onDidChangeFile: () => vscode.Disposable.from(),
    watch: () => vscode.Disposable.from(),
    stat: async (uri) => ({
      type: vscode.FileType.File,
      ctime: 0,
      mtime: 0,
      size: (await readFile(uri)).length,
    }),
    readFile,
    readDirectory: () => [],
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
  return vscode.workspace.registerFileSystemProvider(scheme, provider, {
    isReadonly: true,
    isCaseSensitive: true,
  });
}

export async function showChanges(folder: Folder, title: string, changes: Change[]): Promise<void> {
  const side = (path: string, version: Version): vscode.Uri | undefined =>
    version === null
      ? undefined
      : vscode.Uri.from({ scheme, path: `/${path}`, query: `${folder.key} ${version}` });
  const resources = changes.map(({ path, from, to }) => [
    vscode.Uri.joinPath(folder.uri, path),
    side(path, from),
    side(path, to),
  ]);
  await vscode.commands.executeCommand('vscode.changes', title, resources);
}
