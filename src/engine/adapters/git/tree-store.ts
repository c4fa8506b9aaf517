import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Change, StoredChange } from '../../model/trees';
import { renameNow } from '../renaming';
import { borrowIndex, lenderAt } from './borrowing';
import { git, gitBytes, gitList, type GitOptions, joinWithNul } from './git';
import { type FileKind, fileKinds, listFiles } from './listing';
import { ObjectStore } from './objects';
import { treeWith } from './tree-editing';
import { parseRawDiff, partsOf } from './versions';

/** In the place of a commit, this marks an index that owes nothing to the folder's own repository. */
const seeded = 'seeded';

/** What is known about one index file between trees. */
interface Index {
  file: string;
  inTurn: LimitFunction;
  last?: Tree;
}

export interface Tree {
  id: string;
  names: Set<string>;
  /** The files that had to be read, because neither a commit nor the last tree had them. */
  read: string[];
  /** Files that count and are not in the tree. */
  large: string[];
  unreadable: string[];
}

interface Comparison {
  /** The tree that the index was last written as, if that is known. */
  last?: Tree;
  /** The files in the index, and those of them that may have changed. */
  before: Set<string>;
  touched: Set<string>;
}

interface Selection {
  /** The files of this tree count even if git has been told to ignore them since. */
  keeping?: string;
  mostBytes?: number;
  /** A file that git tracks is stored whatever its size. */
  allTracked?: boolean;
  /** Files that do not count. */
  without?: string[];
}

/**
 * Stores folders as trees in a private repository. The user's repository says which files count and
 * lends those that are committed. Its index, refs, stash and objects are never written.
 */
export class TreeStore {
  readonly objects: ObjectStore;
  private readonly indexes = new Map<string, Index>();
  private pruning?: Promise<unknown>;

  constructor(readonly repository: string) {
    this.objects = new ObjectStore(repository);
  }

  async take(directory: string, selection: Selection = {}): Promise<Tree> {
    await this.pruning;
    const file = this.indexFile(
      directory,
      selection.mostBytes !== undefined && !selection.allTracked,
    );
    const index = this.indexes.get(file) ?? { file, inTurn: pLimit(1) };
    this.indexes.set(file, index);
    const update = (): Promise<Tree> => this.update(directory, index, selection);
    // An attempt fails on a file that vanishes while git reads it.
    return index.inTurn(() => update().catch(update).catch(update));
  }

  /** From then on, both sides of each change are in the private repository. */
  async diff(from: string, to: string): Promise<StoredChange[]> {
    if (from === to) return [];
    const output = await git(
      ['diff-tree', '-r', '-z', '--no-renames', from, to],
      this.objects.withLent(),
    );
    const changes = parseRawDiff(output);
    const versions = changes.flatMap((change) => [change.from ?? [], change.to ?? []].flat());
    await this.objects.keep(versions.map((each) => partsOf(each).hash));
    return changes;
  }

  /** Git's own account of two trees that hold only the changed files, so modes, renames and binaries carry. */
  async compare(changes: Change[], form: string[]): Promise<Buffer> {
    if (changes.length === 0) return Buffer.alloc(0);
    const treeOf = (side: 'from' | 'to'): Promise<string> =>
      treeWith(
        this.objects,
        undefined,
        new Map(changes.map((change) => [change.path, change[side]])),
      );
    const sides = await Promise.all([treeOf('from'), treeOf('to')]);
    return gitBytes(
      ['diff-tree', '-r', ...form, '--find-renames', ...sides],
      this.objects.withLent(),
    );
  }

  /** Removes the objects that none of `roots` leads to. No tree may be on its way to a journal meanwhile. */
  prune(roots: () => Promise<string[]>): Promise<void> {
    const work = async (): Promise<void> => {
      const files = await this.objects.unreachable(await roots());
      if (files.length === 0) return;
      // An index may name an object that is about to go.
      this.indexes.clear();
      this.objects.dropIndexes();
      for (const file of files) await fs.promises.rm(file, { force: true });
    };
    const done = Promise.resolve(this.pruning).then(work);
    this.pruning = done.catch(() => {});
    return done;
  }

  /**
   * Starts a folder's indexes from one that has just checked a tree out there, so that no file need
   * be read or borrowed.
   */
  seed(directory: string, index: string): void {
    this.forget(directory);
    for (const file of [true, false].map((limited) => this.indexFile(directory, limited))) {
      fs.cpSync(index, file, { preserveTimestamps: true });
      fs.writeFileSync(`${file}.head`, seeded);
    }
  }

  /** Drops the indexes of a folder that is gone. The folder's trees stay. */
  forget(directory: string): void {
    for (const file of [true, false].map((limited) => this.indexFile(directory, limited))) {
      this.indexes.delete(file);
      for (const each of [file, `${file}.head`]) fs.rmSync(each, { force: true });
    }
  }

  private indexFile(directory: string, limited: boolean): string {
    const name = createHash('sha256').update(directory).digest('hex').slice(0, 16);
    return path.join(this.repository, `${limited ? 'limited' : 'whole'}-index-${name}`);
  }

  private async update(
    directory: string,
    index: Index,
    { keeping, mostBytes = Infinity, allTracked, without = [] }: Selection,
  ): Promise<Tree> {
    await this.objects.ready();
    const { file } = index;
    const options = {
      ...this.objects.own({ GIT_WORK_TREE: directory, GIT_INDEX_FILE: file }),
      cwd: directory,
    };
    // Only the runner takes trees, so a lock here was left by one that was killed.
    if (!index.last) fs.rmSync(`${file}.lock`, { force: true });
    const comparing = this.compareWithIndex(index, options, allTracked ? Infinity : mostBytes);
    const [{ last, touched, before }, { all: names, untracked }, kept] = await Promise.all([
      comparing,
      listFiles(directory, this.repository),
      keeping ? gitList(['ls-tree', '-r', '-z', '--name-only', keeping], this.objects.own()) : [],
      // The next attempt must not begin while this one still writes the index.
    ]).finally(() => comparing);
    for (const name of kept) names.add(name);
    for (const name of without) names.delete(name);
    const kindOf = fileKinds(directory, mostBytes);
    const found: Record<FileKind, string[]> = { plain: [], absent: [], large: [], unreadable: [] };
    for (const name of names) {
      if (before.has(name) && !touched.has(name)) continue;
      const seen = kindOf(name);
      const kind = seen === 'large' && allTracked && !untracked.has(name) ? 'plain' : seen;
      found[kind].push(name);
      if (kind !== 'plain') names.delete(name);
    }

    const dropped = [...before].filter((name) => !names.has(name));
    const updateIndex = (flags: string[], some: string[]): Promise<string> =>
      git(['update-index', ...flags, '-z', '--stdin'], { ...options, input: joinWithNul(some) });
    if (dropped.length) await updateIndex(['--force-remove'], dropped);
    if (found.plain.length) await updateIndex(['--add', '--replace'], found.plain);
    const same = last && dropped.length + found.plain.length === 0;
    const id = same ? last.id : (await git(['write-tree', '--missing-ok'], options)).trim();
    const { plain: read, large, unreadable } = found;
    return (index.last = { id, names, read, large, unreadable });
  }

  /** Leaves the index without a `last` tree, since it may be about to change. */
  private async compareWithIndex(
    index: Index,
    options: GitOptions,
    mostBytes: number,
  ): Promise<Comparison> {
    const setOf = async (args: string[]): Promise<Set<string>> =>
      new Set(await gitList(args, options));
    const { last: known } = index;
    index.last = undefined;
    const fresh = await this.borrow(options.cwd, index.file, mostBytes);
    const last = fresh ? undefined : known;
    const [touched, before] = await Promise.all([
      setOf(['diff-files', '-z', '--name-only']),
      fresh ?? last?.names ?? setOf(['ls-files', '-z']),
    ]);
    return { last, touched, before };
  }

  /** Starts an index afresh whenever HEAD moves, since what only the old one held may be collected. If it did, returns the names in the new index. */
  private async borrow(
    directory: string,
    file: string,
    mostBytes: number,
  ): Promise<Set<string> | undefined> {
    const note = `${file}.head`;
    const noted = fs.existsSync(note) ? fs.readFileSync(note, 'utf8') : undefined;
    if (noted === seeded) return undefined;
    const lender = await lenderAt(directory);
    const head = lender?.head ?? '';
    if (noted === head) return undefined;
    for (const each of [note, file]) fs.rmSync(each, { force: true });
    let names = new Set<string>();
    if (lender) {
      const { objects } = this;
      objects.addLender(lender.objects);
      try {
        const borrowed = await borrowIndex(directory, lender, {
          file: `${file}.new`,
          mostBytes,
          objects,
        });
        renameNow(`${file}.new`, file);
        names = borrowed;
      } catch {
        // Without the borrowed index the files are read, which only takes longer.
      }
    }
    fs.writeFileSync(note, head);
    return names;
  }
}

/** Names each change by its index, for a comparison of contents alone. A tree cannot hold every path. */
export function numbered(changes: Change[]): Change[] {
  return changes.map((change, index) => ({ ...change, path: String(index) }));
}
