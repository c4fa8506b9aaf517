import * as vscode from 'vscode';
import { failureOf, isRefusal, messageOf } from '../engine/api/errors';
import type { Change, Version } from '../engine/api/views';
import type { Folder } from './folder';
import type { Workspace } from './workspace';

const scheme = 'taskwright-snapshot';

/** A file as a snapshot holds it. With `review`, it is one side of a result that can be commented on. */
export interface SnapshotFile {
  folder: string;
  path: string;
  /** Empty for a file that does not exist. */
  version: NonNullable<Version> | '';
  review?: { task: string; side: 'before' | 'after'; worktree?: string };
}

export function uriOf({ folder, path, version, review }: SnapshotFile): vscode.Uri {
  const query = [folder, version, review?.task, review?.side, review?.worktree].join(' ').trim();
  // Its name must not climb, so the path that counts is in the fragment.
  return vscode.Uri.from({
    scheme,
    path: `/${path.replaceAll('../', '')}`,
    query,
    fragment: path.startsWith('../') ? path : '',
  });
}

export function snapshotFileOf(uri: vscode.Uri): SnapshotFile | undefined {
  if (uri.scheme !== scheme) return undefined;
  const [folder = '', version = '', task, side, worktree] = uri.query.split(' ');
  const review: SnapshotFile['review'] = task
    ? { task, worktree, side: side === 'before' ? 'before' : 'after' }
    : undefined;
  return {
    folder,
    version: version as SnapshotFile['version'],
    review,
    path: uri.fragment || uri.path.slice(1),
  };
}

/** Serves files as snapshots hold them, as bytes, so that images and other encodings show properly. */
export function registerSnapshotFiles(
  workspace: Workspace,
  onRead: () => unknown,
): vscode.Disposable {
  const readFile = async (uri: vscode.Uri): Promise<Uint8Array> => {
    const { folder, version = '' } = snapshotFileOf(uri) ?? {};
    onRead();
    if (!version) return new Uint8Array();
    try {
      return Buffer.from(await workspace.folder(folder).project.file(version), 'base64');
    } catch (error) {
      // One file that cannot be shown must not keep the others out of the diff.
      if (failureOf(error).reason === 'not-kept')
        return Buffer.from(`${messageOf(error)}\n${version}\n`);
      throw isRefusal(error) ? vscode.FileSystemError.FileNotFound(uri) : error;
    }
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

/** With `subject`, the user can comment on the lines. */
export async function showChanges(
  folder: Folder,
  title: string,
  changes: Change[],
  subject?: { task: string; worktree?: string },
): Promise<void> {
  const at = (path: string, version: Version, side: 'before' | 'after'): vscode.Uri | undefined =>
    version === null
      ? undefined
      : uriOf({ folder: folder.key, path, version, review: subject && { ...subject, side } });
  const resources = changes.map(({ path, from, to }) => [
    vscode.Uri.joinPath(folder.uri, path),
    at(path, from, 'before'),
    at(path, to, 'after'),
  ]);
  await vscode.commands.executeCommand('vscode.changes', title, resources);
}
