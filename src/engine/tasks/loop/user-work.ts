// Keeps a task from destroying work of the user's that git has no other copy of.

import { difference, differenceBy, isEqual } from 'lodash-es';
import { netChanges, rewrites, stillHolds } from '../../evidence/changes';
import { kindOf } from '../../evidence/commands';
import type { TaskEvent } from '../../model/events';
import type { Ports, Stash } from '../../model/ports';
import type { Action } from '../../model/runtime';
import type { Task } from '../../model/task';
import { type Change, pathsOf, type Version } from '../../model/trees';
import { activitiesIn } from '../../results/state/rounds';
import { readForComparing } from './lost-work';

/** Says which of the user's uncommitted files an action has wiped out, or brought back. */
export async function destructionBy(
  { trees, checkout, directory }: Ports,
  task: Task,
  { action, changes }: { action: Action; changes: Change[] },
): Promise<TaskEvent[]> {
  const { commit, paths = [] } = task.uncommitted ?? {};
  const uncommitted = new Set(paths);
  const touched = changes.filter(({ path, untouched }) => uncommitted.has(path) && !untouched);
  if (touched.length === 0) return [];
  const earlier = netChanges(Object.values(activitiesIn(task)).flat());
  const destroyed = new Map(task.destroyed.map((change) => [change.path, change]));
  const inCommit = await checkout.committed(directory, commit, pathsOf(touched));
  const usersVersionOf = (change: Change): Version =>
    (earlier.find(({ path }) => path === change.path) ?? change).from;
  const text = await readForComparing(
    trees,
    touched.flatMap((each) => [each.to, each.from, usersVersionOf(each)]),
  );

  for (const change of touched) {
    const { path, to } = change;
    const users = usersVersionOf(change);
    if (users === null || changes.some((each) => each.to === users)) {
      destroyed.delete(path);
      continue;
    }
    const committed = inCommit.get(path)?.toString();
    const [now, before, work] = [text(to), text(change.from), text(users)];
    // To mend what the user has half written is often the very goal, and a check may renew its own
    // output. A new file of one line cannot be edited without losing every line.
    const isMeant =
      action.kind === 'command'
        ? committed === undefined && kindOf(action.command) === 'check'
        : committed === undefined
          ? !before.trim().includes('\n')
          : rewrites(before, now, committed);
    const mends = to !== null && isMeant;
    const holds = (text: string): boolean => stillHolds(text, committed ?? '', work);
    if (holds(now)) destroyed.delete(path);
    else if (holds(before) && !mends) destroyed.set(path, { path, from: users, to });
  }
  const all = [...destroyed.values()];
  return isEqual(all, task.destroyed) ? [] : [{ type: 'destruction-changed', destroyed: all }];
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

/** Puts back the stash entries that a task's command removes, unless a task made them. */
export class StashKeeper {
  private readonly before = new Map<string, Stash[]>();
  private readonly madeByTasks = new Set<string>();

  constructor(private readonly ports: Ports) {}

  async started(ref: string, action: Action): Promise<void> {
    if (action.kind !== 'command' || kindOf(action.command) === 'look') return;
    this.before.set(ref + action.call, await this.ports.checkout.stashes(this.ports.directory));
  }

  /** Returns the stash entries that were put back. */
  async ended(ref: string, { call }: Action): Promise<Stash[]> {
    const { checkout, directory } = this.ports;
    const before = this.before.get(ref + call);
    this.before.delete(ref + call);
    if (!before) return [];
    const after = await checkout.stashes(directory);
    for (const { commit } of differenceBy(after, before, 'commit')) this.madeByTasks.add(commit);
    const removed = differenceBy(before, after, 'commit').filter(
      ({ commit }) => !this.madeByTasks.has(commit),
    );
    for (const stash of removed.toReversed()) await checkout.putBack(directory, stash);
    return removed;
  }
}
