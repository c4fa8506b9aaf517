import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import { Refusal } from '../../base/errors';
import type { Change, Version } from '../../model/evidence';
import type { Snapshots } from '../../model/ports';
import { git, gitBytes, GitFailed, type GitOptions, splitOnNul } from './git';

/** What is known about one working folder between snapshots. */
interface Index {
  inTurn: LimitFunction;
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

  /** The files of the snapshot `keeping` count even if git has been told to ignore them since. */
  take(directory: string, keeping?: string): Promise<string> {
    const index = this.indexes.get(directory) ?? { inTurn: pLimit(1) };
    this.indexes.set(directory, index);
    return index.inTurn(async () => {
      const kept = keeping
        ? await rawEntries(['ls-tree', '-r', '-z', '--name-only', keeping], this.inRepository())
        : [];
      const withKept = (files: Set<string>): Set<string> =>
        keeping ? new Set([...files, ...kept]) : files;
      // The first attempt fails on a file that vanishes while git reads it, or is no longer a file.
      return this.update(directory, index, withKept).catch(() =>
        this.update(directory, index, (files) => stillFiles(directory, withKept(files))),
      );
    });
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

  async read(file: string): Promise<Buffer> {
    if (!/^\d+:[0-9a-f]+$/.test(file))
      throw new Refusal('not-found', 'No snapshot holds such a file.');
    return gitBytes(['cat-file', 'blob', file.slice(file.indexOf(':') + 1)], this.inRepository());
  }

  inRepository(env: Record<string, string> = {}): { cwd: string; env: Record<string, string> } {
    return { cwd: this.repository, env: { GIT_DIR: this.repository, ...env } };
  }

  /** For a folder that is gone. Its snapshots stay. */
  forget(directory: string): void {
    this.indexes.delete(directory);
    fs.rmSync(this.indexFile(directory), { force: true });
  }

  private indexFile(directory: string): string {
    const name = createHash('sha256').update(directory).digest('hex').slice(0, 16);
    return path.join(this.repository, `index-${name}`);
  }

  private async update(
    directory: string,
    index: Index,
    sift: (files: Set<string>) => Set<string>,
  ): Promise<string> {
    await (this.created ??= this.create());
    const file = this.indexFile(directory);
    const options = {
      ...this.inRepository({ GIT_WORK_TREE: directory, GIT_INDEX_FILE: file }),
      cwd: directory,
    };
    const known = index.paths;
    index.paths = undefined;
    // Only the owning window takes snapshots, so a lock here was left by one that was killed.
    if (!known) fs.rmSync(`${file}.lock`, { force: true });

    const paths = sift(await this.list(directory));
    const before = known ?? (await rawEntries(['ls-files', '-z'], options));
    const dropped = [...before].filter((each) => !paths.has(each));
    const updateIndex = (flags: string[], files: Iterable<string>): Promise<string> =>
      git(['update-index', ...flags, '-z', '--stdin'], {
        ...options,
        input: Buffer.from([...files, ''].join('\0'), 'latin1'),
      });
    const stamp = stampOf(file);
    if (dropped.length) await updateIndex(['--force-remove'], dropped);
    await updateIndex(['--add', '--remove', '--replace'], paths);
    if (!known || !index.last || stamp !== stampOf(file))
      index.last = (await git(['write-tree', '--missing-ok'], options)).trim();
    index.paths = paths;
    return index.last;
  }

  /** Tracked and untracked files, with those of submodules and nested repositories. Some may be deleted. */
  private async list(directory: string): Promise<Set<string>> {
    const args = ['ls-files', '-z', '--stage', '--others', '--exclude-standard', '-t'];
    const inRepository = await rawEntries(args, { cwd: directory }).catch((error: unknown) => {
      if (error instanceof GitFailed && error.outsideRepository) return [];
      throw error;
    });
    // A folder that its repository ignores as a whole is treated like one without a repository.
    const standalone = { ...this.inRepository({ GIT_WORK_TREE: directory }), cwd: directory };
    const entries = inRepository.length ? inRepository : await rawEntries(args, standalone);
    const files = new Set<string>();
    const nested: string[] = [];
    for (const entry of entries) {
      const name = entry.startsWith('?') ? entry.slice(2) : entry.slice(entry.indexOf('\t') + 1);
      if (name.endsWith('/') || entry.startsWith('160000 ', 2))
        nested.push(name.replace(/\/$/, ''));
      else files.add(name);
    }
    for (const name of nested) {
      const folder = path.join(directory, Buffer.from(name, 'latin1').toString());
      if (!fs.existsSync(path.join(folder, '.git'))) continue;
      for (const inner of await this.list(folder)) files.add(`${name}/${inner}`);
    }
    return files;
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

/** One character a byte, so that a name that is not UTF-8 goes back to git as it came. */
async function rawEntries(args: string[], options: GitOptions): Promise<string[]> {
  return splitOnNul((await gitBytes(args, options)).toString('latin1'));
}

/** Git still lists a tracked file that has become a folder, or whose folder has become a link. */
function stillFiles(directory: string, files: Set<string>): Set<string> {
  const root = Buffer.from(directory + path.sep);
  const stat = (name: string): fs.Stats | undefined =>
    fs.lstatSync(Buffer.concat([root, Buffer.from(name, 'latin1')]), { throwIfNoEntry: false });
  const folders = new Map([['.', true]]);
  const isFolder = (name: string): boolean => {
    const known =
      folders.get(name) ?? (isFolder(path.posix.dirname(name)) && !!stat(name)?.isDirectory());
    folders.set(name, known);
    return known;
  };
  return new Set(
    [...files].filter((file) => {
      const stats = isFolder(path.posix.dirname(file)) ? stat(file) : undefined;
      return stats?.isFile() || stats?.isSymbolicLink();
    }),
  );
}

/** Git replaces its index file exactly when an entry changes. */
function stampOf(file: string): string {
  const stats = fs.statSync(file, { bigint: true, throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.mtimeNs}`;
}

function version(mode = '', hash = ''): Version {
  return /^0+$/.test(mode) ? null : `${mode}:${hash}`;
}
