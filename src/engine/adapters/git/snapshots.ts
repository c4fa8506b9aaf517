import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { partition } from 'lodash-es';
import { LRUCache } from 'lru-cache';
import { Refusal } from '../../base/errors';
import { limits } from '../../base/limits';
import type { Change, Version } from '../../model/evidence';
import type { Snapshots } from '../../model/ports';
import type { Size } from '../../results/state/result';
import { nameOf, repositoryOf } from './git';
import { fileKinds } from './listing';
import { mergeVersions } from './merge-file';
import { linesIn, patchOf } from './patch';
import { type GitTrees, partsOf } from './trees';
import { writeChanges } from './writing';

/** What a snapshot holds besides its tree. Its id is the tree's, and if there is any of this, "+" and this blob's. */
interface Extras {
  /** The working folder, within the tree. */
  prefix: string;
  /** Files that count and are too large or cannot be read, by their paths from the top of the tree. */
  unstored: [string, Version][];
  unreadable: string[];
  /** Files that count only because a tool wrote them. Other snapshots say nothing of these. */
  written: [string, Version][];
}

const none: Extras = { prefix: '', unstored: [], unreadable: [], written: [] };
/** In the place of a version's mode. */
const unstoredMode = '0';

/** A snapshot covers the whole repository, since OpenCode lets agents write anywhere in it unasked. */
export class GitSnapshots implements Snapshots {
  private readonly extras = new LRUCache<string, Extras>({
    max: 100,
    fetchMethod: async (hash) =>
      JSON.parse((await this.trees.objects.read(hash)).toString()) as Extras,
  });

  constructor(private readonly trees: GitTrees) {}

  async take(directory: string, written: string[] = []): Promise<string> {
    const top = topOf(directory);
    const { id, names, large, unreadable } = await this.trees.take(top, {
      mostBytes: limits.storedFileBytes,
    });
    const unstored = [...large, ...unreadable];
    const others = [...new Set(written.map((file) => nameOf(top, file)))]
      .filter(
        (name) => !names.has(Buffer.from(name).toString('latin1')) && !unstored.includes(name),
      )
      .sort();
    const extras: Extras = {
      prefix: nameOf(top, directory),
      unstored: unstored.map((name) => [name, fingerprintOf(path.join(top, name))]),
      unreadable,
      written: [],
    };
    for (const name of others)
      extras.written.push([name, await this.versionOf(path.resolve(top, name))]);
    const json = JSON.stringify(extras);
    return json === JSON.stringify(none) ? id : `${id}+${await this.trees.objects.store(json)}`;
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
    const names = new Set([
      ...inTrees.keys(),
      ...before.unstored.map(([name]) => name),
      ...(is?.keys() ?? []),
    ]);
    return [...names]
      .sort()
      .map((name) => ({
        path: fromFolder(after, name),
        from: was?.get(name) ?? inTrees.get(name)?.from ?? null,
        to: is?.get(name) ?? inTrees.get(name)?.to ?? null,
      }))
      .filter((change) => change.from !== change.to);
  }

  async versionsIn(snapshot: string, paths: string[]): Promise<Version[]> {
    const { tree, prefix, unstored, written } = await this.open(snapshot);
    const names = paths.map((file) => path.posix.join(prefix, file));
    const inside = names.filter((name) => !name.startsWith('../'));
    const versions = new Map([
      ...(await this.trees.versionsIn(tree, inside)),
      ...unstored,
      ...written,
    ]);
    return names.map((name) => versions.get(name) ?? null);
  }

  async unreadableIn(snapshot: string): Promise<string[]> {
    const extras = await this.open(snapshot);
    return extras.unreadable.map((name) => fromFolder(extras, name));
  }

  async read(version: string): Promise<Buffer> {
    const { mode, hash } = partsOf(version);
    if (!hash) throw new Refusal('not-found', 'No snapshot holds such a file.');
    return mode === unstoredMode
      ? Buffer.from(
          `This file was too large to keep, or could not be read. Its fingerprint is ${hash}.\n`,
        )
      : this.trees.objects
          .read(hash)
          .catch(() =>
            Buffer.from('This version was only in your repository, which no longer has it.\n'),
          );
  }

  async patch(changes: Change[], folder: string): Promise<{ bytes: Buffer; omitted: string[] }> {
    const prefix = nameOf(topOf(folder), folder);
    const [stored, omitted] = partition(
      changes.map((change) => ({ ...change, path: path.posix.join(prefix, change.path) })),
      (change) => isKept(change) && !/^\.\.\/|(^|\/)\.git\//.test(change.path),
    );
    const bytes = await patchOf(this.trees, stored);
    return { bytes, omitted: omitted.map((change) => change.path) };
  }

  async sizeOf(changes: Change[]): Promise<Size> {
    // A tree cannot hold every path, and only the contents matter here.
    const numbered = changes
      .filter(isKept)
      .map((change, index) => ({ ...change, path: String(index) }));
    return { files: changes.length, ...(await linesIn(this.trees, numbered)) };
  }

  async store(content: string | Buffer): Promise<string> {
    return `100644:${await this.trees.objects.store(content)}`;
  }

  merge(base: string, ours: string, theirs: string): Promise<string | undefined> {
    return mergeVersions(this.trees.objects, { base, ours, theirs }, { anyLineEnding: true });
  }

  write(directory: string, changes: Change[]): Promise<void> {
    return writeChanges(this.trees.objects, directory, changes);
  }

  isOlder(file: string, time: number): boolean {
    return fs.existsSync(file) && fs.lstatSync(file).ctimeMs < time;
  }

  /** The hashes of the objects that a text with snapshots and versions in it refers to. */
  async objectsNamedIn(text: string): Promise<string[]> {
    const hashesIn = (some: string): string[] => some.match(/[\da-f]{40}/g) ?? [];
    const hashes = new Set(hashesIn(text));
    for (const extras of new Set(text.match(/(?<=[\da-f]{40}\+)[\da-f]{40}/g))) {
      const content = await this.trees.objects.read(extras).catch(() => '');
      for (const hash of hashesIn(content.toString())) hashes.add(hash);
    }
    return [...hashes];
  }

  private async open(snapshot: string): Promise<Extras & { tree: string }> {
    const [tree = '', hash] = snapshot.split('+');
    return { tree, ...(hash ? await this.extras.forceFetch(hash) : none) };
  }

  private async versionOf(file: string): Promise<Version> {
    const name = Buffer.from(path.basename(file)).toString('latin1');
    const kind = fileKinds(path.dirname(file), limits.storedFileBytes)(name);
    if (kind === 'absent' || !fs.existsSync(file)) return null;
    return kind === 'plain' && fs.statSync(file).isFile()
      ? this.store(fs.readFileSync(file))
      : fingerprintOf(file);
  }
}

function isKept({ from, to }: Change): boolean {
  return ![from, to].some((version) => version && partsOf(version).mode === unstoredMode);
}

function topOf(directory: string): string {
  const repository = repositoryOf(directory);
  // A repository of dotfiles would bring in the whole home folder.
  return repository === undefined || repository === os.homedir() ? directory : repository;
}

function fromFolder({ prefix }: Extras, name: string): string {
  // The climb out of the tree must survive, so both paths are given room above them.
  const room = '/_'.repeat(name.split('/').length);
  return prefix ? path.posix.relative(`${room}/${prefix}`, `${room}/${name}`) : name;
}

/** By its size and times, so that it costs nothing. A file that was only touched counts as changed. */
export function fingerprintOf(file: string): Version {
  const facts = (): unknown[] => {
    try {
      const { size, mtimeMs, ctimeMs } = fs.lstatSync(file);
      return [size, mtimeMs, ctimeMs];
    } catch {
      return [];
    }
  };
  return `${unstoredMode}:${createHash('sha1').update(facts().join()).digest('hex')}`;
}
