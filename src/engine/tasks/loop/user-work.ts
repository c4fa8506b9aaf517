// Keeps a task from destroying work of the user's that git has no other copy of.

import { difference, groupBy, isEqual, union, uniqBy } from 'lodash-es';
import { netChanges } from '../../evidence/changes';
import { kindOf } from '../../evidence/commands';
import { addedLines, deletionIn } from '../../evidence/deletions';
import type { TaskEvent } from '../../model/events';
import type { DeletedWork } from '../../model/evidence';
import { isLockFile } from '../../model/file-kinds';
import type { Ports } from '../../model/ports';
import type { Action } from '../../model/runtime';
import type { Task } from '../../model/task';
import { type Change, isStored, pathsOf, type Version } from '../../model/trees';
import { activitiesIn } from '../../results/state/rounds';
import { ownChangesIn } from './merge-history';

/** A line that was moved is looked for in this many of the task's other files. */
const mostSearched = 200;

/**
 * The user's uncommitted lines that some changes delete outright. `around` are all of the task's
 * changes, in which a line may have moved, and `earlier` those that these changes build on.
 */
async function deletionsBy(
  { trees, checkout, directory }: Ports,
  { uncommitted }: Pick<Task, 'uncommitted'>,
  changes: Change[],
  { around = changes, earlier = [] }: { around?: Change[]; earlier?: Change[] } = {},
): Promise<DeletedWork[]> {
  const users = new Set(uncommitted?.paths);
  const suspects = changes.filter(
    ({ path, from, to }) =>
      users.has(path) &&
      from !== null &&
      !(to && isLockFile(path)) &&
      !around.some((other) => other.to === from),
  );
  if (suspects.length === 0) return [];
  const searched = around.slice(0, mostSearched);
  const inCommit = await checkout.committed(directory, uncommitted?.commit, pathsOf(suspects));
  const contents = await trees.read(
    [...suspects, ...searched, ...earlier].flatMap(({ from, to }) => [from, to]),
  );
  const text = (version: Version): string => contents.get(version)?.toString('latin1') ?? '';
  const addedBy = ({ from, to }: Change): string[] => addedLines(text(from), text(to));
  const added = searched.map((change) => ({ path: change.path, lines: addedBy(change) }));

  return suspects.flatMap(({ path, from, to }): DeletedWork[] => {
    const committed = inCommit.get(path)?.toString('latin1') ?? '';
    const isText = isStored(from) && isStored(to) && !text(from).includes('\0');
    if (to === null && !isText) return [{ path, from, to, lines: [] }];
    if (!isText) return committed && text(to) === committed ? [{ path, from, to, lines: [] }] : [];
    const deletion = deletionIn({
      committed,
      before: text(from),
      now: text(to),
      tasksOwn: earlier.filter((change) => change.path === path).flatMap(addedBy),
      elsewhere: added.filter((each) => each.path !== path).flatMap(({ lines }) => lines),
    });
    if (!deletion) return [];
    const restored = to && trees.store(Buffer.from(deletion.restored, 'latin1'), from);
    const lines = deletion.lines.map((line) => Buffer.from(line, 'latin1').toString());
    return [{ path, from: restored ?? from, to, lines }];
  });
}

/** For a task in a worktree: the deletions that go beyond those to which the user has agreed. */
export function unagreedDeletionsBy(
  ports: Ports,
  task: Task,
  changes: Change[],
  around = changes,
): Promise<DeletedWork[]> {
  const agreed = new Map(task.allowedDeletions.map(({ path, to }) => [path, to]));
  const earlier = changes.flatMap((change) => {
    const to = agreed.get(change.path);
    return to === undefined ? [] : { ...change, to };
  });
  const since = changes
    .map((change) => {
      const from = agreed.get(change.path);
      return from === undefined ? change : { ...change, from };
    })
    .filter(({ from, to }) => from !== to);
  return deletionsBy(ports, task, since, { around, earlier });
}

/** For a task in the user's folder: records which of their work an action has wiped out, or brought back. */
export async function destructionBy(
  ports: Ports,
  task: Task,
  { action, changes, saved }: { action: Action; changes: Change[]; saved: string[] },
): Promise<TaskEvent[]> {
  const { paths = [] } = task.uncommitted ?? {};
  const uncommitted = { ...task.uncommitted, paths: union(paths, saved) };
  const found: TaskEvent[] =
    uncommitted.paths.length > paths.length ? [{ type: 'uncommitted-found', uncommitted }] : [];
  // A check may renew its own output.
  const isCheck = action.kind === 'command' && kindOf(action.command) === 'check';
  const touched = changes.filter(
    ({ path, untouched, to }) => uncommitted.paths.includes(path) && !untouched && !(isCheck && to),
  );
  if (touched.length === 0 && (changes.length === 0 || task.destroyed.length === 0)) return found;

  const activities = Object.values(activitiesIn(task)).flat();
  const history = activities
    .toSorted((a, b) => a.startedAt - b.startedAt)
    .flatMap((activity) => activity.changes)
    .filter(({ path }) => uncommitted.paths.includes(path));
  // Work that is gone already is looked for again, since it may have come back or turned up elsewhere.
  const stillGone = task.destroyed.map((change) => {
    const latest = touched.findLast(({ path }) => path === change.path);
    return latest ? { ...change, to: latest.to } : change;
  });
  const fresh = touched.filter(({ path }) => !stillGone.some((change) => change.path === path));
  const deletions = await deletionsBy(ports, { uncommitted }, [...stillGone, ...fresh], {
    around: netChanges([...activities, { startedAt: Infinity, changes }]),
    earlier: await ownChangesIn(ports.trees, history),
  });
  const destroyed = uniqBy(deletions.toReversed(), 'path')
    .toReversed()
    .map(({ path, from, to }) => ({ path, from, to }));
  return isEqual(groupBy(destroyed, 'path'), groupBy(task.destroyed, 'path'))
    ? found
    : [...found, { type: 'destruction-changed', destroyed }];
}

/** Adds the files that the user has begun to work on since the task last looked. */
export async function laterWork({ checkout, directory }: Ports, task: Task): Promise<TaskEvent[]> {
  const now = await checkout.uncommitted(directory).catch(() => undefined);
  const own = [...task.commands, ...task.edits].flatMap(({ changes }) => pathsOf(changes));
  const { commit = now?.commit, paths = [] } = task.uncommitted ?? {};
  const added = difference(now?.paths, own, paths);
  if (added.length === 0) return [];
  return [
    {
      type: 'uncommitted-found',
      uncommitted: { ...task.uncommitted, commit, paths: [...paths, ...added] },
    },
  ];
}
