// Which of a folder's files count, and what each of them is.

import fs from 'node:fs';
import path from 'node:path';
import { dependencyAndCacheFolders } from '../../model/file-kinds';
import { encodeNames } from '../file-names';
import { git, GitFailed, gitList, joinWithNul, nameOf, offline, repositoryOf } from './git';
import { modes } from './versions';

/** Without git there may be no .gitignore either, and these would bury the real changes. */
const dependenciesAndCaches = dependencyAndCacheFolders.map((name) => `--exclude=${name}/`);

/**
 * Tracked and untracked files, with those of submodules and nested repositories. Some may be deleted.
 * `emptyRepository` stands in where the folder has none.
 */
export async function listFiles(
  directory: string,
  emptyRepository: string,
): Promise<{ all: Set<string>; untracked: Set<string> }> {
  const [tracked, others] = [['--stage'], ['--others', '--exclude-standard']];
  const list = (flags: string[], env = {}): Promise<string[]> =>
    gitList(['ls-files', '-z', '-t', ...flags], { cwd: directory, env: { ...offline, ...env } });
  const inRepository = await list([...tracked, ...others]).catch(async (error: unknown) => {
    if (error instanceof GitFailed && error.outsideRepository) return [];
    if (!(error instanceof GitFailed && error.lacksObject)) throw error;
    // The index names a .gitignore that a partial clone has not fetched, so that one is passed over.
    const withoutIndex = { GIT_INDEX_FILE: path.join(emptyRepository, 'none') };
    return [...(await list(others, withoutIndex)), ...(await list(tracked))];
  });
  // A folder that its repository ignores as a whole is treated like one without a repository.
  const standalone = { GIT_DIR: emptyRepository, GIT_WORK_TREE: directory };
  const entries = inRepository.length
    ? inRepository
    : await list([...tracked, ...others, ...dependenciesAndCaches], standalone);
  const [all, untracked] = [new Set<string>(), new Set<string>()];
  const nested: string[] = [];
  for (const entry of entries) {
    const isUntracked = entry.startsWith('?');
    const name = entry.slice(isUntracked ? 2 : entry.indexOf('\t') + 1);
    if (name.endsWith('/') || entry.startsWith('160000 ', 2)) {
      nested.push(name.replace(/\/$/, ''));
      continue;
    }
    all.add(name);
    if (isUntracked) untracked.add(name);
    else if (untracked.size > 0) untracked.delete(name);
  }
  for (const name of nested) {
    const folder = path.join(directory, name);
    if (!fs.existsSync(path.join(folder, '.git'))) continue;
    const inner = await listFiles(folder, emptyRepository);
    for (const file of inner.all) all.add(`${name}/${file}`);
    for (const file of inner.untracked) untracked.add(`${name}/${file}`);
  }
  return { all, untracked };
}

/** Whether git ignores one of some untracked files, or cannot tell. */
export async function mayIgnoreAny(cwd: string, files: string[]): Promise<boolean> {
  if (files.length === 0) return false;
  const input = joinWithNul(files.map((file) => `./${file}`));
  const noneIsIgnored = 1;
  return git(['check-ignore', '--no-index', '-z', '--stdin'], { cwd, input }).then(
    () => true,
    (error: unknown) => !(error instanceof GitFailed && error.status === noneIsIgnored),
  );
}

/** The ignored files and folders of a checkout and its submodules, without those that lie in another. */
export async function listIgnored(top: string, emptyRepository: string): Promise<string[]> {
  const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  const standalone = { env: { GIT_DIR: emptyRepository, GIT_WORK_TREE: top }, cwd: top };
  const entries = await (fs.existsSync(path.join(top, '.git'))
    ? gitList(args, { cwd: top })
    : gitList([...args, ...dependenciesAndCaches], standalone));
  const names = entries.map((entry) => entry.replace(/\/$/, ''));
  // Git also lists a folder that no pattern matches, if all that it holds is ignored.
  const holders = new Set(names.flatMap(foldersAbove));
  const roots = names.filter((name) => !holders.has(name));
  for (const name of await submodulesOf(top))
    if (fs.existsSync(path.join(top, name, '.git')))
      for (const inner of await listIgnored(path.join(top, name), emptyRepository))
        roots.push(`${name}/${inner}`);
  return roots;
}

/** Those of `roots`, which are paths from the top, that hold a file which one of the pathspecs names. */
export async function rootsMatching(
  directory: string,
  pathspecs: string[],
  roots: string[],
): Promise<string[]> {
  const top = pathspecs.length > 0 && repositoryOf(directory);
  if (!top) return [];
  const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--'];
  const names = (await gitList([...args, ...pathspecs], { cwd: directory })).map((file) =>
    nameOf(top, path.join(directory, file)),
  );
  const matched = withFoldersAbove(names);
  return roots.filter((root) => matched.has(root));
}

export async function submodulesOf(cwd: string): Promise<string[]> {
  if (!fs.existsSync(path.join(cwd, '.gitmodules')) || !fs.existsSync(path.join(cwd, '.git')))
    return [];
  return (await gitList(['ls-files', '--stage', '-z'], { cwd }))
    .filter((entry) => entry.startsWith('160000'))
    .map((entry) => entry.slice(entry.indexOf('\t') + 1));
}

/** `absent` is also a tracked file that has become a folder, or whose folder has become a link. */
export type FileKind = 'plain' | 'absent' | 'large' | 'unreadable';

const ifPresent = { throwIfNoEntry: false };

export function statsOf(file: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(encodeNames(file), ifPresent);
  } catch {
    // A part of its path is no folder, or cannot be entered.
    return undefined;
  }
}

/** The nearest comes first. The last is the root, or `.` for a relative path. */
export function foldersAbove(file: string): string[] {
  const folder = path.dirname(file);
  return folder === file ? [] : [folder, ...foldersAbove(folder)];
}

export function withFoldersAbove(files: string[]): Set<string> {
  return new Set(files.flatMap((file) => [file, ...foldersAbove(file)]));
}

/** Returns a function that tells whether a path is a folder that no link leads to, for as long as no folder moves. */
export function realFolders(directory: string): (name: string) => boolean {
  const folders = new Map([['.', true]]);
  const isFolder = (name: string): boolean => {
    const known =
      folders.get(name) ??
      (isFolder(path.posix.dirname(name)) &&
        !!fs.lstatSync(encodeNames(path.resolve(directory, name)), ifPresent)?.isDirectory());
    folders.set(name, known);
    return known;
  };
  return isFolder;
}

/** Returns a function that tells the kind of each file in a folder, for as long as no folder moves. */
export function fileKinds(directory: string, mostBytes: number): (name: string) => FileKind {
  return lookingInto(directory, (file, stats) => {
    if (!stats.isFile()) return 'plain';
    fs.closeSync(fs.openSync(file, 'r'));
    return stats.size > mostBytes ? 'large' : 'plain';
  });
}

/** A file or a link, as git would store it. */
export interface Entry {
  mode: string;
  content: Buffer;
}

/** Like `fileKinds`, but the function reads each plain file. */
export function fileEntries(
  directory: string,
  mostBytes: number,
): (name: string) => Entry | Exclude<FileKind, 'plain'> {
  return lookingInto(directory, (file, stats) => {
    if (!stats.isFile()) return { mode: modes.link, content: fs.readlinkSync(file, 'buffer') };
    const mode = stats.mode & 0o100 ? modes.executable : modes.plain;
    return stats.size > mostBytes ? 'large' : { mode, content: fs.readFileSync(file) };
  });
}

function lookingInto<Found>(
  directory: string,
  look: (file: string | Buffer, stats: fs.Stats) => Found,
): (name: string) => Found | 'absent' | 'unreadable' {
  const isFolder = realFolders(directory);
  return (name) => {
    try {
      const file = encodeNames(path.resolve(directory, name));
      const stats = isFolder(path.posix.dirname(name)) ? fs.lstatSync(file, ifPresent) : undefined;
      return stats?.isFile() || stats?.isSymbolicLink() ? look(file, stats) : 'absent';
    } catch (error) {
      return (error as NodeJS.ErrnoException).code === 'ENOENT' ? 'absent' : 'unreadable';
    }
  };
}
