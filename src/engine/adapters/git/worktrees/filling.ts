// Gives a worktree the files of a snapshot or a commit. A reused one is written only where it differs.

import fs from 'node:fs';
import path from 'node:path';
import { decodeNames, encodeNames } from '../../file-names';
import { realPath } from '../../system';
import { git, gitList, type GitOptions } from '../git';
import { realFolders } from '../listing';
import type { ObjectStore } from '../objects';
import { modes } from '../versions';
import { removeUnlessFull } from './copies';
import type { Place } from './place';
import { linkWithin } from './survey';

/** The modes of a tree's files, by name. */
export async function filesInTree(tree: string, options: GitOptions): Promise<Map<string, string>> {
  const entries = await gitList(['ls-tree', '-r', '-z', '--full-tree', tree], options);
  return new Map(entries.map((entry) => [entry.slice(entry.indexOf('\t') + 1), entry.slice(0, 6)]));
}

/** Removes the files of the last checkout that the next one lacks. */
export function makeRoomFor(place: Place, files: Map<string, string>): void {
  const { root } = place;
  const isFolder = realFolders(root);
  for (const name of place.checkedOut) {
    if (files.has(name) || !isFolder(path.posix.dirname(name))) continue;
    for (let rest = name; rest !== '.'; rest = path.posix.dirname(rest))
      removeUnlessFull(path.join(root, rest));
  }
  place.checkedOut = new Set(files.keys());
}

/** Returns the index that knows the files as they then are. */
export async function checkOutTree(
  place: Place,
  tree: string,
  objects: ObjectStore,
): Promise<string> {
  const index = place.file('index');
  const env = { GIT_WORK_TREE: place.root, GIT_INDEX_FILE: index };
  fs.rmSync(`${index}.lock`, { force: true });
  await git(['read-tree', '--reset', '-u', tree], { ...objects.withLent(env), cwd: place.root });
  return index;
}

/** A committed link may hold the full path of the user's checkout, and a write would follow it there. */
export function turnLinksInward(root: string, original: string, files: Map<string, string>): void {
  for (const [name, mode] of files) {
    const file = encodeNames(path.join(root, name));
    if (mode !== modes.link || !fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink())
      continue;
    const target = decodeNames(fs.readlinkSync(file, 'buffer'));
    const link =
      path.isAbsolute(target) && linkWithin(name, realPath(target), { base: original, as: '' });
    if (!link) continue;
    fs.unlinkSync(file);
    fs.symlinkSync(encodeNames(link), file);
  }
}
