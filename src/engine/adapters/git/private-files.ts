import type fs from 'node:fs';
import path from 'node:path';
import { chunk, isEqual, pick } from 'lodash-es';
import type { StoredChange } from '../../model/trees';
import { readJson, writeJson } from '../system';
import { splitOnNul } from './git';
import { foldersAbove, statsOf } from './listing';
import { numbered, type TreeStore } from './tree-store';

export type Permissions = Pick<fs.Stats, 'mode' | 'uid' | 'gid'>;

const readableByAll = 0o444;

/**
 * Remembers the permissions of files and folders that not everyone may read. A git tree does not
 * hold those, so a file that is renamed or brought back would otherwise be open to all.
 */
export class PrivateFiles {
  private readonly record: string;
  /** By full path. An entry outlives its file. */
  private known: Map<string, Permissions>;

  constructor(private readonly trees: TreeStore) {
    this.record = path.join(trees.repository, 'private-files.json');
    this.known = new Map(readJson<[string, Permissions][]>(this.record));
  }

  permissionsOf(file: string): Permissions | undefined {
    return this.known.get(file);
  }

  /** Looks at some files, and at the folders that they are in. */
  note(directory: string, names: string[]): void {
    const known = new Map(this.known);
    for (const name of new Set(names.flatMap(withFolders))) {
      const file = path.resolve(directory, name);
      const stats = statsOf(file);
      if (!stats) continue;
      if (stats.isSymbolicLink() || (stats.mode & readableByAll) === readableByAll)
        known.delete(file);
      else known.set(file, pick(stats, 'mode', 'uid', 'gid'));
    }
    this.save(known);
  }

  /** Notes the files that are about to change, and passes their permissions on to new names and copies. */
  async expect(directory: string, changes: StoredChange[]): Promise<void> {
    this.note(
      directory,
      changes.map((change) => change.copyOf ?? change.path),
    );
    const permissionsOf = (name?: string): Permissions | undefined =>
      name ? this.known.get(path.resolve(directory, name)) : undefined;
    const leaving = changes.filter(
      ({ path: name, to }) => !to && withFolders(name).some(permissionsOf),
    );
    const arriving = changes.filter(({ from }) => !from);
    const origins = [
      ...(await this.renames(leaving, arriving)),
      ...arriving.flatMap(({ path: to, copyOf }) => (copyOf ? { from: copyOf, to } : [])),
    ];
    const known = new Map(this.known);
    for (const { from, to } of origins) {
      const sources = withFolders(from);
      for (const [depth, name] of withFolders(to).entries()) {
        const permissions = permissionsOf(sources[depth]);
        const file = path.resolve(directory, name);
        if (permissions && !statsOf(file)) known.set(file, permissions);
      }
    }
    this.save(known);
  }

  private async renames(
    leaving: StoredChange[],
    arriving: StoredChange[],
  ): Promise<{ from: string; to: string }[]> {
    if (leaving.length === 0 || arriving.length === 0) return [];
    const changes = [...leaving, ...arriving];
    const rows = await this.trees.compare(numbered(changes), [
      '--name-status',
      '-z',
      '--diff-filter=R',
      '-l0',
    ]);
    const nameOf = (index = ''): string => changes[Number(index)]?.path ?? '';
    return chunk(splitOnNul(String(rows)), 3).map(([, from, to]) => ({
      from: nameOf(from),
      to: nameOf(to),
    }));
  }

  private save(known: Map<string, Permissions>): void {
    if (isEqual([...known], [...this.known])) return;
    writeJson(this.record, [...known]);
    this.known = known;
  }
}

/** A relative path, and then each folder that it lies in. */
function withFolders(name: string): string[] {
  return [name, ...foldersAbove(name)].slice(0, -1);
}
