import fs from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../base/errors';
import type { Checkout } from '../../model/ports';
import { readFile } from '../system';
import { askGit, git, headOf, nameOf, repositoryOf, splitOnNul } from './git';

/** It only reads the user's repository, except to put back a stash entry. */
export const gitCheckout: Checkout = {
  exists: (directory) => fs.existsSync(directory),

  async problemWith(directory) {
    if (!fs.existsSync(directory))
      return `The folder ${directory} has been moved or deleted. Put it back, and try again.`;
    const failure = await git(['rev-parse', '--git-dir'], { cwd: directory }).then(
      () => '',
      messageOf,
    );
    const remedy = /git config --global --add safe\.directory .*/.exec(failure)?.[0];
    return (
      remedy &&
      `Git does not trust this repository, because another user owns it. If you trust it, run this and try again: ${remedy}`
    );
  },

  async uncommitted(directory) {
    const top = repositoryOf(directory);
    if (top === undefined) return undefined;
    const [files, head, branch] = await Promise.all([
      uncommittedIn(top),
      headOf(top),
      askGit(['symbolic-ref', '--short', 'HEAD'], top),
    ]);
    const paths = files.map((file) => nameOf(directory, file));
    return { commit: head, branch, paths: [...new Set(paths)] };
  },

  committed(directory, commit, name) {
    const blob = (revision: string, file: string, cwd: string): Promise<string> =>
      git(['cat-file', 'blob', `${revision}:./${file}`], { cwd });
    const { dir, base } = path.parse(path.resolve(directory, name));
    // A submodule has commits of its own.
    return blob(commit, name, directory).catch(() =>
      repositoryOf(dir) === repositoryOf(directory)
        ? undefined
        : blob('HEAD', base, dir).catch(() => undefined),
    );
  },

  async stashes(directory) {
    const list = await git(['stash', 'list', '-z', '--format=%H %gs'], { cwd: directory }).catch(
      () => '',
    );
    return splitOnNul(list).map((entry) => {
      const space = entry.indexOf(' ');
      return { commit: entry.slice(0, space), message: entry.slice(space + 1) };
    });
  },

  async putBack(directory, { commit, message }) {
    await git(['stash', 'store', '--message', message, commit], { cwd: directory });
  },
};

/** Full paths, with those in submodules and nested repositories. */
async function uncommittedIn(top: string): Promise<string[]> {
  const args = [
    'status',
    '--porcelain',
    '-z',
    '--no-renames',
    '--untracked-files=all',
    '--ignore-submodules=none',
  ];
  const files: string[][] = [];
  for (const entry of splitOnNul(await git(args, { cwd: top }))) {
    const file = path.join(top, entry.slice(3));
    files.push(fs.existsSync(path.join(file, '.git')) ? await uncommittedIn(file) : [file]);
  }
  return files.flat();
}

/**
 * The worktrees under `storage` that were made from this repository before it was moved. Tasks are
 * stored by their folder's path, so nothing else leads to that work.
 */
export function worktreesLeftBehind(directory: string, storage: string): string[] {
  const list = path.join(directory, '.git', 'worktrees');
  return (fs.existsSync(list) ? fs.readdirSync(list) : []).flatMap((name) => {
    const root = path.dirname(readFile(path.join(list, name), 'gitdir')?.trim() ?? '');
    const back = root.startsWith(storage) && readFile(root, '.git')?.replace('gitdir:', '').trim();
    return back && !fs.existsSync(path.resolve(root, back)) ? root : [];
  });
}
