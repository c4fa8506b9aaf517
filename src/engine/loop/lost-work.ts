import { stillHolds } from '../evidence/changes';
import { evidenceOf } from '../evidence/evidence';
import type { Version } from '../model/evidence';
import type { Snapshots } from '../model/ports';
import type { Task } from '../model/task';

/** A stash or a switch of branch takes all of a task's work, so a part of it is enough to tell. */
const mostCompared = 100;

/** The files whose change by the task is no longer in a snapshot. */
export async function lostWork(
  snapshots: Snapshots,
  task: Task,
  snapshot: string,
): Promise<string[]> {
  const { changes: all, volatile } = evidenceOf(task);
  const changes = all.filter(({ path }) => !volatile.has(path)).slice(0, mostCompared);
  const versions = await snapshots.versionsIn(
    snapshot,
    changes.map(({ path }) => path),
  );
  const read = (version: Version): Promise<string> => textOf(snapshots, version);

  const lost: string[] = [];
  for (const [index, { path, from, to }] of changes.entries()) {
    const now = versions[index] ?? null;
    if (now === to) continue;
    if (now === from || !stillHolds(await read(now), await read(from), await read(to)))
      lost.push(path);
  }
  return lost;
}

export async function textOf(snapshots: Snapshots, version: Version): Promise<string> {
  return version === null ? '' : (await snapshots.read(version)).toString();
}
