import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { escapeRegExp } from 'lodash-es';
import { limits } from '../../base/limits';
import { listed } from '../../base/prose';
import type { Start, Worktrees } from '../../model/git-ports';
import type { Version } from '../../model/trees';
import type { AgentCommit } from '../../results/state/result';
import { encodeNames } from '../file-names';
import { readFile } from '../system';
import { agentCommitsIn } from './agent-commits';
import { askGitNow, git, gitList, type GitOptions, nameOf, repositoryOf } from './git';
import { commitAll, fetchedSubmoduleFiles, linkWorktree } from './linking';
import type { Tree, TreeStore } from './tree-store';
import { treeOf, wholeSnapshot } from './trees';
import { fingerprintOf } from './versions';
import { writeFiles } from './writing';

/** Without its OpenCode config, a worktree would escape the project's permission rules. */
const alwaysCopied = [':(top,glob)**/opencode.json*', ':(top,glob)**/.opencode/**'];

/** Detached git worktrees, filled from a snapshot so that they hold uncommitted work too. */
export class GitWorktrees implements Worktrees {
  constructor(
    private readonly directory: string,
    private readonly store: string,
    private readonly trees: TreeStore,
  ) {}

  hasGit(): boolean {
    return repositoryOf(this.directory) !== undefined;
  }

  commitOf(revision: string): string | undefined {
    const args = ['rev-parse', '--verify', '--end-of-options', `${revision}^{commit}`];
    return this.hasGit() ? askGitNow(args, this.directory) : undefined;
  }

  folderOf(id: string): string {
    return path.join(this.rootOf(id), path.relative(this.original(), this.directory));
  }

  isInOriginal(file: string): boolean {
    const isUnder = (folder: string): boolean => file.startsWith(folder + path.sep);
    return isUnder(this.original()) && !isUnder(this.store);
  }

  async snapshotOriginal(): Promise<string> {
    return wholeSnapshot((await this.takeOriginal()).id);
  }

  async create(id: string, start: Start, ignored: string[]): Promise<void> {
    await this.remove(id);
    const root = this.rootOf(id);
    fs.mkdirSync(root, { recursive: true });
    await linkWorktree(this.original(), root, start);
    if (start.files) {
      const env = { GIT_WORK_TREE: root, GIT_INDEX_FILE: path.join(this.store, id, 'index') };
      await git(['read-tree', treeOf(start.files)], this.trees.objects.withLent(env));
      await git(['checkout-index', '--all'], { ...this.trees.objects.withLent(env), cwd: root });
      await commitAll(root);
      await this.copyLarge(id);
    }
    fs.mkdirSync(this.folderOf(id), { recursive: true });
    await this.copyIgnored(id, ignored);
  }

  async reset(id: string, start: Start & { files: string }): Promise<void> {
    const current = await this.snapshot(id, start.files);
    if (!current) return this.create(id, start, []);
    const cwd = this.rootOf(id);
    const changes = await this.trees.diff(treeOf(current), treeOf(start.files));
    await writeFiles(
      this.trees.objects,
      { directory: this.folderOf(id), top: cwd },
      this.fromFolder(changes),
    );
    if (start.commit) await git(['update-ref', '--no-deref', 'HEAD', start.commit], { cwd });
    await commitAll(cwd);
  }

  async snapshot(id: string, base?: string): Promise<string | undefined> {
    const root = this.rootOf(id);
    if (!fs.existsSync(root)) return undefined;
    const without = [
      ...this.untouchedCopies(id),
      ...(await fetchedSubmoduleFiles(this.original(), root)),
    ];
    return wholeSnapshot(
      (await this.trees.take(root, { keeping: base && treeOf(base), without })).id,
    );
  }

  async ignoredSince(id: string, time: number): Promise<string[]> {
    const root = this.rootOf(id);
    if (!fs.existsSync(root)) return [];
    const written: string[] = [];
    for (const file of await listIgnored({ cwd: root })) {
      const stats = await fs.promises
        .lstat(encodeNames(path.join(root, file)))
        .catch(() => undefined);
      if (stats && stats.mtimeMs > time) written.push(file);
    }
    return written;
  }

  async commits(id: string, start: string | undefined): Promise<AgentCommit[]> {
    const root = this.rootOf(id);
    const commits = fs.existsSync(root)
      ? await agentCommitsIn(root, start, this.trees.objects)
      : [];
    return commits.map((each) => ({ ...each, changes: this.fromFolder(each.changes) }));
  }

  async remove(id: string): Promise<void> {
    const root = this.rootOf(id);
    await fs.promises.rm(path.join(this.store, id), {
      recursive: true,
      force: true,
      maxRetries: 5,
    });
    for (const folder of [root, this.folderOf(id)]) this.trees.forget(folder);
    // This fails for a worktree that was never linked. `worktree prune` would also touch the user's own.
    await git(['worktree', 'remove', '--force', root], { cwd: this.directory }).catch(() => {});
  }

  private fromFolder<Item extends { path: string }>(items: Item[]): Item[] {
    const top = this.original();
    return items.map((item) => ({
      ...item,
      path: nameOf(this.directory, path.join(top, item.path)),
    }));
  }

  /** Untracked files that are too large to store are left out. They go into a worktree as plain copies. */
  private takeOriginal(): Promise<Tree> {
    return this.trees.take(this.original(), {
      mostBytes: limits.storedFileBytes,
      allTracked: true,
    });
  }

  private async copyLarge(id: string): Promise<void> {
    const copies: [string, Version][] = [];
    for (const name of (await this.takeOriginal()).large) {
      const copy = path.join(this.rootOf(id), name);
      await fs.promises.mkdir(encodeNames(path.dirname(copy)), { recursive: true });
      const source = encodeNames(path.join(this.original(), name));
      await fs.promises.copyFile(source, encodeNames(copy), fs.constants.COPYFILE_FICLONE);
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
    await this.refuseLinksBack(chosen);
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
  private async refuseLinksBack(files: string[]): Promise<void> {
    const original = this.original();
    const spellings = [original, pathToFileURL(original).pathname].map(escapeRegExp);
    const pointer = new RegExp(String.raw`(${spellings.join('|')})(?![\w.-])`);
    const pointing: string[] = [];
    for (const file of files)
      if (pointer.test(await readPointerText(path.join(this.directory, file)))) pointing.push(file);
    if (pointing.length === 0) return;
    throw new Error(
      `Files that taskwright.worktree.copyFiles copies point back at ${original}, so the worktree would use that folder and not its own: ${listed(pointing, 5)}. Take them out of that setting, and have taskwright.worktree.setUpCommand make them afresh.`,
    );
  }

  /** A worktree is named after the repository, which may since have been renamed, split or removed. */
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

function listIgnored(options: GitOptions, ...pathspecs: string[]): Promise<string[]> {
  const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--'];
  return gitList([...args, ...pathspecs], options);
}

/** A link's target, or the content of a small file that is not binary. */
async function readPointerText(file: string): Promise<string> {
  const stats = await fs.promises.lstat(file);
  if (stats.isSymbolicLink()) return fs.promises.readlink(file);
  const text =
    stats.isFile() && stats.size < 2 ** 20 ? await fs.promises.readFile(file, 'utf8') : '';
  return text.includes('\0') ? '' : text;
}
