import fs from 'node:fs';
import path from 'node:path';
import { Refusal } from '../../base/errors';
import type { Storage } from '../../model/ports';
import { pendingMoves } from './move';

/** The git objects in which a store keeps its snapshots. */
export interface SnapshotObjects {
  /** The hashes that a journal's text refers to. */
  namedIn(journal: string): Promise<Iterable<string>>;
  /** The files of the objects that none of these hashes leads to. */
  unreachable(needed: string[]): Promise<string[]>;
  prune(needed: () => Promise<string[]>): Promise<void>;
}

/** A task needs whatever its journal names. A journal is read as text, so a damaged one keeps its snapshots too. */
export function storageAt(
  root: string,
  objects: SnapshotObjects,
  spares: { readonly folder: string; empty(): Promise<void> },
): Storage {
  const needed = async (): Promise<string[]> => {
    const hashes = new Set<string>();
    for (const file of await filesIn(path.join(root, 'tasks')))
      for (const hash of await objects.namedIn(await fs.promises.readFile(file, 'utf8')))
        hashes.add(hash);
    return [...hashes];
  };
  const sizeOf = async (folder: string): Promise<number> =>
    bytesIn(await filesIn(path.join(root, folder)));
  return {
    usage: async () => ({
      tasks: (await sizeOf('tasks')) + (await sizeOf('attachments')),
      snapshots: await sizeOf('snapshots'),
      worktrees: await sizeOf('worktrees'),
      spareWorktrees: await bytesIn(await filesIn(spares.folder)),
      unneeded: await bytesIn(await objects.unreachable(await needed())),
    }),
    removeSpareWorktrees: () => spares.empty(),
    async prune() {
      if (pendingMoves(root).length > 0)
        throw new Refusal(
          'not-allowed',
          'Nothing was removed, because tasks from an earlier release have not been moved here yet, and they need their snapshots.',
        );
      await objects.prune(needed);
    },
  };
}

async function filesIn(folder: string): Promise<string[]> {
  if (!fs.existsSync(folder)) return [];
  const entries = await fs.promises.readdir(folder, { recursive: true, withFileTypes: true });
  return entries
    .filter((each) => each.isFile())
    .map((each) => path.join(each.parentPath, each.name));
}

async function bytesIn(files: string[]): Promise<number> {
  let total = 0;
  for (const file of files)
    total += (await fs.promises.lstat(file).catch(() => undefined))?.size ?? 0;
  return total;
}
