import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { git, gitBytes, splitOnNul } from './git';
import type { Change, Version } from './records';

export interface Snapshots {
  /** A fingerprint of the bytes, paths and modes of every file that git does not ignore. */
  take(directory: string): Promise<string>;
  diff(from: string, to: string): Promise<Change[]>;
}

/** What is known about one working folder between snapshots. */
interface Index {
  queue: Promise<unknown>;
  /** The paths in its index file. */
  paths?: Set<string>;
  last?: string;
}

/**
 * Snapshots are trees in a private repository. The user's repository is only asked which files
 * count, so its index, refs, stash and objects are never written.
 */
export class GitSnapshots implements Snapshots {
  private readonly indexes = new Map<string, Index>();
  private created?: Promise<void>;

  constructor(readonly repository: string) {}

  take(directory: string): Promise<string> {
    const index = this.indexes.get(directory) ?? { queue: Promise.resolve() };
    this.indexes.set(directory, index);
    // A file that vanishes while git reads it fails the first attempt.
    const taken = index.queue.then(() =>
      this.update(directory, index).catch(() => this.update(directory, index)),
    );
    index.queue = taken.catch(() => {});
    return taken;
  }

  async diff(from: string, to: string): Promise<Change[]> {
    if (from === to) return [];
    const output = await git(
      ['diff-tree', '-r', '-z', '--no-renames', from, to],
      this.inRepository(),
    );
    const fields = splitOnNul(output);
    const changes: Change[] = [];
    for (let at = 0; at < fields.length; at += 2) {
      const [fromMode, toMode, fromHash, toHash] = (fields[at] ?? '').slice(1).split(' ');
      changes.push({
        path: fields[at + 1] ?? '',
        from: version(fromMode, fromHash),
        to: version(toMode, toHash),
      });
    }
    return changes;
  }

  async read(file: Version): Promise<Buffer> {
    if (file === null) return Buffer.alloc(0);
    return gitBytes(['cat-file', 'blob', file.slice(file.indexOf(':') + 1)], this.inRepository());
  }

  inRepository(env: Record<string, string> = {}): { cwd: string; env: Record<string, string> } {
    return { cwd: this.repository, env: { GIT_DIR: this.repository, ...env } };
  }

  private async update(directory: string, index: Index): Promise<string> {
    await (this.created ??= this.create());
    const name = createHash('sha256').update(directory).digest('hex').slice(0, 16);
    const file = path.join(this.repository, `index-${name}`);
    const options = {
      ...this.inRepository({ GIT_WORK_TREE: directory, GIT_INDEX_FILE: file }),
      cwd: directory,
    };
    const known = index.paths;
    index.paths = undefined;
    // Only the owning window takes snapshots, so a lock here was left by one that was killed.
    if (!known) fs.rmSync(`${file}.lock`, { force: true });

    const paths = new Set(await this.list(directory));
    const before = known ?? splitOnNul(await git(['ls-files', '-z'], options));
    const dropped = [...before].filter((each) => !paths.has(each));
    const updateIndex = (flags: string[], files: Iterable<string>): Promise<string> =>
      git(['update-index', ...flags, '-z', '--stdin'], {
        ...options,
        input: [...files, ''].join('\0'),
      });
    const stamp = stampOf(file);
    if (dropped.length) await updateIndex(['--force-remove'], dropped);
    await updateIndex(['--add', '--remove', '--replace'], paths);
    if (!known || !index.last || stamp !== stampOf(file))
      index.last = (await git(['write-tree'], options)).trim();
    index.paths = paths;
    return index.last;
  }

  /** Tracked and untracked files, with those of submodules and nested repositories. */
  private async list(directory: string): Promise<string[]> {
    const args = ['ls-files', '-z', '--stage', '--others', '--deleted', '--exclude-standard', '-t'];
    const inRepository = await git(args, { cwd: directory }).catch((error: Error) => {
      if (!error.message.includes('not a git repository')) throw error;
      return '';
    });
    // A folder that its repository ignores as a whole is treated like one without a repository.
    const standalone = { ...this.inRepository({ GIT_WORK_TREE: directory }), cwd: directory };
    const entries = splitOnNul(inRepository || (await git(args, standalone)));
    const files = new Set<string>();
    const nested: string[] = [];
    for (const entry of entries) {
      const name = entry.startsWith('?') ? entry.slice(2) : entry.slice(entry.indexOf('\t') + 1);
      if (entry.startsWith('R')) files.delete(name);
      else if (name.endsWith('/') || entry.startsWith('160000 ', 2))
        nested.push(name.replace(/\/$/, ''));
      else files.add(name);
    }
    for (const name of nested.filter((each) => fs.existsSync(path.join(directory, each, '.git')))) {
      for (const inner of await this.list(path.join(directory, name)))
        files.add(`${name}/${inner}`);
    }
    return withoutReplacedFiles(files);
  }

  private async create(): Promise<void> {
    const attributes = path.join(this.repository, 'info', 'attributes');
    if (fs.existsSync(attributes)) return;
    try {
      fs.mkdirSync(path.dirname(attributes), { recursive: true });
      await git(['init', '--bare', '--quiet', '--template='], { cwd: this.repository });
      await git(['config', 'core.autocrlf', 'false'], this.inRepository());
      // This file outranks every .gitattributes, so bytes are stored as they are.
      fs.writeFileSync(attributes, '* -text -eol -filter -ident -working-tree-encoding\n');
    } catch (error) {
      this.created = undefined;
      throw error;
    }
  }
}

/** A tracked file that is now a folder is still listed, beside the files in that folder. */
function withoutReplacedFiles(files: Set<string>): string[] {
  const folders = new Set<string>();
  for (const file of files) {
    let folder = path.posix.dirname(file);
    for (; folder !== '.' && !folders.has(folder); folder = path.posix.dirname(folder))
      folders.add(folder);
  }
  return [...files].filter((file) => !folders.has(file));
}

/** Git replaces its index file exactly when an entry changes. */
function stampOf(file: string): string {
  const stats = fs.statSync(file, { bigint: true, throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.mtimeNs}`;
}

function version(mode = '', hash = ''): Version {
  return /^0+$/.test(mode) ? null : `${mode}:${hash}`;
}
