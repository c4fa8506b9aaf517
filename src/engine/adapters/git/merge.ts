import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { uniq } from 'lodash-es';
import { Refusal } from '../../base/errors';
import type { Change, Version } from '../../model/evidence';
import type { Merge } from '../../model/ports';
import type { Conflict } from '../../results/state/result';
import { git, GitFailed, ownIdentity, splitOnNul } from './git';
import { mergeRulesIn, mergeVersions } from './merge-file';
import type { GitTrees } from './trees';

const usageError = 129;

type Sides = Record<'base' | 'current' | 'result', string>;

/** Git merges only commits, so the snapshots get some, in the private repository. `folder` has the user's rules for merging. */
export async function mergeTrees(
  trees: GitTrees,
  folder: string,
  { base, current, result }: Sides,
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
  const [merged = '', ...clashes] = splitOnNul(output);
  // Git names a file that a folder has displaced after the commit that it came from.
  const names = uniq(clashes.map((file) => file.replace(/~[\da-f]{40,}$/, '')));
  return mergeAgain(trees, folder, { base, current, result }, { merged, clashes: names });
}

/** Goes over the files that git could not merge, and those for which the user's git has rules. */
async function mergeAgain(
  trees: GitTrees,
  folder: string,
  { base, current, result }: Sides,
  { merged, clashes }: { merged: string; clashes: string[] },
): Promise<Merge> {
  const changes = await trees.diff(base, result);
  const rules = await mergeRulesIn(
    folder,
    changes.map((change) => change.path),
  );
  const files = uniq([...clashes, ...rules.keys()]);
  const [was, now, wanted] = await Promise.all(
    [base, current, result].map((tree) => trees.versionsIn(tree, files)),
  );
  const versions: [string, Version][] = [];
  const conflicts: Conflict[] = [];
  for (const file of files) {
    const [from = null, ours = null, theirs = null] = [was, now, wanted].map((all) =>
      all?.get(file),
    );
    const rule = rules.get(file) ?? { anyLineEnding: false };
    const sides = ours &&
      theirs && { base: from ?? `100644:${await trees.objects.store('')}`, ours, theirs };
    const clean = sides && (await mergeVersions(trees.objects, sides, rule));
    if (clean) versions.push([file, clean]);
    if (clean || !clashes.includes(file)) continue;
    const marked = sides && (await mergeVersions(trees.objects, sides, { ...rule, markers: true }));
    if (marked) versions.push([file, marked]);
    conflicts.push({ path: file, kind: marked ? 'lines' : 'whole', base: from, ours, theirs });
  }
  return { current, merged: await trees.withVersions(merged, versions), conflicts };
}

/** The new files of a merge whose places are not free in `folder`. */
export async function obstaclesIn(
  trees: GitTrees,
  folder: string,
  { current, merged }: Merge,
): Promise<Conflict[]> {
  const changes = await trees.diff(current, merged);
  const leaving = new Set(changes.filter(({ to }) => to === null).map((change) => change.path));
  return changes
    .filter((change) => change.from === null && isTaken(folder, change.path, leaving))
    .map(({ path: file, to }) => ({
      path: file,
      kind: 'in-the-way',
      base: null,
      ours: null,
      theirs: to,
    }));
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
  { current, merged }: Omit<Merge, 'conflicts'>,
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
