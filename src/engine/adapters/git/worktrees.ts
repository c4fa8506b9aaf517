import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { escapeRegExp } from 'lodash-es';
import { listed } from '../../base/prose';
import type { Change } from '../../model/evidence';
import type { Merge, Worktrees } from '../../model/ports';
import { git, type GitOptions, ownIdentity, repositoryOf, splitOnNul } from './git';
import { mergeTrees, writeMerge } from './merge';
import type { GitTrees } from './trees';

/** Without its OpenCode config, a worktree would escape the project's permission rules. */
const alwaysCopied = [':(top,glob)**/opencode.json*', ':(top,glob)**/.opencode/**'];

/** Detached git worktrees, filled from a snapshot so that they hold uncommitted work too. */
export class GitWorktrees implements Worktrees {
  constructor(
    private readonly directory: string,
    private readonly store: string,
    private readonly trees: GitTrees,
  ) {}

  hasGit(): boolean {
    return repositoryOf(this.directory) !== undefined;
  }

  folderOf(id: string): string {
    return path.join(this.rootOf(id), path.relative(this.original(), this.directory));
  }

  isInOriginal(file: string): boolean {
    const isUnder = (folder: string): boolean => file.startsWith(folder + path.sep);
    return isUnder(this.original()) && !isUnder(this.store);
  }

  async snapshotOriginal(): Promise<string> {
    return (await this.trees.take(this.original())).id;
  }

  async create(id: string, start: string, ignored: string[]): Promise<void> {
    await this.remove(id);
    const root = this.rootOf(id);
    fs.mkdirSync(root, { recursive: true });
    const here = { cwd: this.directory };
    const linked =
      this.hasGit() && (await git(['rev-parse', '--verify', 'HEAD'], here).catch(() => false));
    if (linked) {
      await git(['worktree', 'add', '--detach', '--no-checkout', root], here);
      await git(['read-tree', 'HEAD'], { cwd: root });
    } else {
      await git(['init', '--quiet'], { cwd: root });
    }
    const env = { GIT_WORK_TREE: root, GIT_INDEX_FILE: path.join(this.store, id, 'index') };
    await git(['read-tree', start], this.trees.inRepository(env));
    await git(['checkout-index', '--all'], { ...this.trees.inRepository(env), cwd: root });
    fs.mkdirSync(this.folderOf(id), { recursive: true });
    await commitAll(root);
    await this.reviveSubmodules(root);
    await this.copyIgnored(id, ignored);
  }

  async snapshot(id: string, base?: string): Promise<string | undefined> {
    const root = this.rootOf(id);
    return fs.existsSync(root) ? (await this.trees.take(root, { keeping: base })).id : undefined;
  }

  async ignoredSince(id: string, time: number): Promise<string[]> {
    const root = this.rootOf(id);
    if (!fs.existsSync(root)) return [];
    const written: string[] = [];
    for (const file of await listIgnored({ cwd: root })) {
      const stats = await fs.promises.lstat(path.join(root, file)).catch(() => undefined);
      if (stats && stats.mtimeMs > time) written.push(file);
    }
    return written;
  }

  patch(from: string, to: string): Promise<string> {
    return git(['diff-tree', '--patch', '--find-renames', from, to], this.trees.inRepository());
  }

  async merge(base: string, result: string): Promise<Merge> {
    const current = await this.snapshotOriginal();
    return mergeTrees(this.trees, this.original(), { base, current, result });
  }

  async write(merge: Merge): Promise<Change[]> {
    const top = this.original();
    return (await writeMerge(this.trees, top, merge)).map((change) => ({
      ...change,
      path: path.relative(this.directory, path.join(top, change.path)).replaceAll(path.sep, '/'),
    }));
  }

  async remove(id: string): Promise<void> {
    const root = this.rootOf(id);
    await fs.promises.rm(path.join(this.store, id), {
      recursive: true,
      force: true,
      maxRetries: 5,
    });
    for (const folder of [root, this.folderOf(id)]) this.trees.forget(folder);
    // It fails for one that was never linked. `worktree prune` would also touch the user's own.
    await git(['worktree', 'remove', '--force', root], { cwd: this.directory }).catch(() => {});
  }

  /** Git does not look into a submodule's folder that is no repository, so edits there would be lost. */
  private async reviveSubmodules(root: string): Promise<void> {
    for (const entry of splitOnNul(await git(['ls-files', '--stage', '-z'], { cwd: root }))) {
      const folder = path.join(root, entry.slice(entry.indexOf('\t') + 1));
      if (entry.startsWith('160000') && fs.existsSync(folder))
        await git(['init', '--quiet'], { cwd: folder });
    }
  }

  private async copyIgnored(id: string, ignored: string[]): Promise<void> {
    const options = this.hasGit()
      ? { cwd: this.directory }
      : { ...this.trees.inRepository({ GIT_WORK_TREE: this.directory }), cwd: this.directory };
    const chosen = ignored.length ? await listIgnored(options, ...ignored) : [];
    await this.refusePointers(chosen);
    const files = [
      ...(await listIgnored(options, ...alwaysCopied, ':(top,glob,exclude)**/node_modules/**')),
      ...chosen,
    ];
    const folder = this.folderOf(id);
    for (const file of new Set(files)) {
      await fs.promises.cp(path.join(this.directory, file), path.join(folder, file), {
        recursive: true,
        verbatimSymlinks: true,
      });
    }
  }

  /** A copied virtual environment would have the worktree's tests import the user's own checkout. */
  private async refusePointers(files: string[]): Promise<void> {
    const original = this.original();
    const spellings = [original, pathToFileURL(original).pathname].map(escapeRegExp);
    const pointer = new RegExp(String.raw`(${spellings.join('|')})(?![\w.-])`);
    const pointing: string[] = [];
    for (const file of files)
      if (pointer.test(await textOf(path.join(this.directory, file)))) pointing.push(file);
    if (pointing.length === 0) return;
    throw new Error(
      `Files that taskwright.worktree.copyFiles copies point back at ${original}, so the worktree would use that folder and not its own: ${listed(pointing, 5)}. Take them out of that setting, and have taskwright.worktree.setUpCommand make them afresh.`,
    );
  }

  /** Named after the repository, which may since have been renamed, split or removed. */
  private rootOf(id: string): string {
    const parent = path.join(this.store, id, 'files');
    const entries = fs.existsSync(parent) ? fs.readdirSync(parent) : [];
    const made = entries.find((name) => fs.existsSync(path.join(parent, name, '.git')));
    return path.join(parent, made ?? path.basename(this.original()));
  }

  private original(): string {
    return repositoryOf(this.directory) ?? this.directory;
  }
}

/** With a clean `git status` there is nothing for a model to tidy away. No hook of the user's runs. */
async function commitAll(root: string): Promise<void> {
  const options = { cwd: root, env: ownIdentity };
  await git(['-c', 'core.safecrlf=false', 'add', '--all'], options);
  if (!(await git(['diff', '--cached', '--name-only'], options))) return;
  const noHooks = ['-c', `core.hooksPath=${path.join(root, '.git', 'none')}`];
  const message = 'Uncommitted work that the task began with';
  await git(
    [
      ...noHooks,
      '-c',
      'maintenance.auto=false',
      'commit',
      '--quiet',
      '--no-gpg-sign',
      '-m',
      message,
    ],
    options,
  );
}

async function listIgnored(options: GitOptions, ...pathspecs: string[]): Promise<string[]> {
  const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--'];
  return splitOnNul(await git([...args, ...pathspecs], options));
}

/** A link's target, or the content of a small file that is not binary. */
async function textOf(file: string): Promise<string> {
  const stats = await fs.promises.lstat(file);
  if (stats.isSymbolicLink()) return fs.promises.readlink(file);
  const text =
    stats.isFile() && stats.size < 2 ** 20 ? await fs.promises.readFile(file, 'utf8') : '';
  return text.includes('\0') ? '' : text;
}
