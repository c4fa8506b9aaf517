// Gives a worktree's files a git that sees them as the user's does.

import fs from 'node:fs';
import path from 'node:path';
import type { Start } from '../../model/git-ports';
import { askGit, git, gitList, headOf, joinWithNul, ownIdentity } from './git';

/** Makes `root` a worktree of `original`, or a new repository where there is no commit. The files of a snapshot are the caller's to write. */
export async function linkWorktree(original: string, root: string, start: Start): Promise<void> {
  const head = fs.existsSync(path.join(original, '.git')) && (await headOf(original));
  if (!head) return void (await git(['init', '--quiet'], { cwd: root }));
  const args = ['worktree', 'add', '--detach', '--no-checkout', root, start.commit ?? head];
  await git(args, { cwd: original });
  await mirrorCheckout(original, root, start.files === undefined);
}

/** With a clean `git status` there is nothing for a model to tidy away. No hook of the user's runs. */
export async function commitAll(root: string): Promise<void> {
  for (const name of await submodulesOf(root))
    if (fs.existsSync(path.join(root, name, '.git'))) await commitAll(path.join(root, name));
  const options = { cwd: root, env: ownIdentity };
  await git(['-c', 'core.safecrlf=false', 'add', '--all', '--sparse'], options);
  if (!(await git(['diff', '--cached', '--name-only', '--ignore-submodules=none'], options)))
    return;
  const settings = [`core.hooksPath=${path.join(root, '.git', 'none')}`, 'maintenance.auto=false'];
  const commit = [
    'commit',
    '--quiet',
    '--no-gpg-sign',
    '-m',
    'Uncommitted work that the task began with',
  ];
  await git([...settings.flatMap((each) => ['-c', each]), ...commit], options);
}

/** The files of submodules that were checked out only in the worktree, and not changed there. They are no work to apply. */
export async function fetchedSubmoduleFiles(original: string, root: string): Promise<string[]> {
  const files: string[] = [];
  if (!fs.existsSync(path.join(root, '.gitmodules'))) return files;
  for (const name of await submodulesOf(root).catch(() => [])) {
    const cwd = path.join(root, name);
    const isHereOnly =
      fs.existsSync(path.join(cwd, '.git')) &&
      fs.existsSync(path.join(original, name)) &&
      !fs.existsSync(path.join(original, name, '.git'));
    if (!isHereOnly || (await git(['status', '--porcelain'], { cwd }))) continue;
    const pinned = await git(['ls-files', '--stage', '--', name], { cwd: original }).catch(
      () => '',
    );
    if (!pinned.includes((await headOf(cwd)) ?? '')) continue;
    const names = await gitList(['ls-files', '-z', '--recurse-submodules'], { cwd });
    for (const file of names) files.push(`${name}/${file}`);
  }
  return files;
}

/** Fills the index, leaves out what a sparse checkout does, and clones each submodule that is checked out. */
async function mirrorCheckout(original: string, root: string, asCommitted: boolean): Promise<void> {
  await git(['read-tree', 'HEAD'], { cwd: root });
  const tracked = new Set(await gitList(['ls-files', '-z'], { cwd: root }));
  const skipped = (await gitList(['ls-files', '-z', '-t'], { cwd: original }))
    .filter((entry) => entry.startsWith('S') && tracked.has(entry.slice(2)))
    .map((entry) => entry.slice(2));
  if (skipped.length > 0) {
    const input = joinWithNul(skipped);
    await git(['update-index', '--skip-worktree', '-z', '--stdin'], { cwd: root, input });
  }

  if (asCommitted) await git(['checkout-index', '--all', '--index'], { cwd: root });
  for (const name of await submodulesOf(root)) {
    const [source, folder] = [path.join(original, name), path.join(root, name)];
    if (fs.existsSync(source)) fs.mkdirSync(folder, { recursive: true });
    const head = fs.existsSync(path.join(source, '.git')) && (await headOf(source));
    if (!head) continue;
    const inside = { cwd: folder };
    await git(['clone', '--quiet', '--no-checkout', '--origin=origin', '--', source, '.'], inside);
    const pinned = asCommitted && (await askGit(['rev-parse', `HEAD:${name}`], root));
    const there = pinned && (await askGit(['rev-parse', '--verify', `${pinned}^{commit}`], folder));
    await git(['update-ref', '--no-deref', 'HEAD', there || head], inside);
    const url = await git(['remote', 'get-url', 'origin'], { cwd: source }).catch(() => '');
    if (url) await git(['remote', 'set-url', '--', 'origin', url.trim()], inside);
    await mirrorCheckout(source, folder, asCommitted);
  }
}

export async function submodulesOf(cwd: string): Promise<string[]> {
  return (await gitList(['ls-files', '--stage', '-z'], { cwd }))
    .filter((entry) => entry.startsWith('160000'))
    .map((entry) => entry.slice(entry.indexOf('\t') + 1));
}
