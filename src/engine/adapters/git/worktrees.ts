import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { difference, escapeRegExp } from 'lodash-es';
import { limits } from '../../base/limits';
import { listed } from '../../base/prose';
import type { Change, Version } from '../../model/evidence';
import type { Merge, Worktrees } from '../../model/ports';
import { readFile } from '../system';
import { git, type GitOptions, nameOf, repositoryOf, splitOnNul } from './git';
import { commitAll, fetchedFiles, link } from './linking';
import { mergeTrees, writeMerge } from './merge';
import { mergeRulesIn } from './merge-file';
import { fingerprintOf } from './snapshots';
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
    return (await this.trees.take(this.original(), { without: await this.largeFiles() })).id;
  }

  async create(id: string, start: string, ignored: string[]): Promise<void> {
    await this.remove(id);
    const root = this.rootOf(id);
    fs.mkdirSync(root, { recursive: true });
    await link(this.original(), root);
    const env = { GIT_WORK_TREE: root, GIT_INDEX_FILE: path.join(this.store, id, 'index') };
    await git(['read-tree', start], this.trees.objects.withLent(env));
    await git(['checkout-index', '--all'], { ...this.trees.objects.withLent(env), cwd: root });
    fs.mkdirSync(this.folderOf(id), { recursive: true });
    await commitAll(root);
    await this.copyLarge(id);
    await this.copyIgnored(id, ignored);
  }

  async snapshot(id: string, base?: string): Promise<string | undefined> {
    const root = this.rootOf(id);
    if (!fs.existsSync(root)) return undefined;
    const without = [...this.untouchedCopies(id), ...(await fetchedFiles(this.original(), root))];
    return (await this.trees.take(root, { keeping: base, without })).id;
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

  async patch(from: string, to: string): Promise<string> {
    const files = (await this.trees.diff(from, to)).map((change) => change.path);
    const rules = [...(await mergeRulesIn(this.original(), files)).values()];
    const endings = rules.some((rule) => rule.anyLineEnding) ? ['--ignore-cr-at-eol'] : [];
    const args = ['diff-tree', '--patch', '--find-renames', ...endings, from, to];
    return git(args, this.trees.objects.withLent());
  }

  async merge(base: string, result: string): Promise<Merge> {
    const current = await this.snapshotOriginal();
    return mergeTrees(this.trees, this.original(), { base, current, result });
  }

  async write(merge: Merge): Promise<Change[]> {
    const top = this.original();
    return (await writeMerge(this.trees, top, merge)).map((change) => ({
      ...change,
      path: nameOf(this.directory, path.join(top, change.path)),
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

  /** Untracked files that are too large to store. They go into a worktree as plain copies. */
  private async largeFiles(): Promise<string[]> {
    const cwd = this.original();
    const { large } = await this.trees.take(cwd, { mostBytes: limits.storedFileBytes });
    if (large.length === 0 || !this.hasGit()) return large;
    const env = { GIT_LITERAL_PATHSPECS: '1' };
    return difference(
      large,
      splitOnNul(await git(['ls-files', '-z', '--', ...large], { cwd, env })),
    );
  }

  private async copyLarge(id: string): Promise<void> {
    const copies: [string, Version][] = [];
    for (const name of await this.largeFiles()) {
      const copy = path.join(this.rootOf(id), name);
      await fs.promises.cp(path.join(this.original(), name), copy, {
        mode: fs.constants.COPYFILE_FICLONE,
      });
      copies.push([name, fingerprintOf(copy)]);
    }
    fs.writeFileSync(path.join(this.store, id, 'large.json'), JSON.stringify(copies));
  }

  /** A copy that has been changed is work, and is stored like any other. */
  private untouchedCopies(id: string): string[] {
    const copies = JSON.parse(readFile(path.join(this.store, id), 'large.json') ?? '[]') as [
      string,
      Version,
    ][];
    return copies
      .filter(([name, version]) => fingerprintOf(path.join(this.rootOf(id), name)) === version)
      .map(([name]) => name);
  }

  private async copyIgnored(id: string, ignored: string[]): Promise<void> {
    const options = this.hasGit()
      ? { cwd: this.directory }
      : { ...this.trees.objects.withLent({ GIT_WORK_TREE: this.directory }), cwd: this.directory };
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
