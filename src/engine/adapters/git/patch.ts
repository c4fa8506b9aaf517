import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { Change } from '../../model/evidence';
import { git, gitBytes } from './git';
import type { ObjectStore } from './objects';
import { partsOf } from './trees';

/** Git's own patch between two trees that hold only the changed files, so modes and binaries carry. */
export async function patchOf(objects: ObjectStore, changes: Change[]): Promise<Buffer> {
  if (changes.length === 0) return Buffer.alloc(0);
  const treeOf = async (side: 'from' | 'to'): Promise<string> => {
    const index = path.join(objects.repository, `patch-${randomUUID()}`);
    const options = objects.withLent({ GIT_INDEX_FILE: index });
    const entries = changes.map((change) => {
      const { mode, hash } = partsOf(change[side] ?? '');
      return hash ? `${mode} ${hash}\t${change.path}\0` : '';
    });
    try {
      await git(['update-index', '-z', '--index-info'], { ...options, input: entries.join('') });
      return (await git(['write-tree'], options)).trim();
    } finally {
      fs.rmSync(index, { force: true });
    }
  };
  const trees = [await treeOf('from'), await treeOf('to')];
  return gitBytes(
    ['diff-tree', '--patch', '--binary', '--find-renames', ...trees],
    objects.withLent(),
  );
}
