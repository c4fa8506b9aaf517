import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { Refusal } from '../../base/errors';
import type { Change } from '../../model/evidence';
import type { Merge } from '../../model/ports';
import { git, GitFailed, ownIdentity, splitOnNul } from './git';
import { mergeRulesIn, mergeVersions } from './merge-file';
import { type GitTrees, partsOf } from './trees';

const usageError = 129;

/** Git merges only commits, so the snapshots get some, in the private repository. */
export async function mergeTrees(
  trees: GitTrees,
  folder: string,
  { base, current, result }: { base: string; current: string; result: string },
): Promise<Merge> {
  const options = trees.objects.withLent(ownIdentity);
  const commit = async (...args: string[]): Promise<string> =>
    (await git(['commit-tree', '--no-gpg-sign', '-m', 'Snapshot', ...args], options)).trim();
  const ancestor = await commit(base);
  const sides = [await commit(current, '-p', ancestor), await commit(result, '-p', ancestor)];
  const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ...sides];
  const output = await git(args, options).catch((error: unknown) => {
    if (!(error instanceof GitFailed)) throw error;
    if (error.status === usageError)
      throw new Refusal('not-allowed', 'Applying needs git 2.38 or later. Nothing was changed.');
    if (error.status !== 1 || !error.output) throw error;
    return error.output;
  });
  const [byBytes = '', ...clashes] = splitOnNul(output);
  const { merged, settled } = await mergeAsConfigured(trees, folder, {
    base,
    current,
    result,
    merged: byBytes,
  });
  const conflicts = clashes.filter((file) => !settled.includes(file));
  if (conflicts.length) {
    // Git names a file that a folder has displaced after the commit that it came from.
    return {
      current,
      merged,
      conflicts: [...new Set(conflicts.map((file) => file.replace(/~[\da-f]{40,}$/, '')))],
    };
  }
  const changes = await trees.diff(current, merged);
  const leaving = new Set(changes.filter(({ to }) => to === null).map((change) => change.path));
  const added = changes.filter(({ from }) => from === null).map((change) => change.path);
  return { current, merged, conflicts: added.filter((file) => isTaken(folder, file, leaving)) };
}

/** Merges again the files for which the user's git has rules. Those that it returns are free of conflict. */
async function mergeAsConfigured(
  trees: GitTrees,
  folder: string,
  { base, current, result, merged }: Record<'base' | 'current' | 'result' | 'merged', string>,
): Promise<{ merged: string; settled: string[] }> {
  const changes = await trees.diff(base, result);
  const rules = await mergeRulesIn(
    folder,
    changes.map((change) => change.path),
  );
  const now = await trees.versionsIn(current, [...rules.keys()]);
  const versions = new Map<string, string>();
  for (const { path: file, from, to } of changes) {
    const [rule, ours] = [rules.get(file), now.get(file)];
    if (!rule || !ours || !from || !to) continue;
    const version = await mergeVersions(trees.objects, { base: from, ours, theirs: to }, rule);
    if (version) versions.set(file, version);
  }
  if (versions.size === 0) return { merged, settled: [] };

  const index = path.join(trees.repository, `merge-${randomUUID()}`);
  const options = trees.objects.own({ GIT_INDEX_FILE: index });
  const input = [...versions]
    .map(([file, version]) => `${partsOf(version).mode} ${partsOf(version).hash}\t${file}\0`)
    .join('');
  try {
    await git(['read-tree', merged], trees.objects.withLent({ GIT_INDEX_FILE: index }));
    await git(['update-index', '-z', '--index-info'], { ...options, input });
    const tree = await git(['write-tree', '--missing-ok'], options);
    return { merged: tree.trim(), settled: [...versions.keys()] };
  } finally {
    fs.rmSync(index, { force: true });
  }
}

/** An ignored file is in no snapshot, and git would write over it without a word. */
function isTaken(folder: string, file: string, leaving: Set<string>): boolean {
  let place = '';
  for (const name of file.split('/')) {
    place = path.posix.join(place, name);
    const stats = fs.lstatSync(path.join(folder, place), { throwIfNoEntry: false });
    if (!stats) return false;
    if (!stats.isDirectory()) return !leaving.has(place);
  }
  return fs
    .readdirSync(path.join(folder, file), { withFileTypes: true })
    .some(({ name }) => isTaken(folder, `${file}/${name}`, leaving));
}

/** Git first checks that every file that it will touch is still as in `current`. */
export async function writeMerge(
  trees: GitTrees,
  folder: string,
  { current, merged }: Merge,
): Promise<Change[]> {
  const index = path.join(trees.repository, `merge-${randomUUID()}`);
  const options = {
    ...trees.objects.withLent({ GIT_WORK_TREE: folder, GIT_INDEX_FILE: index }),
    cwd: folder,
  };
  const changes = await trees.diff(current, merged);
  const files = changes.map((each) => path.join(folder, each.path));
  const modes = files.map(modeOf);
  try {
    await git(['read-tree', current], options);
    await git(['update-index', '-q', '--refresh'], options);
    await git(['read-tree', '-m', '-u', current, merged], options);
  } finally {
    fs.rmSync(index, { force: true });
  }
  for (const [index, file] of files.entries()) {
    const [before, after] = [modes[index], modeOf(file)];
    if (before === undefined || after === undefined) continue;
    // Git knows only whether a file can be run, and would let everyone read a private one.
    const readers = before & 0o444;
    fs.chmodSync(file, (before & ~0o111) | (after & (readers >> 2)));
  }
  return changes;
}

function modeOf(file: string): number | undefined {
  try {
    const stats = fs.lstatSync(file);
    return stats.isFile() ? stats.mode & 0o777 : undefined;
  } catch {
    return undefined;
  }
}
