// Writes files so that none is ever cut short. All new contents first go to temporary files beside
// their targets, which is where a full disk shows. Only then does each take its place, by a rename.

import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { sortBy } from 'lodash-es';
import { messageOf, Refusal } from '../../base/errors';
import { listed } from '../../base/prose';
import { type Change, pathsOf, type StoredChange } from '../../model/trees';
import { decodeNames, encodeNames } from '../file-names';
import { renameNow, unlinkNow } from '../renaming';
import { fileEntries, foldersAbove, realFolders, statsOf } from './listing';
import type { ObjectStore } from './objects';
import type { Permissions } from './private-files';
import { modes, partsOf } from './versions';

export type NewVersion = Pick<StoredChange, 'path' | 'to'>;

/** `directory` is the folder that paths start from. Folders below `top` are removed once they are empty. */
export interface Place {
  directory: string;
  top: string;
  /** The permissions for a file or folder that is not there yet, if they are not the default. */
  permissionsOf?: (file: string) => Permissions | undefined;
}

/** `verify` runs just before the first file changes, and throws to call the whole write off. */
export async function writeFiles(
  objects: ObjectStore,
  place: Place,
  files: NewVersion[],
  verify: () => void = () => {},
): Promise<void> {
  const { directory } = place;
  const contents = await objects.read(files.flatMap(({ to }) => (to ? partsOf(to).hash : [])));
  const steps: Step[] = [];
  try {
    const isFolder = realFolders(directory);
    for (const each of files) steps.push(prepare(place, each, { contents, isFolder }));
    verify();
  } catch (error) {
    tidyUp(directory, pathsOf(files));
    throw error;
  }
  // Removals come first, since a new file or folder may take the name of what is removed.
  for (const { file, staged, replaces } of sortBy(steps, ({ staged }) => staged !== undefined)) {
    if (!staged) {
      if (replaces && !replaces.isDirectory()) unlinkNow(encodeNames(file));
      continue;
    }
    if (!replaces) makeFolder(path.dirname(file), place);
    if (replaces?.isDirectory()) removeEmptyFolders(file);
    renameNow(encodeNames(staged), encodeNames(file));
  }
  const emptied = steps.flatMap(({ file, staged, replaces }) =>
    replaces && !staged ? path.dirname(file) : [],
  );
  for (const folder of new Set(emptied)) removeWhileEmpty(folder, place);
}

/** Refuses unless every file is as a change expects to find it. A copy of each is kept, for a rollback. */
export function requireUnchanged(
  objects: ObjectStore,
  directory: string,
  changes: StoredChange[],
): void {
  const entryAt = fileEntries(directory, Infinity);
  const isAsExpected = ({ path: name, from }: StoredChange): boolean => {
    if (from === null) return true;
    const entry = entryAt(name);
    return typeof entry === 'object' && objects.store(entry.content) === partsOf(from).hash;
  };
  const paths = [
    ...pathsOf(changes.filter((change) => !isAsExpected(change))),
    ...obstaclesIn(directory, changes),
  ];
  if (paths.length > 0)
    throw new Refusal(
      'conflict',
      `Nothing was changed, because ${listed(paths)} has just been edited, or another file is in its way. Check the file, and try again.`,
      { reason: 'file-changed', paths },
    );
}

/** An ignored file is in no snapshot, so only the folder itself shows that its place is taken. */
export function obstaclesIn(directory: string, changes: Change[]): string[] {
  const leaving = new Set(pathsOf(changes.filter(({ to }) => to === null)));
  const isTaken = (file: string): boolean => {
    let place = '';
    for (const name of file.split('/')) {
      place = path.posix.join(place, name);
      const stats = statsOf(path.join(directory, place));
      if (!stats) return false;
      if (!stats.isDirectory()) return !leaving.has(place);
    }
    return namesIn(path.join(directory, file)).some((name) => isTaken(`${file}/${name}`));
  };
  return pathsOf(changes.filter(({ from }) => from === null)).filter(isTaken);
}

export function tidyUp(directory: string, paths: string[]): void {
  for (const staged of stagedFor(directory, paths)) unlinkNow(encodeNames(staged));
}

export function wasCutShort(directory: string, paths: string[]): boolean {
  return stagedFor(directory, paths).length > 0;
}

function stagedFor(directory: string, paths: string[]): string[] {
  return paths
    .map((name) => path.resolve(directory, name))
    .flatMap((file) => foldersAbove(file).map((folder) => stagingName(folder, file)))
    .filter(statsOf);
}

/** Without `staged`, the file is to be removed. */
interface Step {
  file: string;
  staged?: string;
  replaces?: fs.Stats;
}

function prepare(
  { directory, permissionsOf }: Place,
  { path: name, to }: NewVersion,
  { contents, isFolder }: { contents: Map<string, Buffer>; isFolder: (name: string) => boolean },
): Step {
  const file = path.resolve(directory, name);
  try {
    // What lies behind a link is another file, which must not be taken for this one.
    let folder = path.posix.dirname(name);
    const replaces = isFolder(folder) ? statsOf(file) : undefined;
    if (!to) {
      if (replaces) fs.accessSync(encodeNames(path.dirname(file)), fs.constants.W_OK);
      return { file, replaces };
    }
    const { mode, hash } = partsOf(to);
    const content = contents.get(hash);
    if (!content) throw new Error('Taskwright no longer has a copy of its content.');
    while (!isFolder(folder)) folder = path.posix.dirname(folder);
    const staged = stagingName(path.resolve(directory, folder), file);
    const old = replaces?.isFile() ? replaces : permissionsOf?.(file);
    if (mode === modes.link) fs.symlinkSync(content, encodeNames(staged));
    else stage(staged, content, mode === modes.executable, old);
    return { file, staged, replaces };
  } catch (error) {
    throw new Refusal(
      'not-allowed',
      `Nothing was changed, because ${name} could not be ${to ? 'written' : 'deleted'}. ${messageOf(error).replace(/, \w+( '.*)?$/, '')}.`,
      { reason: 'unwritable', paths: [name] },
    );
  }
}

/** Git knows only whether a file can be run, so the other permissions and the owner are the old file's. */
function stage(staged: string, content: Buffer, runs: boolean, old: Permissions | undefined): void {
  const descriptor = fs.openSync(encodeNames(staged), 'wx', old ? 0o600 : runs ? 0o777 : 0o666);
  try {
    fs.writeFileSync(descriptor, content);
    if (!old) return;
    if (process.geteuid?.() === 0) fs.fchownSync(descriptor, old.uid, old.gid);
    const running = old.mode & 0o100 ? old.mode & 0o111 : (old.mode & 0o444) >> 2;
    fs.fchmodSync(descriptor, (old.mode & 0o666) | (runs ? running : 0));
  } finally {
    fs.closeSync(descriptor);
  }
}

/** The name follows from the target's, so that it can be found again after a crash. */
function stagingName(folder: string, file: string): string {
  const hash = createHash('sha1').update(file).digest('hex').slice(0, 16);
  return path.join(folder, `.taskwright-${hash}.tmp`);
}

function makeFolder(folder: string, place: Place): void {
  if (statsOf(folder)) return;
  makeFolder(path.dirname(folder), place);
  // The name may have been a file's, whose owner must still be able to enter the folder.
  const mode = (place.permissionsOf?.(folder)?.mode ?? 0o777) | 0o700;
  fs.mkdirSync(encodeNames(folder), mode);
}

/** Fails if the folder holds any file. */
function removeEmptyFolders(folder: string): void {
  for (const name of namesIn(folder)) removeEmptyFolders(path.join(folder, name));
  fs.rmdirSync(encodeNames(folder));
}

function removeWhileEmpty(folder: string, place: Place): void {
  if (!folder.startsWith(place.top + path.sep) || folder === place.directory) return;
  try {
    fs.rmdirSync(encodeNames(folder));
  } catch {
    // The folder still holds something, or is gone already.
    return;
  }
  removeWhileEmpty(path.dirname(folder), place);
}

function namesIn(folder: string): string[] {
  return fs.readdirSync(encodeNames(folder), 'buffer').map(decodeNames);
}
