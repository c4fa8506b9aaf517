import { stillHolds } from '../../evidence/changes';
import { evidenceOf } from '../../evidence/evidence';
import type { Change, Version } from '../../model/evidence';
import type { Ports, Snapshots } from '../../model/ports';
import type { Task } from '../../model/task';
import { hasConflictMarkers } from '../../results/state/result';
import { markedFiles } from '../../results/state/rounds';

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
  return lackedBy(snapshots, snapshot, changes);
}

async function lackedBy(
  snapshots: Snapshots,
  snapshot: string,
  changes: Change[],
): Promise<string[]> {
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

/** The files in which an update's conflict markers still stand. */
export function unresolvedIn(ports: Ports, task: Task): string[] {
  return markedFiles(task)
    .filter(({ directory, path }) => hasConflictMarkers(ports.readFile(directory, path) ?? ''))
    .map(({ path }) => path);
}

/** Whether none of a result is in the user's folder any more, as after a stash or a switch of branch. */
export async function hasLeftFolder(
  { snapshots, directory }: Ports,
  changes: Change[],
): Promise<boolean> {
  const compared = changes.slice(0, mostCompared);
  const lost = await lackedBy(snapshots, await snapshots.take(directory), compared);
  return lost.length > 0 && lost.length === compared.length;
}

export async function textOf(snapshots: Snapshots, version: Version): Promise<string> {
  return version === null ? '' : (await snapshots.read(version)).toString();
}
