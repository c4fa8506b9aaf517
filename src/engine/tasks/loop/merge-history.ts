import { compact, groupBy, zip } from 'lodash-es';
import { netChanges } from '../../evidence/changes';
import {
  type Change,
  type Conflict,
  type Files,
  isStoredChange,
  type Merge,
  type MergeOptions,
  pathsOf,
  reversed,
  type Trees,
  type Version,
} from '../../model/trees';

/** `files` has our files afterwards, and lacks those in conflict. `changes` leaves those out too. */
export interface MergedHistory extends Merge {
  files: Files;
}

/**
 * Makes a history of changes, oldest first, to our files. The user may have edited a file between
 * two of its changes, so those are merged one after the other, and the user's edits take no part.
 */
export async function mergeHistory(
  trees: Trees,
  history: Change[],
  ours: Files,
  options?: MergeOptions,
): Promise<MergedHistory> {
  const [before, files] = [new Map(ours), new Map(ours)];
  const conflicts = new Map<string, Conflict>();
  const lacking = Object.entries(groupBy(history, 'path')).map(([path, steps]) =>
    stepsLackedBy(ours.get(path) ?? null, steps),
  );
  for (const layer of zip(...lacking)) {
    const steps = compact(layer).filter(({ path }) => !conflicts.has(path));
    const merge = await trees.merge(steps, files, options);
    for (const conflict of merge.conflicts) conflicts.set(conflict.path, conflict);
    const bases = new Map(steps.map(({ path, from }) => [path, from]));
    for (const { path, from, to } of merge.changes) {
      // Git has carried our edits of a renamed file to the new name, where they may be in conflict.
      const base = bases.get(path) ?? null;
      if (merge.conflicts.length > 0 && !to && from !== base)
        conflicts.set(path, { path, kind: 'whole', base, ours: from, theirs: null });
      if (!before.has(path)) before.set(path, from);
      files.set(path, to);
    }
  }
  for (const path of conflicts.keys()) files.delete(path);
  const changes = [...files]
    .map(([path, to]) => ({ path, from: before.get(path) ?? null, to }))
    .filter((change) => change.from !== change.to)
    .filter(isStoredChange);
  return { changes, files, conflicts: [...conflicts.values()] };
}

export async function mergeHistoryOnto(
  trees: Trees,
  history: Change[],
  snapshot: string,
): Promise<MergedHistory> {
  return mergeHistory(trees, history, await trees.versionsIn(snapshot, pathsOf(history)));
}

/** Each change from the version that it began with, leaving out what the user did in between. */
export async function ownChangesIn(trees: Trees, history: Change[]): Promise<Change[]> {
  const net = netChanges([{ startedAt: 0, changes: history }]);
  const latest = new Map(history.map(({ path, to }) => [path, to]));
  const { files } = await mergeHistory(trees, reversed(history), latest);
  return net
    .map((change) => ({
      ...change,
      from: files.has(change.path) ? (files.get(change.path) ?? null) : change.from,
    }))
    .filter(({ from, to }) => from !== to);
}

/** Changes that follow each other without a gap become one. */
function stepsLackedBy(version: Version, steps: Change[]): Change[] {
  if (version === steps.at(-1)?.to) return [];
  const reached = steps.findLastIndex(({ from }) => from === version);
  const joined: Change[] = [];
  for (const step of steps.slice(Math.max(0, reached))) {
    const last = joined.at(-1);
    if (last?.to === step.from) joined[joined.length - 1] = { ...last, to: step.to };
    else joined.push(step);
  }
  return joined;
}
