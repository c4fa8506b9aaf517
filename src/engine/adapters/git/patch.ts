import { sum } from 'lodash-es';
import type { Change } from '../../model/evidence';
import { gitBytes } from './git';
import type { GitTrees } from './trees';

export function patchOf(trees: GitTrees, changes: Change[]): Promise<Buffer> {
  return compare(trees, changes, ['--patch', '--binary']);
}

/** A binary file has no lines. */
export async function linesIn(
  trees: GitTrees,
  changes: Change[],
): Promise<{ added: number; removed: number }> {
  const rows = (await compare(trees, changes, ['--numstat'])).toString().split('\n');
  const total = (column: number): number =>
    sum(rows.map((row) => Number(row.split('\t')[column]) || 0));
  return { added: total(0), removed: total(1) };
}

/** Git's own account of two trees that hold only the changed files, so modes, renames and binaries carry. */
async function compare(trees: GitTrees, changes: Change[], form: string[]): Promise<Buffer> {
  if (changes.length === 0) return Buffer.alloc(0);
  const treeOf = (side: 'from' | 'to'): Promise<string> =>
    trees.withVersions(
      undefined,
      changes.map((change) => [change.path, change[side]]),
    );
  const sides = [await treeOf('from'), await treeOf('to')];
  return gitBytes(
    ['diff-tree', '-r', ...form, '--find-renames', ...sides],
    trees.objects.withLent(),
  );
}
