// A committed file need not be read or stored to be in a snapshot: the user's git has its hash and its
// bytes. So a private index starts as a copy of theirs, less every entry that may not be the file as it is.

import fs from 'node:fs';
import path from 'node:path';
import { git, gitList, type GitOptions, joinWithNul } from './git';

/** A repository whose top is the folder itself. */
export interface Lender {
  head: string;
  index: string;
  objects: string;
}

export async function lenderAt(directory: string): Promise<Lender | undefined> {
  if (!fs.existsSync(path.join(directory, '.git'))) return undefined;
  const args = ['rev-parse', '--git-path', 'index', '--git-path', 'objects', '--verify', 'HEAD'];
  const output = await git(args, { cwd: directory }).catch(() => '');
  const [index = '', objects = '', head = ''] = output.split('\n');
  // The private repository names its objects by SHA-1.
  if (head.length !== 40) return undefined;
  return { head, index: path.resolve(directory, index), objects: path.resolve(directory, objects) };
}

/** Writes `file`. The user's repository is only read. */
export async function borrowIndex(
  directory: string,
  { head, index }: Lender,
  { file, mostBytes }: { file: string; mostBytes: number },
): Promise<void> {
  // Git trusts an entry's times only if they are older than the index's own.
  await fs.promises.cp(index, file, { preserveTimestamps: true });
  const options = { cwd: directory, env: { GIT_INDEX_FILE: file } };
  const [entries, staged, filtered] = await Promise.all([
    entriesIn(options),
    gitList(['diff-index', '--cached', '-z', '--name-only', head], options),
    gitList(['ls-files', '-z', '--', ':(exclude,attr:!filter)'], options),
  ]);
  const doubtful = new Set([...staged, ...filtered]);
  const dropped = entries
    .filter(({ name, plain, size }) => !plain || size > mostBytes || doubtful.has(name))
    .map(({ name }) => name);
  const settings = [`core.hooksPath=${file}.none`, 'core.splitIndex=false', 'index.sparse=false'];
  const flags = ['--no-split-index', '--no-untracked-cache', '--force-remove', '-z', '--stdin'];
  await git([...settings.flatMap((each) => ['-c', each]), 'update-index', ...flags], {
    ...options,
    input: joinWithNul(dropped),
  });
}

/**
 * `plain` is a file that git looks at, and whose size on disk is its blob's. That rules out what git
 * converts, such as line endings. If the output of `--debug` ever changes, nothing is plain.
 */
async function entriesIn(
  options: GitOptions,
): Promise<{ name: string; plain: boolean; size: number }[]> {
  const listing = await git(['ls-files', '-z', '-v', '--stage', '--debug'], options);
  const entry = /^(\S) (\d+) (\w+) \d\t([^\0]*)\0(?: {2}(?!size).*\n)*(?: {2}size: (\d+).*\n)?/gm;
  const rows = [...listing.matchAll(entry)];
  const sizes = await git(['cat-file', '--buffer', '--batch-check=%(objectsize)'], {
    ...options,
    input: rows.map(([, , mode, hash = '']) => `${mode === '160000' ? '-' : hash}\n`).join(''),
  });
  const stored = sizes.split('\n');
  return rows.map(([, tag, , , name = '', size], place) => ({
    name,
    plain: tag === 'H' && size === stored[place],
    size: Number(size),
  }));
}
