// A committed file need not be read or stored to be in a snapshot: the user's git has its hash and its
// bytes. So a private index starts as a copy of theirs, less every entry that may not be the file as it is.

import fs from 'node:fs';
import path from 'node:path';
import { git, gitList, type GitOptions, joinWithNul, offline } from './git';
import type { ObjectStore } from './objects';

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

/** Below this many files, one more process costs more than a pack saves. */
const fewestFilesForPack = 2000;

/** Writes `file`, and returns the names in it. The user's repository is only read, and never fetched into. */
export async function borrowIndex(
  directory: string,
  { head, index }: Lender,
  { file, mostBytes, objects }: { file: string; mostBytes: number; objects: ObjectStore },
): Promise<Set<string>> {
  // Git trusts an entry's times only if they are older than the index's own.
  await fs.promises.cp(index, file, { preserveTimestamps: true });
  const options = { cwd: directory, env: { ...offline, GIT_INDEX_FILE: file } };
  const [entries, staged] = await Promise.all([
    entriesIn(options),
    gitList(['diff-index', '--cached', '-z', '--name-only', head], options),
  ]);
  const [sizes] = await Promise.all([
    objects.sizesOf(entries.map(({ hash }) => hash)),
    entries.length >= fewestFilesForPack && objects.keepFoldersOf(head).catch(() => {}),
  ]);
  const names = new Set(entries.map(({ name }) => name));
  const drop = async (dropped: string[]): Promise<void> => {
    const settings = [`core.hooksPath=${file}.none`, 'core.splitIndex=false', 'index.sparse=false'];
    const flags = ['--no-split-index', '--no-untracked-cache', '--force-remove', '-z', '--stdin'];
    await git([...settings.flatMap((each) => ['-c', each]), 'update-index', ...flags], {
      ...options,
      input: joinWithNul(dropped),
    });
    for (const name of dropped) names.delete(name);
  };
  // A file that git converts, as for its line endings, differs in size from its blob.
  const unlike = entries.filter(
    ({ isWatched, size }, place) => !isWatched || size > mostBytes || size !== sizes[place],
  );
  await drop([...staged, ...unlike.map(({ name }) => name)]);
  // This comes last, because git would fetch the attributes of folders that are not checked out.
  const filtered = await gitList(['ls-files', '-z', '--', ':(exclude,attr:!filter)'], options);
  if (filtered.length > 0) await drop(filtered);
  return names;
}

interface Entry {
  name: string;
  hash: string;
  /** Whether this is a file whose changes git looks for. */
  isWatched: boolean;
  /** The file's size on disk. If the output of `--debug` ever changes, this is NaN and nothing is borrowed. */
  size: number;
}

async function entriesIn(options: GitOptions): Promise<Entry[]> {
  const listing = await git(['ls-files', '-z', '-v', '--stage', '--debug'], options);
  const entry = /^(\S) (\d+) (\w+) \d\t([^\0]*)\0(?: {2}(?!size).*\n)*(?: {2}size: (\d+).*\n)?/gm;
  return Array.from(listing.matchAll(entry), ([, tag, mode, hash = '', name = '', size]) => ({
    name,
    hash,
    isWatched: tag === 'H' && mode !== '160000',
    size: Number(size),
  }));
}
