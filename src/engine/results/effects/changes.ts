// A task's result as changes: all of it, whether it lies in a worktree, in the user's folder or in both.

import { groupBy, sortBy, union } from 'lodash-es';
import { Refusal } from '../../base/errors';
import { isTestSource } from '../../evidence/commands';
import { evidenceOf } from '../../evidence/evidence';
import type { Change } from '../../model/evidence';
import type { Merge, Ports, Work } from '../../model/ports';
import type { Making, Task, Worktree } from '../../model/task';
import { changesBetween } from '../state/result';
import { applicable, appliedWorktree, offeredWorktrees, withResult } from '../state/worktrees';
import { ownChanges, without } from './undo';

/** Without `id`, the one that the user would mean. Nothing, for a task that works in their folder. */
export function worktreeMeant(task: Task, id: string | undefined): Worktree | undefined {
  const offered = offeredWorktrees(task);
  if (id === undefined) {
    const taken = appliedWorktree(task);
    const [only, ...others] = taken ? [taken] : offered.length > 1 ? withResult(task) : offered;
    if (others.length > 0)
      throw new Refusal('invalid', 'This task has several results. Say which.');
    return only;
  }
  const worktree = offered.find((each) => each.id === id);
  if (!worktree) throw new Refusal('not-found', 'This task has no such worktree.');
  return worktree;
}

/** The snapshots of the work that is in a worktree now, with the user's own edits there. */
export async function workIn({ worktrees }: Ports, worktree: Worktree): Promise<Work | undefined> {
  const { id, made, fate, carrying, removed } = worktree;
  if (carrying) return { ...carrying.made, result: carrying.result };
  const live = made && !removed ? await worktrees.snapshot(id, made.base) : undefined;
  const result = live ?? (fate && 'result' in fate ? fate.result : undefined);
  return made && result ? { start: made.start, base: made.base, result } : undefined;
}

/** With the user's files, or with the snapshot `onto`. Where those have the earlier work that a follow-up holds, only the rest is merged. */
export async function mergeWork(
  { worktrees }: Ports,
  { start, base, includes }: Making,
  result: string,
  onto?: string,
): Promise<Merge> {
  const merge = await worktrees.merge({ start, base, result }, onto);
  if (merge.conflicts.length === 0 || !includes) return merge;
  const earlier = await worktrees.merge(includes, merge.current);
  const isTaken = earlier.conflicts.length === 0 && earlier.merged === earlier.current;
  return isTaken
    ? worktrees.merge({ start: includes.result, base: includes.result, result }, onto)
    : merge;
}

/** What the task has written in files that git ignores. No snapshot holds it. */
export async function ignoredWork(
  { worktrees }: Ports,
  id: string,
  { at, ignored = [] }: Making,
): Promise<string[]> {
  return union(ignored, await worktrees.ignoredSince(id, at));
}

/** A file that the set-up wrote and the task changed counts from before the set-up, as it does for Apply. */
export async function changesIn(
  { worktrees }: Ports,
  { start, base, result }: Work,
): Promise<Change[]> {
  const setUp = await worktrees.changes(start, base);
  return (await worktrees.changes(base, result)).map((change) => ({
    ...change,
    from: (setUp.find(({ path }) => path === change.path) ?? change).from,
  }));
}

/** Oldest first. A file is in it once for each time that the worktree was made. */
export async function historyOf(
  ports: Ports,
  task: Task,
  worktree: Worktree | undefined,
): Promise<Change[]> {
  if (!worktree) return ownChanges(ports.snapshots, task);
  const { earlier = [], fate, made, directory } = worktree;
  const before = earlier.flatMap(({ work }) => work);
  const isDropped = fate?.kind === 'discarded' || fate?.kind === 'unneeded';
  if (!made || (isDropped && before.length > 0)) return before;
  const work = await workIn(ports, worktree);
  // Of work that was discarded, or applied in format 1, only the evidence is left.
  return [
    ...before,
    ...(work ? await changesIn(ports, work) : evidenceOf(task, directory).changes),
  ];
}

/** In the order in which to review them: changes to the checks, other tests, and then the rest. */
export async function changesOf(
  ports: Ports,
  task: Task,
  worktree: Worktree | undefined,
): Promise<Change[]> {
  const changes: Change[] = [];
  for (const [path, steps] of Object.entries(
    groupBy(await historyOf(ports, task, worktree), 'path'),
  )) {
    const to = steps.at(-1)?.to ?? null;
    // What the user did to the file between two rounds is not the task's.
    const own = await without(ports.snapshots, to, steps);
    const from = own === undefined ? (steps[0]?.from ?? null) : own;
    if (from !== to) changes.push({ path, from, to });
  }
  const alters = ({ path }: Change): boolean => task.alterations.some((each) => each.path === path);
  return sortBy(changes, (change) => (alters(change) ? 0 : isTestSource(change.path) ? 1 : 2));
}

/** Since the user last asked for changes to it. */
export function sinceReview(
  { rounds }: Task,
  worktree: Worktree | undefined,
  result: Change[],
): Change[] {
  const round = rounds.findLast(
    (each) => each.kind === 'changes' && each.worktree === worktree?.id,
  );
  if (round?.kind === 'changes') return changesBetween(round.reviewed, result);
  throw new Refusal(
    'not-found',
    'No changes have been requested yet, so there is no earlier review.',
  );
}

/** Of several results, the first stands for all. */
export function firstResult(task: Task): Worktree | undefined {
  return applicable(task)[0] ?? withResult(task)[0];
}
