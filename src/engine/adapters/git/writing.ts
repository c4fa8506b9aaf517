import fs from 'node:fs';
import path from 'node:path';
import { partition } from 'lodash-es';
import writeFileAtomic from 'write-file-atomic';
import { messageOf, Refusal } from '../../base/errors';
import type { Change } from '../../model/evidence';
import type { ObjectStore } from './objects';
import { partsOf } from './trees';

const linkMode = '120000';

/** Puts each file in its `to` version. If one cannot be written, the others are put back. */
export async function writeChanges(
  objects: ObjectStore,
  directory: string,
  changes: Change[],
): Promise<void> {
  const done: Change[] = [];
  // A file goes before a folder can take its name.
  for (const change of partition(changes, ({ to }) => to === null).flat()) {
    try {
      await write(objects, directory, change);
      done.unshift({ path: change.path, from: change.to, to: change.from });
    } catch (error) {
      for (const back of done) await write(objects, directory, back);
      const cause = `${change.path} could not be written. ${messageOf(error)}`;
      throw new Refusal('not-allowed', `Nothing was changed, because ${cause}`);
    }
  }
}

async function write(objects: ObjectStore, directory: string, change: Change): Promise<void> {
  const file = path.resolve(directory, change.path);
  if (!change.to) return remove(file, directory);
  const { mode, hash } = partsOf(change.to);
  const was = change.from ? partsOf(change.from).mode : '100644';
  const content = await objects.read(hash);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  if (was === linkMode || mode === linkMode) fs.rmSync(file, { force: true });
  if (mode === linkMode) return fs.symlinkSync(content, file);
  await writeFileAtomic(file, content);
  if (mode === was) return;
  const bits = fs.statSync(file).mode & 0o666;
  fs.chmodSync(file, mode === '100755' ? bits | ((bits & 0o444) >> 2) : bits);
}

/** As git does, it takes along the folders that it leaves empty. */
function remove(file: string, top: string): void {
  fs.rmSync(file, { force: true });
  for (
    let folder = path.dirname(file);
    folder.startsWith(top + path.sep) && fs.readdirSync(folder).length === 0;
    folder = path.dirname(folder)
  )
    fs.rmdirSync(folder);
}
