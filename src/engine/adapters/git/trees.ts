import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { chunk } from 'lodash-es';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Change, Version } from '../../model/evidence';
import { borrowIndex, type Lender, lenderAt } from './borrowing';
import { git, splitOnNul } from './git';
import { fileKinds, listFiles, rawEntries } from './listing';
import { ObjectStore } from './objects';

/** What is known about one index file between trees. */
interface Index {
  file: string;
  inTurn: LimitFunction;
  last?: Tree;
}

export interface Tree {
  id: string;
  /** The names in it, one character a byte. */
  names: Set<string>;
  /** Files that count and are not in it. */
  large: string[];
  unreadable: string[];
}

interface Selection {
  /** The files of this tree count even if git has been told to ignore them since. */
  keeping?: string;
  mostBytes?: number;
  /** Files that do not count. */
  without?: string[];
}

/**
 * Stores folders as trees in a private repository. The user's repository says which files count and
 * lends those that are committed. Its index, refs, stash and objects are never written.
 */
export class GitTrees {
  readonly objects: ObjectStore;
  private readonly indexes = new Map<string, Index>();
  private pruning?: Promise<unknown>;

  constructor(readonly repository: string) {
    this.objects = new ObjectStore(repository);
  }

  async take(directory: string, selection: Selection = {}): Promise<Tree> {
    await this.pruning;
    const file = this.indexFile(directory, selection.mostBytes !== undefined);
    const index = this.indexes.get(file) ?? { file, inTurn: pLimit(1) };
    this.indexes.set(file, index);
    const update = (): Promise<Tree> => this.update(directory, index, selection);
    // An attempt fails on a file that vanishes while git reads it.
    return index.inTurn(() => update().catch(update).catch(update));
  }

  /** From then on, both sides of each change are in the private repository. */
  async diff(from: string, to: string): Promise<Change[]> {
    if (from === to) return [];
    const output = await git(
      ['diff-tree', '-r', '-z', '--no-renames', from, to],
      this.objects.own(),
    );
    const changes = changesIn(output);
    const versions = changes.flatMap((change) => [change.from ?? [], change.to ?? []].flat());
    await this.objects.keep(versions.map((each) => partsOf(each).hash));
    return changes;
  }

  /** Those of the names that the tree has. */
  async versionsIn(tree: string, names: string[]): Promise<Map<string, Version>> {
    // A long list would not fit on a command line.
    const args = ['ls-tree', '-r', '-z', tree, '--', ...(names.length > 100 ? [] : names)];
    const output = names.length
      ? await git(args, this.objects.own({ GIT_LITERAL_PATHSPECS: '1' }))
      : '';
    return new Map(
      splitOnNul(output).map((entry) => {
        const [mode, , hash] = entry.split(/[ \t]/);
        return [entry.slice(entry.indexOf('\t') + 1), version(mode, hash)];
      }),
    );
  }

  /** A tree with some files in other versions. Without `tree`, it has only those. */
  async withVersions(tree: string | undefined, versions: [string, Version][]): Promise<string> {
    if (tree && versions.length === 0) return tree;
    const index = path.join(this.repository, `scratch-${randomUUID()}`);
    const env = { GIT_INDEX_FILE: index };
    const entries = versions.map(([file, each]) => {
      const { mode, hash } = each ? partsOf(each) : { mode: '0', hash: '0'.repeat(40) };
      return `${mode} ${hash}\t${file}\0`;
    });
    try {
      if (tree) await git(['read-tree', tree], this.objects.withLent(env));
      const options = this.objects.own(env);
      await git(['update-index', '-z', '--index-info'], { ...options, input: entries.join('') });
      return (await git(['write-tree', '--missing-ok'], options)).trim();
    } finally {
      fs.rmSync(index, { force: true });
    }
  }

  /** Removes the objects that none of `roots` leads to. No tree may be on its way to a journal meanwhile. */
  prune(roots: () => Promise<string[]>): Promise<void> {
    const work = async (): Promise<void> => {
      const files = await this.objects.unreachable(await roots());
      if (files.length === 0) return;
      // An index may name an object that is about to go.
      this.indexes.clear();
      for (const name of fs.readdirSync(this.repository).filter((each) => each.includes('index-')))
        fs.rmSync(path.join(this.repository, name));
      for (const file of files) await fs.promises.rm(file, { force: true });
    };
    const done = Promise.resolve(this.pruning).then(work);
    this.pruning = done.catch(() => {});
    return done;
  }

  /** For a folder that is gone. Its trees stay. */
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
    { keeping, mostBytes = Infinity, without = [] }: Selection,
  ): Promise<Tree> {
    await this.objects.ready();
    const { file } = index;
    const options = {
      ...this.objects.own({ GIT_WORK_TREE: directory, GIT_INDEX_FILE: file }),
      cwd: directory,
    };
    // Only the runner takes trees, so a lock here was left by one that was killed.
    if (!index.last) fs.rmSync(`${file}.lock`, { force: true });
    const restarted = await this.borrow(directory, await lenderAt(directory), { file, mostBytes });
    const last = restarted ? undefined : index.last;
    index.last = undefined;

    const [listed, kept, touched, before] = await Promise.all([
      listFiles(directory, this.repository),
      keeping
        ? rawEntries(['ls-tree', '-r', '-z', '--name-only', keeping], this.objects.own())
        : [],
      rawEntries(['diff-files', '-z', '--name-only'], options).then((names) => new Set(names)),
      last?.names ?? rawEntries(['ls-files', '-z'], options).then((names) => new Set(names)),
    ]);
    const names = new Set([...listed, ...kept]);
    for (const name of without) names.delete(Buffer.from(name).toString('latin1'));
    const kindOf = fileKinds(directory, mostBytes);
    const found = {
      plain: [] as string[],
      absent: [] as string[],
      large: [] as string[],
      unreadable: [] as string[],
    };
    for (const name of names) {
      if (before.has(name) && !touched.has(name)) continue;
      const kind = kindOf(name);
      found[kind].push(name);
      if (kind !== 'plain') names.delete(name);
    }

    const dropped = [...before].filter((name) => !names.has(name));
    const updateIndex = (flags: string[], some: string[]): Promise<string> =>
      git(['update-index', ...flags, '-z', '--stdin'], {
        ...options,
        input: Buffer.from([...some, ''].join('\0'), 'latin1'),
      });
    if (dropped.length) await updateIndex(['--force-remove'], dropped);
    if (found.plain.length) await updateIndex(['--add', '--replace'], found.plain);
    const same = last && dropped.length + found.plain.length === 0;
    const id = same ? last.id : (await git(['write-tree', '--missing-ok'], options)).trim();
    const decoded = (some: string[]): string[] =>
      some.map((name) => Buffer.from(name, 'latin1').toString());
    return (index.last = {
      id,
      names,
      large: decoded(found.large),
      unreadable: decoded(found.unreadable),
    });
  }

  /** Starts an index afresh whenever HEAD moves, since what only the old one held may be collected. Says whether it did. */
  private async borrow(
    directory: string,
    lender: Lender | undefined,
    target: { file: string; mostBytes: number },
  ): Promise<boolean> {
    const { file } = target;
    const note = `${file}.head`;
    const head = lender?.head ?? '';
    if (fs.existsSync(note) && fs.readFileSync(note, 'utf8') === head) return false;
    for (const each of [note, file]) fs.rmSync(each, { force: true });
    if (lender) {
      this.objects.addLender(lender.objects);
      await borrowIndex(directory, lender, { ...target, file: `${file}.new` })
        .then(() => fs.renameSync(`${file}.new`, file))
        // Without it the files are read, which only takes longer.
        .catch(() => {});
    }
    fs.writeFileSync(note, head);
    return true;
  }
}

/** Reads the output of `diff-tree -r -z --no-renames`. */
export function changesIn(output: string): Change[] {
  return chunk(splitOnNul(output), 2).map(([sides = '', file = '']) => {
    const [fromMode, toMode, fromHash, toHash] = sides.slice(1).split(' ');
    return { path: file, from: version(fromMode, fromHash), to: version(toMode, toHash) };
  });
}

export function partsOf(version: string): { mode: string; hash: string } {
  const [, mode = '', hash = ''] = /^(\d+):([0-9a-f]+)$/.exec(version) ?? [];
  return { mode, hash };
}

function version(mode = '', hash = ''): Version {
  return /^0+$/.test(mode) ? null : `${mode}:${hash}`;
}
