import { stillHolds } from '../../evidence/changes';
import { evidenceOf } from '../../evidence/evidence';
import type { Ports } from '../../model/ports';
import type { Task } from '../../model/task';
import {
  type Change,
  hasConflictMarkers,
  pathsOf,
  type Trees,
  updateLabels,
  type Version,
} from '../../model/trees';
import { markedFiles } from '../../results/state/rounds';

/** A stash or a switch of branch takes all of a task's work, so a part of it is enough to tell. */
const mostCompared = 100;

/** The files whose change by the task is no longer in a snapshot. */
export async function lostWork(trees: Trees, task: Task, snapshot: string): Promise<string[]> {
  const { changes: all, volatile } = evidenceOf(task);
  const changes = all.filter(({ path }) => !volatile.has(path)).slice(0, mostCompared);
  return lackedBy(trees, snapshot, changes);
}

async function lackedBy(trees: Trees, snapshot: string, changes: Change[]): Promise<string[]> {
  const files = await trees.versionsIn(snapshot, pathsOf(changes));
  const altered = changes
    .map((change) => ({ ...change, now: files.get(change.path) ?? null }))
    .filter(({ now, to }) => now !== to);
  const text = await readForComparing(
    trees,
    altered.flatMap(({ now, from, to }) => [now, from, to]),
  );
  return pathsOf(
    altered.filter(
      ({ now, from, to }) => now === from || !stillHolds(text(now), text(from), text(to)),
    ),
  );
}

/** The files in which an update's conflict markers still stand. */
export function unresolvedIn(ports: Ports, task: Task): string[] {
  return markedFiles(task)
    .filter(({ directory, path }) =>
      hasConflictMarkers(ports.readFile(directory, path) ?? '', updateLabels),
    )
    .map(({ path }) => path);
}

/** Whether none of a result is in the user's folder any more, as after a stash or a switch of branch. */
export async function hasLeftFolder(
  { trees, directory }: Ports,
  changes: Change[],
): Promise<boolean> {
  const compared = changes.slice(0, mostCompared);
  const lost = await lackedBy(trees, await trees.take(directory), compared);
  return lost.length > 0 && lost.length === compared.length;
}

/** A file whose content was not kept is compared by its fingerprint. */
export async function readForComparing(
  trees: Trees,
  versions: Version[],
): Promise<(version: Version) => string> {
  const contents = await trees.read(versions);
  return (version) => contents.get(version)?.toString() ?? version ?? '';
}
