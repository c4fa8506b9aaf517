// Which of a folder's files count. Names have one character a byte, so that one that is not UTF-8
// goes back to git as it came.

import fs from 'node:fs';
import path from 'node:path';
import { gitBytes, GitFailed, type GitOptions, splitOnNul } from './git';

/** Without git there may be no .gitignore either, and these would bury the real changes. */
const dependenciesAndCaches =
  'node_modules bower_components .venv venv __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .gradle .next .nuxt .turbo .cache'
    .split(' ')
    .map((name) => `--exclude=${name}/`);

/**
 * Tracked and untracked files, with those of submodules and nested repositories. Some may be deleted.
 * `emptyRepository` stands in where the folder has none.
 */
export async function listFiles(directory: string, emptyRepository: string): Promise<Set<string>> {
  const args = ['ls-files', '-z', '--stage', '--others', '--exclude-standard', '-t'];
  const inRepository = await rawEntries(args, { cwd: directory }).catch((error: unknown) => {
    if (error instanceof GitFailed && error.outsideRepository) return [];
    throw error;
  });
  // A folder that its repository ignores as a whole is treated like one without a repository.
  const standalone = {
    env: { GIT_DIR: emptyRepository, GIT_WORK_TREE: directory },
    cwd: directory,
  };
  const entries = inRepository.length
    ? inRepository
    : await rawEntries([...args, ...dependenciesAndCaches], standalone);
  const files = new Set<string>();
  const nested: string[] = [];
  for (const entry of entries) {
    const name = entry.startsWith('?') ? entry.slice(2) : entry.slice(entry.indexOf('\t') + 1);
    if (name.endsWith('/') || entry.startsWith('160000 ', 2)) nested.push(name.replace(/\/$/, ''));
    else files.add(name);
  }
  for (const name of nested) {
    const folder = path.join(directory, Buffer.from(name, 'latin1').toString());
    if (!fs.existsSync(path.join(folder, '.git'))) continue;
    for (const inner of await listFiles(folder, emptyRepository)) files.add(`${name}/${inner}`);
  }
  return files;
}

export async function rawEntries(args: string[], options: GitOptions): Promise<string[]> {
  return splitOnNul((await gitBytes(args, options)).toString('latin1'));
}

/** `absent` is also a tracked file that has become a folder, or whose folder has become a link. */
export type FileKind = 'plain' | 'absent' | 'large' | 'unreadable';

/** Returns what tells the kind of each name in a folder, for as long as nothing moves. */
export function fileKinds(directory: string, mostBytes: number): (name: string) => FileKind {
  const root = Buffer.from(directory + path.sep);
  const fullPath = (name: string): Buffer => Buffer.concat([root, Buffer.from(name, 'latin1')]);
  const stat = (name: string): fs.Stats | undefined =>
    fs.lstatSync(fullPath(name), { throwIfNoEntry: false });
  const folders = new Map([['.', true]]);
  const isFolder = (name: string): boolean => {
    const known =
      folders.get(name) ?? (isFolder(path.posix.dirname(name)) && !!stat(name)?.isDirectory());
    folders.set(name, known);
    return known;
  };
  return (name) => {
    try {
      const stats = isFolder(path.posix.dirname(name)) ? stat(name) : undefined;
      if (!stats?.isFile()) return stats?.isSymbolicLink() ? 'plain' : 'absent';
      fs.closeSync(fs.openSync(fullPath(name), 'r'));
      return stats.size > mostBytes ? 'large' : 'plain';
    } catch (error) {
      return (error as NodeJS.ErrnoException).code === 'ENOENT' ? 'absent' : 'unreadable';
    }
  };
}
