import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { Merge, Worktrees } from '../../model/ports';
import { git, gitEnvironment, type GitOptions, splitOnNul } from './git';
import { mergeTrees, writeMerge } from './merge';
import type { GitSnapshots } from './snapshots';

/** Without its OpenCode config, a worktree would escape the project's permission rules. */
const alwaysCopied = [':(top,glob)**/opencode.json*', ':(top,glob)**/.opencode/**'];

/** Detached git worktrees, filled from a snapshot so that they hold uncommitted work too. */
export class GitWorktrees implements Worktrees {
  constructor(
    private readonly directory: string,
    private readonly store: string,
    private readonly snapshots: GitSnapshots,
  ) {}

  hasGit(): boolean {
    return this.repository() !== undefined;
  }

  folderOf(id: string): string {
    return path.join(this.rootOf(id), path.relative(this.original(), this.directory));
  }

  snapshotOriginal(): Promise<string> {
    return this.snapshots.take(this.original());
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
    await git(['read-tree', start], this.snapshots.inRepository(env));
    await git(['checkout-index', '--all'], { ...this.snapshots.inRepository(env), cwd: root });
    fs.mkdirSync(this.folderOf(id), { recursive: true });
    await this.reviveSubmodules(root);
    await this.copyIgnored(id, ignored);
  }

  async snapshot(id: string, base?: string): Promise<string | undefined> {
    const root = this.rootOf(id);
    return fs.existsSync(root) ? this.snapshots.take(root, base) : undefined;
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
    return git(['diff-tree', '--patch', '--find-renames', from, to], this.snapshots.inRepository());
  }

  async merge(base: string, result: string): Promise<Merge> {
    const current = await this.snapshotOriginal();
    return mergeTrees(this.snapshots, this.original(), { base, current, result });
  }

  write(merge: Merge): Promise<string[]> {
    return writeMerge(this.snapshots, this.original(), merge);
  }

  async remove(id: string): Promise<void> {
    const root = this.rootOf(id);
    await fs.promises.rm(path.join(this.store, id), {
      recursive: true,
      force: true,
      maxRetries: 5,
    });
    for (const folder of [root, this.folderOf(id)]) this.snapshots.forget(folder);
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
      : { ...this.snapshots.inRepository({ GIT_WORK_TREE: this.directory }), cwd: this.directory };
    const files = [
      ...(await listIgnored(options, ...alwaysCopied, ':(top,glob,exclude)**/node_modules/**')),
      ...(ignored.length ? await listIgnored(options, ...ignored) : []),
    ];
    const folder = this.folderOf(id);
    for (const file of new Set(files)) {
      await fs.promises.cp(path.join(this.directory, file), path.join(folder, file), {
        recursive: true,
        verbatimSymlinks: true,
      });
    }
  }

  /** Named after the repository, which may since have been renamed, split or removed. */
  private rootOf(id: string): string {
    const parent = path.join(this.store, id, 'files');
    const entries = fs.existsSync(parent) ? fs.readdirSync(parent) : [];
    const made = entries.find((name) => fs.existsSync(path.join(parent, name, '.git')));
    return path.join(parent, made ?? path.basename(this.original()));
  }

  private original(): string {
    return this.repository() ?? this.directory;
  }

  /** A folder that its repository ignores as a whole is not part of it. */
  private repository(): string | undefined {
    const ask = (...args: string[]): string | undefined => {
      try {
        const options = { cwd: this.directory, env: gitEnvironment(), windowsHide: true };
        return execFileSync('git', args, { ...options, stdio: 'pipe' }).toString();
      } catch {
        return undefined;
      }
    };
    const up = ask('rev-parse', '--show-cdup')?.trim();
    if (up === undefined || (up && ask('check-ignore', '.') !== undefined)) return undefined;
    return path.resolve(this.directory, up);
  }
}

async function listIgnored(options: GitOptions, ...pathspecs: string[]): Promise<string[]> {
  const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--'];
  return splitOnNul(await git([...args, ...pathspecs], options));
}
