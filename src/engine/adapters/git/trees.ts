import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { partition, sum, uniq } from 'lodash-es';
import { LRUCache } from 'lru-cache';
import { limits } from '../../base/limits';
import {
  type Change,
  conflictLabels,
  type Files,
  isStored,
  isStoredChange,
  type Merge,
  type MergeOptions,
  pathsOf,
  type Size,
  type StoredChange,
  type StoredVersion,
  type Trees,
  type Version,
} from '../../model/trees';
import { encodeNames } from '../file-names';
import { nameOf, repositoryOf } from './git';
import { fileEntries, mayIgnoreAny } from './listing';
import { mergeChanges } from './merge';
import { mergeRulesIn } from './merge-rules';
import { PrivateFiles } from './private-files';
import { treeWith } from './tree-editing';
import { numbered, type TreeStore } from './tree-store';
import { fingerprintOf, modes, partsOf, versionsInTree } from './versions';
import { obstaclesIn, requireUnchanged, tidyUp, wasCutShort, writeFiles } from './writing';

/**
 * What a snapshot holds besides its tree. A snapshot's id is its tree's, and if it has any extras,
 * "+" and the hash of their JSON. A snapshot for a worktree has none, and its id ends in "+whole".
 */
interface Extras {
  /** The working folder, within the tree. */
  prefix: string;
  /** Files that count and are too large or cannot be read, by their paths from the top of the tree. */
  unstored: [string, Version][];
  unreadable: string[];
  /** Files that count only because a tool wrote them. Other snapshots say nothing of these. */
  written: [string, Version][];
}

const noExtras: Extras = { prefix: '', unstored: [], unreadable: [], written: [] };
const outsideAnyTree = /^\.\.\/|(^|\/)\.git\//;

/** Past this many files, reading them all again takes longer than a scan. */
const mostRefreshed = 100;
const changesWhatCounts = /(^|\/)\.git(ignore$|modules$|\/)|^\.\.\//;

/** The clock that dates files moves in ticks, so a new file can seem this much older than it is. */
const fileClockLagMs = 20;

/** A snapshot covers the whole repository, since OpenCode lets agents write anywhere in it unasked. */
export class GitTrees implements Trees {
  readonly obstacles = obstaclesIn;
  readonly tidyUp = tidyUp;
  readonly wasCutShort = wasCutShort;
  private readonly privateFiles: PrivateFiles;
  private readonly extras = new LRUCache<string, Extras>({
    max: 100,
    fetchMethod: async (hash) =>
      JSON.parse(String((await this.trees.objects.read([hash])).get(hash))) as Extras,
  });

  constructor(
    /** The project's folder. */
    private readonly directory: string,
    private readonly trees: TreeStore,
  ) {
    this.privateFiles = new PrivateFiles(trees);
  }

  async take(directory: string, written: string[] = [], since?: string): Promise<string> {
    return (
      (since && (await this.refresh(since, directory, written))) ?? this.scan(directory, written)
    );
  }

  private async scan(directory: string, written: string[]): Promise<string> {
    const top = topOf(directory);
    const mostBytes = limits.storedFileBytes;
    const { id, names, read, large, unreadable } = await this.trees.take(top, { mostBytes });
    const unstored = [...large, ...unreadable];
    const others = uniq(written.map((file) => nameOf(top, file)))
      .filter((name) => !names.has(name) && !unstored.includes(name))
      .sort();
    if (directory === this.directory) this.privateFiles.note(top, [...read, ...others]);
    return this.idOf(id, {
      prefix: nameOf(top, directory),
      unstored: unstored.map((name) => [name, fingerprintOf(path.join(top, name))]),
      unreadable,
      written: [...this.readVersions(top, others, mostBytes)],
    });
  }

  /** Looks at the written files alone. Returns nothing where only a scan can tell whether a file counts, or its mode. */
  private async refresh(
    snapshot: string,
    directory: string,
    written: string[],
  ): Promise<string | undefined> {
    const { tree, ...extras } = await this.open(snapshot);
    const top = topOf(directory);
    const names = uniq(written.map((file) => nameOf(top, file))).sort();
    const needsScan = (name: string): boolean =>
      changesWhatCounts.test(name) || extras.unstored.some(([each]) => each === name);
    if (names.length > mostRefreshed || names.some(needsScan)) return undefined;
    const before = await versionsInTree(tree, names, this.trees.objects.own());
    const now = [...this.readVersions(top, names, limits.storedFileBytes)];
    const changed = now.filter(([name, version]) => version !== (before.get(name) ?? null));
    const isPlain = (version?: Version): boolean => version?.startsWith(`${modes.plain}:`) ?? true;
    if (!changed.every(([name, version]) => isPlain(version) && isPlain(before.get(name))))
      return undefined;
    const added = changed.flatMap(([name]) => (before.has(name) ? [] : name));
    if (await mayIgnoreAny(top, added)) return undefined;
    return this.idOf(await treeWith(this.trees.objects, tree, new Map(changed)), {
      ...extras,
      written: now.filter(([, version]) => !version),
    });
  }

  async current(directory: string, paths: string[]): Promise<Files> {
    await this.trees.objects.ready();
    return this.readVersions(directory, paths, Infinity);
  }

  async diff(from: string, to: string): Promise<Change[]> {
    if (from === to) return [];
    const [before, after] = [await this.open(from), await this.open(to)];
    // A snapshot of format 1, or from before "git init", has only the working folder.
    if (before.prefix !== after.prefix) {
      const [one = '', other = ''] = [before, after].map(({ tree, prefix }) => `${tree}:${prefix}`);
      return this.trees.diff(one, other);
    }
    const inTrees = new Map(
      (await this.trees.diff(before.tree, after.tree)).map((change) => [change.path, change]),
    );
    const [was, is] = [before, after].map(
      ({ unstored, written }) => new Map([...unstored, ...written]),
    );
    return uniq([
      ...inTrees.keys(),
      ...before.unstored.map(([name]) => name),
      ...(is?.keys() ?? []),
    ])
      .sort()
      .map((name) => ({
        path: fromFolder(after.prefix, name),
        from: was?.get(name) ?? inTrees.get(name)?.from ?? null,
        to: is?.get(name) ?? inTrees.get(name)?.to ?? null,
      }))
      .filter((change) => change.from !== change.to);
  }

  async withChanges(snapshot: string, changes: Pick<Change, 'path' | 'to'>[]): Promise<string> {
    const { tree, ...extras } = await this.open(snapshot);
    const wanted = new Map(changes.map(({ path: file, to }) => [fromTop(extras.prefix, file), to]));
    const written = new Map(extras.written);
    const inTree = [...wanted].filter(
      ([name, to]) => isStored(to) && !written.has(name) && !outsideAnyTree.test(name),
    );
    const changed = await treeWith(this.trees.objects, tree, new Map(inTree));
    if (snapshot === wholeSnapshot(tree)) return wholeSnapshot(changed);
    for (const [name, to] of wanted) {
      if (!to) written.delete(name);
      else if (written.has(name)) written.set(name, to);
    }
    return this.idOf(changed, { ...extras, written: [...written] });
  }

  async versionsIn(snapshot: string, paths: string[]): Promise<Files> {
    const { tree, prefix, unstored, written } = await this.open(snapshot);
    const inside = paths
      .map((file) => fromTop(prefix, file))
      .filter((name) => !name.startsWith('../'));
    const versions = new Map([
      ...(await versionsInTree(tree, inside, this.trees.objects.own())),
      ...unstored,
      ...written,
    ]);
    return new Map(paths.map((file) => [file, versions.get(fromTop(prefix, file)) ?? null]));
  }

  async unreadableIn(snapshot: string): Promise<string[]> {
    const { prefix, unreadable } = await this.open(snapshot);
    return unreadable.map((name) => fromFolder(prefix, name));
  }

  isOlder(file: string, time: number): boolean {
    const name = encodeNames(file);
    return fs.existsSync(name) && fs.lstatSync(name).ctimeMs < time - fileClockLagMs;
  }

  async read(versions: Version[]): Promise<Map<Version, Buffer>> {
    const hashOf = (version: Version): string => partsOf(version ?? '').hash;
    const contents = await this.trees.objects.read(versions.map(hashOf).filter(Boolean));
    return new Map(
      versions.flatMap((version) => {
        const content = contents.get(hashOf(version));
        return content ? [[version, content]] : [];
      }),
    );
  }

  store(content: Buffer, like: Version = null): StoredVersion {
    const mode = like?.startsWith(modes.executable) ? modes.executable : modes.plain;
    return this.trees.objects.storeFile({ mode, content });
  }

  async patch(
    changes: Change[],
    { forReading = false } = {},
  ): Promise<{ bytes: Buffer; omitted: string[] }> {
    const top = topOf(this.directory);
    const prefix = nameOf(top, this.directory);
    const [stored, omitted] = partition(
      changes.map((change) => ({ ...change, path: fromTop(prefix, change.path) })),
      (change) => isStoredChange(change) && !outsideAnyTree.test(change.path),
    );
    const converts = forReading && (await mergeRulesIn(top, pathsOf(stored))).converted.size > 0;
    const form = forReading ? (converts ? ['--ignore-cr-at-eol'] : []) : ['--binary'];
    return {
      bytes: await this.trees.compare(stored, ['--patch', ...form]),
      omitted: pathsOf(omitted),
    };
  }

  /** A binary file has no lines. */
  async sizeOf(changes: Change[]): Promise<Size> {
    const stored = numbered(changes.filter(isStoredChange));
    const rows = (await this.trees.compare(stored, ['--numstat'])).toString().split('\n');
    const total = (column: number): number =>
      sum(rows.map((row) => Number(row.split('\t')[column]) || 0));
    return { files: changes.length, added: total(0), removed: total(1) };
  }

  async merge(
    changes: Change[],
    ours: Files,
    { around, userRules, labels = conflictLabels }: MergeOptions = {},
  ): Promise<Merge> {
    const [base, now] = around ? [await this.open(around.base), await this.open(around.ours)] : [];
    const prefix = now?.prefix ?? '';
    const paths = new Map<string, string>();
    const nameFor = (file: string): string => {
      const wanted = fromTop(prefix, file);
      const name = outsideAnyTree.test(wanted) ? `.outside-${wanted.replaceAll('/', '%')}` : wanted;
      paths.set(name, file);
      return name;
    };
    const withPath = <Item extends { path: string }>(item: Item): Item => ({
      ...item,
      path: paths.get(item.path) ?? fromFolder(prefix, item.path),
    });
    const rules = userRules ? await mergeRulesIn(this.directory, pathsOf(changes)) : undefined;
    const merge = await mergeChanges(
      this.trees,
      changes.map((change) => ({ ...change, path: nameFor(change.path) })),
      new Map([...ours].map(([file, version]) => [nameFor(file), version])),
      {
        around: now && base?.prefix === prefix ? { base: base.tree, ours: now.tree } : undefined,
        labels,
        rules: rules && {
          converted: new Set([...rules.converted].map(nameFor)),
          union: rules.union.map(nameFor),
        },
      },
    );
    return { changes: merge.changes.map(withPath), conflicts: merge.conflicts.map(withPath) };
  }

  async write(directory: string, changes: StoredChange[]): Promise<void> {
    const { privateFiles } = this;
    if (directory === this.directory) await privateFiles.expect(directory, changes);
    const permissionsOf = privateFiles.permissionsOf.bind(privateFiles);
    const place = { directory, top: topOf(directory), permissionsOf };
    return writeFiles(this.trees.objects, place, changes, () =>
      requireUnchanged(this.trees.objects, directory, changes),
    );
  }

  /** The hashes of the objects that a text with snapshots and versions in it refers to. */
  async objectsNamedIn(text: string): Promise<string[]> {
    const extras = await this.trees.objects.read(
      text.match(/(?<=[\da-f]{40}\+)[\da-f]{40}/g) ?? [],
    );
    return uniq(
      [text, ...extras.values()].flatMap((each) => String(each).match(/[\da-f]{40}/g) ?? []),
    );
  }

  private idOf(tree: string, extras: Extras): string {
    const json = JSON.stringify(extras);
    return json === JSON.stringify(noExtras)
      ? tree
      : `${tree}+${this.trees.objects.store(Buffer.from(json))}`;
  }

  private async open(snapshot: string): Promise<Extras & { tree: string }> {
    const [tree = '', extras] = snapshot.split('+');
    if (extras !== 'whole')
      return { tree, ...(extras ? await this.extras.forceFetch(extras) : noExtras) };
    return {
      tree,
      ...noExtras,
      prefix: nameOf(repositoryOf(this.directory) ?? this.directory, this.directory),
    };
  }

  private readVersions(directory: string, paths: string[], mostBytes: number): Files {
    const entryAt = fileEntries(directory, mostBytes);
    const versionOf = (name: string): Version => {
      const entry = entryAt(name);
      if (typeof entry === 'object') return this.trees.objects.storeFile(entry);
      return entry === 'absent' ? null : fingerprintOf(path.resolve(directory, name));
    };
    return new Map(paths.map((name) => [name, versionOf(name)]));
  }
}

/** The id of a snapshot that holds a whole repository, with its large files too. */
export function wholeSnapshot(tree: string): string {
  return `${tree}+whole`;
}

export function treeOf(snapshot: string): string {
  return snapshot.replace(/\+.*/, '');
}

/** Whether tasks work in a worktree by default. A repository of the whole home folder is too much to copy. */
export function usesWorktrees(directory: string): boolean {
  const repository = repositoryOf(directory);
  return repository !== undefined && repository !== os.homedir();
}

function topOf(directory: string): string {
  const repository = repositoryOf(directory);
  // A repository of dotfiles would bring in the whole home folder.
  return repository === undefined || repository === os.homedir() ? directory : repository;
}

function fromTop(prefix: string, file: string): string {
  return prefix ? path.posix.join(prefix, file) : file;
}

function fromFolder(prefix: string, name: string): string {
  if (!prefix) return name;
  // The climb out of the tree must survive, so both paths are given room above them.
  const room = '/_'.repeat(name.split('/').length);
  return path.posix.relative(`${room}/${prefix}`, `${room}/${name}`);
}
