// Which of a folder's files count, and what each of them is.

import fs from 'node:fs';
import path from 'node:path';
import { dependencyAndCacheFolders } from '../../model/file-kinds';
import { encodeNames } from '../file-names';
import { GitFailed, gitList, nameOf, repositoryOf } from './git';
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
): Promise<Map<string, { isTracked: boolean }>> {
  const args = ['ls-files', '-z', '--stage', '--others', '--exclude-standard', '-t'];
  const inRepository = await gitList(args, { cwd: directory }).catch((error: unknown) => {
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
    : await gitList([...args, ...dependenciesAndCaches], standalone);
  const files = new Map<string, { isTracked: boolean }>();
  const nested: string[] = [];
  for (const entry of entries) {
    const name = entry.startsWith('?') ? entry.slice(2) : entry.slice(entry.indexOf('\t') + 1);
    if (name.endsWith('/') || entry.startsWith('160000 ', 2)) nested.push(name.replace(/\/$/, ''));
    else files.set(name, { isTracked: !entry.startsWith('?') });
  }
  for (const name of nested) {
    const folder = path.join(directory, name);
    if (!fs.existsSync(path.join(folder, '.git'))) continue;
    for (const [inner, facts] of await listFiles(folder, emptyRepository))
      files.set(`${name}/${inner}`, facts);
  }
  return files;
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
