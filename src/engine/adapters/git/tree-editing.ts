// Changes files in a tree by rewriting only the folders above them. Going through an index would
// cost three processes, and time for every file in the tree.

import path from 'node:path';
import { groupBy, sortBy, uniq } from 'lodash-es';
import type { Files } from '../../model/trees';
import { encodeNames } from '../file-names';
import type { ObjectStore } from './objects';
import { partsOf } from './versions';

/** A folder's entries by name. In this file a name has one character for each byte, as git sorts by bytes. */
type Folder = Map<string, { mode: string; hash: string }>;

const folderMode = '40000';
const top = '.';
/** No tree may hold such a path. */
const forbidden = /(^|\/)(\.{0,2}|\.git)(\/|$)/i;

/** Returns a tree with some files in other versions. Without `tree`, the result has only those files. */
export async function treeWith(
  objects: ObjectStore,
  tree: string | undefined,
  versions: Files,
): Promise<string> {
  if (tree && versions.size === 0) return tree;
  const edits = [...versions]
    .filter(([file]) => !forbidden.test(file))
    .map(([file, version]) => ({ file: asBytes(file), version }));
  const folders = await readFolders(objects, tree, uniq(edits.flatMap(({ file }) => above(file))));
  const parentOf = (file: string): Folder => folders.get(path.posix.dirname(file)) as Folder;

  const files = new Set<string>();
  for (const { file, version } of edits) {
    const [parent, name] = [parentOf(file), path.posix.basename(file)];
    if (version) {
      parent.set(name, partsOf(version));
      files.add(file);
    } else if (parent.get(name)?.mode !== folderMode) parent.delete(name);
  }
  for (const [place, folder] of [...folders].reverse()) {
    if (place === top || files.has(place)) continue;
    const [parent, name] = [parentOf(place), path.posix.basename(place)];
    if (folder.size > 0) parent.set(name, { mode: folderMode, hash: storeFolder(objects, folder) });
    else if (parent.get(name)?.mode === folderMode) parent.delete(name);
  }
  return storeFolder(objects, folders.get(top) as Folder);
}

/** Each folder comes after its parent in the result. A folder that the tree lacks is empty. */
async function readFolders(
  objects: ObjectStore,
  tree: string | undefined,
  places: string[],
): Promise<Map<string, Folder>> {
  const folders = new Map<string, Folder>();
  const hashAt = (place: string): string | undefined => {
    if (place === top) return tree;
    const entry = folders.get(path.posix.dirname(place))?.get(path.posix.basename(place));
    return entry?.mode === folderMode ? entry.hash : undefined;
  };
  for (const level of [[top], ...Object.values(groupBy(places, (each) => above(each).length))]) {
    const contents = await objects.read(level.flatMap((place) => hashAt(place) ?? []));
    for (const place of level) {
      const hash = hashAt(place);
      const content = hash ? contents.get(hash) : Buffer.alloc(0);
      if (!content) throw new Error(`The store of snapshots lacks the tree ${hash}.`);
      folders.set(place, parseFolder(content));
    }
  }
  return folders;
}

function parseFolder(content: Buffer): Folder {
  const entries = content.toString('latin1').matchAll(/(\d+) ([^\0]+)\0([^]{20})/g);
  return new Map(
    [...entries].map(([, mode = '', name = '', hash = '']) => [
      name,
      { mode, hash: Buffer.from(hash, 'latin1').toString('hex') },
    ]),
  );
}

function storeFolder(objects: ObjectStore, folder: Folder): string {
  const sorted = sortBy([...folder], ([name, { mode }]) => name + (mode === folderMode ? '/' : ''));
  const entries = sorted.map(
    ([name, { mode, hash }]) => `${mode} ${name}\0${Buffer.from(hash, 'hex').toString('latin1')}`,
  );
  return objects.store(Buffer.from(entries.join(''), 'latin1'), 'tree');
}

/** The folders that a path lies in, without the top. */
function above(file: string): string[] {
  const folder = path.posix.dirname(file);
  return folder === top ? [] : [folder, ...above(folder)];
}

function asBytes(name: string): string {
  return Buffer.from(encodeNames(name)).toString('latin1');
}
