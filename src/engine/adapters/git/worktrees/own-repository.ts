// Gives a worktree a git that sees its files as the user's does. A linked worktree would share the
// user's branches, stash and config, so this is a repository of its own that only reads their objects.

import fs from 'node:fs';
import path from 'node:path';
import { difference, intersection } from 'lodash-es';
import { isAtOrBelow } from '../../../base/paths';
import { encodeNames } from '../../file-names';
import { namesIn } from '../../system';
import { askGit, git, gitList, headOf, joinWithNul, ownIdentity } from '../git';
import { submodulesOf } from '../listing';

export interface Beginning {
  /** The commit to stand on. By default that is the user's HEAD. */
  commit?: string;
  /** Whether to check the commit's files out. Otherwise the files are there already. */
  checksOut: boolean;
  /** An index from an earlier use of the same files, which spares git from reading them all. */
  index?: string;
  /** Files and folders that stay ignored, whatever happens to .gitignore. */
  ignored?: string[];
}

export async function makeOwnRepository(
  original: string,
  root: string,
  { commit, checksOut, index, ignored = [] }: Beginning,
): Promise<void> {
  const own = path.join(root, '.git');
  const theirs = fs.existsSync(path.join(original, '.git')) ? await describe(original) : undefined;
  const head = commit ?? theirs?.head;
  const patterns = ignored.map((name) => `/${name.replace(/[\\*?[\s]/g, '\\$&')}\n`);
  const write = (name: string, text: string, flag = 'w'): void => {
    fs.mkdirSync(path.dirname(path.join(own, name)), { recursive: true });
    fs.writeFileSync(path.join(own, name), encodeNames(text), { flag });
  };
  for (const name of ['objects', 'refs']) fs.mkdirSync(path.join(own, name), { recursive: true });
  write('HEAD', `${head ?? 'ref: refs/heads/main'}\n`);
  write('config', configOver(theirs));
  if (theirs) {
    write('objects/info/alternates', `${path.join(theirs.common, 'objects')}\n`);
    write('packed-refs', theirs.refs);
    copySettings(theirs, own);
  }
  write('info/exclude', `\n${patterns.join('')}`, 'a');
  if (index && head && fs.existsSync(index)) copyIndex(index, path.join(own, 'index'));
  if (head) await mirrorCheckout(original, root, checksOut);
}

/** Git trusts an entry's times only if they are older than the index's own. */
export function copyIndex(from: string, to: string): void {
  fs.cpSync(from, to, { preserveTimestamps: true });
}

/** Fills the index from HEAD, leaves out what a sparse checkout does, and adds each submodule that is checked out. */
export async function mirrorCheckout(
  original: string,
  root: string,
  checksOut: boolean,
): Promise<void> {
  const options = { cwd: root };
  const readTree = ['-c', 'submodule.recurse=false', 'read-tree', '--reset'];
  const mark = (flag: string, names: string[]): Promise<unknown> =>
    git(['update-index', flag, '-z', '--stdin'], { ...options, input: joinWithNul(names) });
  const [skipped, skippedBefore] = await Promise.all([skippedIn(original), skippedIn(root)]);
  const wantedAgain = difference(skippedBefore, skipped);
  if (wantedAgain.length > 0) await mark('--no-skip-worktree', wantedAgain);
  await git([...readTree, ...(checksOut ? ['-u'] : []), 'HEAD'], options);
  if (skipped.length > 0)
    await mark(
      '--skip-worktree',
      intersection(skipped, await gitList(['ls-files', '-z'], options)),
    );

  for (const name of await submodulesOf(root)) {
    const [source, folder] = [path.join(original, name), path.join(root, name)];
    if (fs.existsSync(source)) fs.mkdirSync(folder, { recursive: true });
    if (!fs.existsSync(path.join(source, '.git')) || !(await headOf(source))) continue;
    const pinned = checksOut && (await askGit(['rev-parse', `HEAD:${name}`], root));
    const commit =
      pinned && (await askGit(['rev-parse', '--verify', `${pinned}^{commit}`], source));
    await makeOwnRepository(source, folder, { commit: commit || undefined, checksOut });
  }
}

async function skippedIn(cwd: string): Promise<string[]> {
  const entries = await gitList(['ls-files', '-z', '-t'], { cwd });
  return entries.filter((entry) => entry.startsWith('S')).map((entry) => entry.slice(2));
}

/** With a clean `git status` there is nothing for a model to tidy away. No hook of the user's runs. */
export async function commitAll(root: string, except: string[]): Promise<void> {
  const submodules = await submodulesOf(root);
  for (const folder of submodules) {
    const inner = except.filter((name) => isAtOrBelow(folder, name));
    if (fs.existsSync(path.join(root, folder, '.git')))
      await commitAll(
        path.join(root, folder),
        inner.map((name) => path.posix.relative(folder, name)),
      );
  }
  const excluded = except
    .filter((name) => !submodules.some((folder) => isAtOrBelow(folder, name)))
    .map((name) => `:(exclude,literal)${name}`);
  const options = { cwd: root, env: ownIdentity };
  await git(['-c', 'core.safecrlf=false', 'add', '--all', '--sparse', '--', ...excluded], options);
  if (
    !(await git(
      ['diff', '--cached', '--name-only', '--no-renames', '--ignore-submodules=none'],
      options,
    ))
  )
    return;
  const commit = [
    'commit',
    '--quiet',
    '--no-gpg-sign',
    '-m',
    'Uncommitted work that the task began with',
  ];
  await git(['-c', `core.hooksPath=${path.join(root, '.git', 'none')}`, ...commit], options);
}

/** The files of submodules that were checked out only in the worktree, and not changed there. They are no work to apply. */
export async function fetchedSubmoduleFiles(original: string, root: string): Promise<string[]> {
  const files: string[] = [];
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

/** The user's repository. `common` is shared by all its worktrees, and `own` belongs to this checkout. */
interface Repository {
  common: string;
  own: string;
  objectFormat: string;
  head?: string;
  /** As the file `packed-refs` has them. */
  refs: string;
}

async function describe(cwd: string): Promise<Repository> {
  const paths = ['--path-format=absolute', '--git-common-dir', '--git-dir'];
  const kinds = ['heads', 'tags', 'remotes'].map((kind) => `refs/${kind}`);
  const [facts, refs] = await Promise.all([
    git(['rev-parse', ...paths, '--show-object-format', '--revs-only', 'HEAD'], { cwd }),
    git(['for-each-ref', '--format=%(objectname) %(refname)', ...kinds], { cwd }),
  ]);
  const [common = '', own = '', objectFormat = '', head] = facts.split('\n');
  return { common, own, objectFormat, head: head || undefined, refs };
}

/** The user's config is read through an include, so `git config` in the worktree cannot write to it. */
function configOver(theirs: Repository | undefined): string {
  const quoted = (...parts: string[]): string => JSON.stringify(path.join(...parts));
  const inherited = theirs && [
    `[extensions] objectFormat = ${theirs.objectFormat}`,
    `[include] path = ${quoted(theirs.common, 'config')}`,
    `[include] path = ${quoted(theirs.own, 'config.worktree')}`,
    // Git LFS finds the user's large files through the alternates, and must not add to them or prune them.
    '[lfs] storage = lfs',
  ];
  return [
    ...(inherited ?? []),
    `[core] repositoryFormatVersion = ${theirs ? 1 : 0}`,
    ...['bare', 'splitIndex', 'fsmonitor', 'untrackedCache'].map((key) => `[core] ${key} = false`),
    '[core] longpaths = true',
    '[index] sparse = false',
    '[gc] auto = 0',
    '[maintenance] auto = false\n',
  ].join('\n');
}

function copySettings(theirs: Repository, own: string): void {
  const hooks = namesIn(path.join(theirs.common, 'hooks'))
    .filter((name) => !name.endsWith('.sample'))
    .map((name) => `hooks/${name}`);
  for (const name of [
    'info/exclude',
    'info/attributes',
    'info/sparse-checkout',
    'shallow',
    ...hooks,
  ]) {
    const source = path.join(name === 'info/sparse-checkout' ? theirs.own : theirs.common, name);
    if (fs.existsSync(source))
      fs.cpSync(source, path.join(own, name), { recursive: true, dereference: true });
  }
}
