import fs from 'node:fs';
import path from 'node:path';
import { compact, groupBy, intersection, zip } from 'lodash-es';
import { messageOf } from '../../base/errors';
import { isToolOutput } from '../../model/file-kinds';
import type { Checkout, GitOperation } from '../../model/ports';
import type { Heads } from '../../model/task';
import type { Files } from '../../model/trees';
import { askGit, git, headOf, nameOf, repositoryOf, splitOnNul } from './git';
import { requireGit } from './installed';
import { listIgnored } from './listing';
import { readObjects } from './objects';
import { partsOf, versionsInTree } from './versions';
import { walk } from './worktrees/walk';

const mostIgnoredWatched = 5000;

/** What git keeps in its folder while each of its operations waits for the user. */
const signs: [string, GitOperation][] = [
  ['rebase-merge', 'rebase'],
  ['rebase-apply/applying', 'am'],
  ['rebase-apply', 'rebase'],
  ['MERGE_HEAD', 'merge'],
  ['CHERRY_PICK_HEAD', 'cherry-pick'],
  ['REVERT_HEAD', 'revert'],
];

/** The user's repository is only read, except to put back a stash entry or a branch. */
export const gitCheckout: Checkout = {
  exists: (directory) => fs.existsSync(directory),

  async problemWith(directory) {
    if (!fs.existsSync(directory))
      return `The folder ${directory} has been moved or deleted. Put it back, and try again.`;
    const problemOf = (attempt: Promise<unknown>): Promise<string> =>
      attempt.then(() => '', messageOf);
    const [unfit, failure] = await Promise.all([
      problemOf(requireGit()),
      problemOf(git(['rev-parse', '--git-dir'], { cwd: directory })),
    ]);
    if (unfit) return `${unfit} Get it from https://git-scm.com/downloads, and try again.`;
    const remedy = /git config --global --add safe\.directory .*/.exec(failure)?.[0];
    return (
      remedy &&
      `Git does not trust this repository, because another user owns it. If you trust it, run this and try again: ${remedy}`
    );
  },

  async operationIn(directory) {
    const folder =
      repositoryOf(directory) && (await askGit(['rev-parse', '--absolute-git-dir'], directory));
    return folder ? signs.find(([name]) => fs.existsSync(path.join(folder, name)))?.[1] : undefined;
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

  async committed(directory, commit, paths) {
    const contents = new Map<string, Buffer>();
    if (!commit) return contents;
    const byRepository = groupBy(paths, (file) =>
      enclosingRepository(path.resolve(directory, file)),
    );
    for (const [cwd, files] of Object.entries(byRepository)) {
      const names = files.map((file) => nameOf(cwd, path.resolve(directory, file)));
      // A submodule has commits of its own.
      const revision = cwd === enclosingRepository(directory) ? commit : 'HEAD';
      const versions = await versionsInTree(revision, names, { cwd }).catch((): Files => new Map());
      const hashes = names.map((name) => partsOf(versions.get(name) ?? '').hash);
      const blobs = await readObjects(compact(hashes), { cwd });
      for (const [file = '', hash = ''] of zip(files, hashes)) {
        const content = blobs.get(hash);
        if (content) contents.set(file, content);
      }
    }
    return contents;
  },

  async committedFolders(directory, commit, paths) {
    const list = await askGit(['ls-tree', '-r', '-d', '--name-only', '-z', commit], directory);
    return intersection(paths, splitOnNul(list ?? ''));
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

  heads: headsOf,

  async goBack(directory, { from, branches }) {
    const run = (...args: string[]): Promise<string> => git(args, { cwd: directory });
    const now = await headsOf(directory);
    const harmed = branches.filter(
      ({ name, to, isForward }) => !isForward && now.tips[name] === to,
    );
    for (const { name, from: tip, to = '' } of harmed)
      await (name === now.branch
        ? run('reset', '--keep', tip)
        : run('update-ref', `refs/heads/${name}`, tip, to));
    if ((from.branch ?? from.commit) === (now.branch ?? now.commit)) return;
    const target = from.branch ? `refs/heads/${from.branch}` : (from.commit ?? '');
    // Commits that were made on top stay in the files, as staged changes.
    if ((await askGit(['merge-base', '--is-ancestor', target, 'HEAD'], directory)) === undefined)
      await run('switch', ...(from.branch ? [from.branch] : ['--detach', target]));
    else if (from.branch) await run('symbolic-ref', 'HEAD', target);
    else await run('update-ref', '--no-deref', 'HEAD', target);
  },

  async ignored(directory) {
    const top = repositoryOf(directory);
    if (top === undefined) return [];
    const roots = (await listIgnored(top, top)).filter((root) => !isToolOutput(root));
    const files: string[] = [];
    await walk(top, roots, (name, stats) => {
      if (!stats.isDirectory() && !isToolOutput(name)) files.push(name);
      return files.length <= mostIgnoredWatched && !isToolOutput(name);
    }).catch(() => {});
    const names = files.length > mostIgnoredWatched ? roots : files;
    return names.map((name) => nameOf(directory, path.join(top, name)));
  },
};

async function headsOf(directory: string): Promise<Heads> {
  const format = '--format=%(HEAD)%(objectname) %(refname:lstrip=2)';
  const listing = await git(['for-each-ref', format, 'refs/heads'], { cwd: directory }).catch(
    () => '',
  );
  const rows = [...listing.matchAll(/^(.)(\w+) (.+)$/gm)];
  const tips = Object.fromEntries(rows.map(([, , tip = '', name = '']) => [name, tip]));
  const [, , commit, branch] = rows.find(([, mark]) => mark === '*') ?? [];
  if (branch) return { branch, commit, tips };
  const unborn = await askGit(['symbolic-ref', '--short', 'HEAD'], directory);
  return { branch: unborn, commit: await headOf(directory), tips };
}

function enclosingRepository(place: string): string {
  const above = path.dirname(place);
  return above === place || fs.existsSync(path.join(place, '.git'))
    ? place
    : enclosingRepository(above);
}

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
