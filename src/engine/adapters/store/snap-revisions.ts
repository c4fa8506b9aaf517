// snapd copies a snap's folder to each new revision, with the files' times. A runner that was started
// before the copy goes on writing to the old revision, so either of them may have the latest of a file.

import fs from 'node:fs';
import path from 'node:path';
import { rename } from '../renaming';
import { namesIn } from '../system';

/** A store or a home in the latest revision, and when snapd began to copy it there. */
export interface Latest {
  folder: string;
  copiedAt: number;
}

/**
 * Brings into the latest revision's store what an earlier one has gained since the copy. The rest is
 * out of date, and may have been deleted since. `setAside` gets what loses where both have changed.
 */
export async function catchUpWith(
  earlier: string,
  { folder, copiedAt }: Latest,
  setAside: (file: string) => Promise<void>,
): Promise<void> {
  const objects = path.join(earlier, 'snapshots', 'objects');
  if ((await changedAt(objects)) > copiedAt)
    await fs.promises.cp(objects, path.join(folder, 'snapshots', 'objects'), {
      recursive: true,
      force: false,
    });
  for (const part of ['worktrees', 'attachments', 'tasks', 'schedules'])
    for (const name of namesIn(path.join(earlier, part))) {
      const [from, to] = [path.join(earlier, part, name), path.join(folder, part, name)];
      const [theirs, ours] = [await changedAt(from), await changedAt(to)];
      if (theirs <= copiedAt || theirs === ours) continue;
      // Agents work at the path that the journal names, which is in the earlier revision.
      if (ours > theirs && part !== 'worktrees') {
        await setAside(from);
        continue;
      }
      if (ours > copiedAt) await setAside(to);
      await fs.promises.rm(to, { recursive: true, force: true });
      await fs.promises.mkdir(path.dirname(to), { recursive: true, mode: 0o700 });
      await rename(from, to);
    }
}

/** The last time that a file, or anything in a folder, was written. It is 0 for what is not there. */
export async function changedAt(file: string): Promise<number> {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  let latest = stats?.mtimeMs ?? 0;
  for (const name of stats?.isDirectory() ? await fs.promises.readdir(file) : [])
    latest = Math.max(latest, await changedAt(path.join(file, name)));
  return latest;
}
