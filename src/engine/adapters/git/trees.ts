import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Change, Version } from '../../model/evidence';
import { git, gitBytes, splitOnNul } from './git';
import { fileKinds, listFiles, rawEntries } from './listing';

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
}

/**
 * Stores folders as trees in a private repository. The user's repository is only asked which files
 * count, so its index, refs, stash and objects are never written.
 */
export class GitTrees {
  private readonly indexes = new Map<string, Index>();
  private created?: Promise<void>;

  constructor(readonly repository: string) {}

  take(directory: string, selection: Selection = {}): Promise<Tree> {
    const file = this.indexFile(directory, selection.mostBytes !== undefined);
    const index = this.indexes.get(file) ?? { file, inTurn: pLimit(1) };
    this.indexes.set(file, index);
    const update = (): Promise<Tree> => this.update(directory, index, selection);
    // An attempt fails on a file that vanishes while git reads it.
    return index.inTurn(() => update().catch(update).catch(update));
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

  /** Those of the names that the tree has. */
  async versionsIn(tree: string, names: string[]): Promise<Map<string, Version>> {
    // A long list would not fit on a command line.
    const args = ['ls-tree', '-r', '-z', tree, '--', ...(names.length > 100 ? [] : names)];
    const output = names.length
      ? await git(args, this.inRepository({ GIT_LITERAL_PATHSPECS: '1' }))
      : '';
    return new Map(
      splitOnNul(output).map((entry) => {
        const [mode, , hash] = entry.split(/[ \t]/);
        return [entry.slice(entry.indexOf('\t') + 1), version(mode, hash)];
      }),
    );
  }

  async store(content: string | Buffer): Promise<string> {
    return (
      await git(['hash-object', '-w', '--stdin'], { ...this.inRepository(), input: content })
    ).trim();
  }

  read(hash: string): Promise<Buffer> {
    return gitBytes(['cat-file', 'blob', hash], this.inRepository());
  }

  /** The merged content, or nothing for a conflict or a binary file. */
  async mergeBlobs(
    hashes: [ours: string, base: string, theirs: string],
  ): Promise<Buffer | undefined> {
    const folder = await fs.promises.mkdtemp(path.join(this.repository, 'merge-'));
    try {
      const files = hashes.map((_, index) => path.join(folder, String(index)));
      for (const [index, hash] of hashes.entries())
        await fs.promises.writeFile(files[index] ?? '', await this.read(hash));
      return await gitBytes(['merge-file', '--stdout', ...files], this.inRepository()).catch(
        () => undefined,
      );
    } finally {
      await fs.promises.rm(folder, { recursive: true });
    }
  }

  /** The user's own config is left out, since a setting such as `core.ignoreStat` would hide changes. */
  inRepository(env: Record<string, string> = {}): { cwd: string; env: Record<string, string> } {
    const config = {
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_CONFIG_GLOBAL: path.join(this.repository, 'no-config'),
      GIT_CONFIG_PARAMETERS: "'core.longpaths=true'",
      GIT_CONFIG_COUNT: '0',
    };
    return { cwd: this.repository, env: { GIT_DIR: this.repository, ...config, ...env } };
  }

  /** For a folder that is gone. Its trees stay. */
  forget(directory: string): void {
    for (const file of [true, false].map((limited) => this.indexFile(directory, limited))) {
      this.indexes.delete(file);
      fs.rmSync(file, { force: true });
    }
  }

  private indexFile(directory: string, limited: boolean): string {
    const name = createHash('sha256').update(directory).digest('hex').slice(0, 16);
    return path.join(this.repository, `${limited ? 'limited' : 'whole'}-index-${name}`);
  }

  private async update(
    directory: string,
    index: Index,
    { keeping, mostBytes = Infinity }: Selection,
  ): Promise<Tree> {
    await (this.created ??= this.create());
    const { file, last } = index;
    const options = {
      ...this.inRepository({ GIT_WORK_TREE: directory, GIT_INDEX_FILE: file }),
      cwd: directory,
    };
    index.last = undefined;
    // Only the owning window takes trees, so a lock here was left by one that was killed.
    if (!last) fs.rmSync(`${file}.lock`, { force: true });

    const [listed, kept, touched, before] = await Promise.all([
      listFiles(directory, this.repository),
      keeping
        ? rawEntries(['ls-tree', '-r', '-z', '--name-only', keeping], this.inRepository())
        : [],
      rawEntries(['diff-files', '-z', '--name-only'], options).then((names) => new Set(names)),
      last?.names ?? rawEntries(['ls-files', '-z'], options).then((names) => new Set(names)),
    ]);
    const names = new Set([...listed, ...kept]);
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

  private async create(): Promise<void> {
    const attributes = path.join(this.repository, 'info', 'attributes');
    if (fs.existsSync(attributes)) return;
    try {
      fs.mkdirSync(path.dirname(attributes), { recursive: true });
      await git(['init', '--bare', '--quiet', '--template='], this.inRepository());
      // This file outranks every .gitattributes, so bytes are stored as they are.
      fs.writeFileSync(attributes, '* -text -eol -filter -ident -working-tree-encoding\n');
    } catch (error) {
      this.created = undefined;
      throw error;
    }
  }
}

function version(mode = '', hash = ''): Version {
  return /^0+$/.test(mode) ? null : `${mode}:${hash}`;
}
