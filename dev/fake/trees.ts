import { createHash } from 'node:crypto';
import { relative } from 'node:path';
import { union, zip } from 'lodash-es';
import { Refusal } from '../../src/engine/base/errors';
import { mergeLines, splitLines } from '../../src/engine/base/line-edits';
import {
  type Change,
  conflictLabels,
  type Files,
  type Labels,
  type Merge,
  pathsOf,
  type StoredChange,
  type StoredVersion,
  type Trees,
  type Version,
} from '../../src/engine/model/trees';
import type { FakeFolders, Texts } from './folders';

/** What can go wrong for one runner as it changes the world. */
export interface Hazards {
  /** Comes before each single change to a file, a branch or a remote. It throws if the runner dies there. */
  beforeChange(): void;
  /** Whether a rename, a hook or a push fails of itself. */
  fails(): boolean;
  isDiskFull(): boolean;
  wait(ms: number): Promise<void>;
}

/** The contents that snapshots have seen. They outlive a runner. */
export class FakeObjects {
  private readonly texts = new Map<Version, string>();
  private readonly versions = new Map<string, StoredVersion>();

  versionOf(text: string | undefined): StoredVersion | null {
    if (text === undefined) return null;
    const version =
      this.versions.get(text) ??
      `100644:${createHash('sha1').update(text).digest('hex').slice(0, 10)}`;
    this.versions.set(text, version);
    this.texts.set(version, text);
    return version;
  }

  textOf(version: Version | undefined) {
    return this.texts.get(version ?? null);
  }

  /** Makes one change to some files. */
  put(texts: Texts, { path, to }: Pick<Change, 'path' | 'to'>) {
    if (to) texts.set(path, this.textOf(to)!);
    else texts.delete(path);
  }
}

export function fakeTrees(folders: FakeFolders, objects: FakeObjects, hazards: Hazards): Trees {
  const filesOf = (texts: Texts, paths: string[]): Files =>
    new Map(paths.map((path) => [path, objects.versionOf(texts.get(path))]));

  function diff(from: string, to: string) {
    const [before, after] = [folders.textsOf(from), folders.textsOf(to)];
    return union([...before.keys()], [...after.keys()])
      .filter((path) => before.get(path) !== after.get(path))
      .map((path) => ({
        path,
        from: objects.versionOf(before.get(path)),
        to: objects.versionOf(after.get(path)),
      }));
  }

  function merge(changes: Change[], files: Files, labels = conflictLabels) {
    const merged: Merge = { changes: [], conflicts: [] };
    for (const { path, from: base, to: theirs } of changes as StoredChange[]) {
      const ours = (files.get(path) ?? null) as StoredVersion | null;
      if (ours === theirs || base === theirs) continue;
      if (ours === base) merged.changes.push({ path, from: ours, to: theirs });
      else if (!ours || !theirs || !base)
        merged.conflicts.push({ path, kind: 'whole', base, ours, theirs });
      else {
        const { text, isClean } = mergeByHeadings(
          [base, ours, theirs].map((each) => objects.textOf(each)!),
          labels,
        );
        if (text !== objects.textOf(ours))
          merged.changes.push({ path, from: ours, to: objects.versionOf(text) });
        if (!isClean) merged.conflicts.push({ path, kind: 'lines', base, ours, theirs });
      }
    }
    return merged;
  }

  async function write(directory: string, changes: StoredChange[]) {
    await hazards.wait(5);
    const texts = folders.textsIn(directory);
    const paths = pathsOf(
      changes.filter(({ path, from }) => objects.versionOf(texts.get(path)) !== from),
    );
    if (paths.length > 0)
      throw new Refusal('conflict', 'A file has changed.', { reason: 'file-changed', paths });
    if (hazards.isDiskFull())
      throw new Refusal('not-allowed', 'The disk is full.', { reason: 'unwritable' });
    for (const { path } of changes) folders.staged.add(`${directory}/${path}`);
    for (const change of changes) {
      hazards.beforeChange();
      if (hazards.fails()) throw new Error('A file could not be renamed.');
      objects.put(texts, change);
      folders.staged.delete(`${directory}/${change.path}`);
    }
  }

  return {
    take(directory, written = [], since) {
      if (since === undefined) return Promise.resolve(folders.snapshotOf(directory));
      const texts = new Map(folders.textsOf(since));
      const paths = written.map((file) => relative(directory, file));
      for (const [path, to] of filesOf(folders.textsIn(directory), paths))
        objects.put(texts, { path, to });
      return Promise.resolve(folders.snapshotOfTexts(texts));
    },
    current: (directory, paths) => Promise.resolve(filesOf(folders.textsIn(directory), paths)),
    diff: (from, to) => Promise.resolve(diff(from, to)),
    withChanges(snapshot, changes) {
      const texts = new Map(folders.textsOf(snapshot));
      for (const change of changes) objects.put(texts, change);
      return Promise.resolve(folders.snapshotOfTexts(texts));
    },
    versionsIn: (snapshot, paths) => Promise.resolve(filesOf(folders.textsOf(snapshot), paths)),
    unreadableIn: () => Promise.resolve([]),
    isOlder: () => false,
    read: (versions) =>
      Promise.resolve(
        new Map(
          versions
            .filter((version) => objects.textOf(version) !== undefined)
            .map((version) => [version, Buffer.from(objects.textOf(version)!)]),
        ),
      ),
    store: (content) => objects.versionOf(content.toString())!,
    patch: (changes) =>
      Promise.resolve({
        bytes: Buffer.from(changes.map(({ path }) => `+${path}\n`).join('')),
        omitted: [],
      }),
    sizeOf: ({ length }) => Promise.resolve({ files: length, added: length, removed: 0 }),
    merge: (changes, ours, options) => Promise.resolve(merge(changes, ours, options?.labels)),
    obstacles: () => [],
    write,
    wasCutShort: (directory, paths) =>
      paths.some((path) => folders.staged.has(`${directory}/${path}`)),
    tidyUp: (directory, paths) =>
      paths.forEach((path) => folders.staged.delete(`${directory}/${path}`)),
  };
}

function mergeByHeadings(texts: string[], labels: Labels) {
  let isClean = true;
  const parts = zip(...texts.map((text) => text.split(/^(?=\/\/ Part)/m))).map(
    ([base = '', ours = '', theirs = '']) => {
      const merged = mergeLines(base, ours, theirs);
      if (merged !== undefined) return merged;
      isClean = false;
      const [[heading, ...ourLines], [, ...theirLines]] = [splitLines(ours), splitLines(theirs)];
      const sides = `${ourLines.join('')}=======\n${theirLines.join('')}`;
      return `${heading}<<<<<<< ${labels.ours}\n${sides}>>>>>>> ${labels.theirs}\n`;
    },
  );
  return { text: parts.join(''), isClean };
}
