// A task's result as changes: all of it, whether it lies in a worktree, in the user's folder or in both.

import { once, sortBy, union } from 'lodash-es';
import { Refusal } from '../../base/errors';
import { limits } from '../../base/limits';
import { isTestSource } from '../../evidence/commands';
import { changeHistoryOf, evidenceOf } from '../../evidence/evidence';
import { isToolOutput } from '../../model/file-kinds';
import type { Ports } from '../../model/ports';
import type { Task } from '../../model/task';
import {
  type Change,
  conflictLabels,
  type Files,
  isStored,
  isStoredChange,
  type Labels,
  type Merge,
  pathsOf,
  type Trees,
  type Version,
} from '../../model/trees';
import { ownChangesIn } from '../../tasks/loop/merge-history';
import { isUntracked } from '../state/omissions';
import { changesBetween } from '../state/result';
import {
  isGivenUp,
  isUpdating,
  startingWorkOf,
  type Work,
  type Worktree,
  type WorktreeBase,
} from '../state/worktree';
import { standingOf } from '../../playbooks';
import { applicable, appliedWorktree, offeredWorktrees, withResult } from '../state/worktrees';

/** Without `id`, returns the worktree that the user would mean. A task that works in their folder has none. */
export function worktreeMeant(task: Task, id: string | undefined): Worktree | undefined {
  const offered = offeredWorktrees(task);
  if (id === undefined) {
    const taken = appliedWorktree(task);
    const [only, ...others] = taken ? [taken] : offered.length > 1 ? withResult(task) : offered;
    if (others.length > 0)
      throw new Refusal('invalid', 'This task has several results. Say which one you mean.', {
        reason: 'several-results',
      });
    return only;
  }
  const worktree = offered.find((each) => each.id === id);
  if (!worktree) throw new Refusal('not-found', 'This task has no such worktree.');
  return worktree;
}

/** The snapshots of the work that is in a worktree now, with the user's own edits there. */
export async function workIn({ worktrees }: Ports, worktree: Worktree): Promise<Work | undefined> {
  if (isUpdating(worktree))
    return { ...worktree.state.carried.base, result: worktree.state.carried.result };
  const { id, state } = worktree;
  if (!state.base) return undefined;
  const { copied, prepared } = state.base;
  const live = isGivenUp(worktree)
    ? 'freed' in state
      ? state.freed?.work
      : undefined
    : await worktrees.snapshot(id, prepared);
  const result = live ?? ('result' in state ? state.result : undefined);
  return result ? { copied, prepared, result } : undefined;
}

/** Merges work with the snapshot `onto`. If that has the earlier work that a follow-up holds, only the rest is merged. */
export async function mergeWork(
  trees: Trees,
  base: WorktreeBase,
  result: string,
  onto: string,
  labels: Labels,
): Promise<Merge> {
  const { includes } = base;
  const merge = (work: Work): Promise<Merge> => mergeOnto(trees, work, onto, labels);
  const mergeAll = once(() => merge({ ...base, result }));
  if (!includes) return mergeAll();
  // After an update, the rest would also hold the user's own edits from before that update.
  if (!startingWorkOf(base) && (await mergeAll()).conflicts.length === 0) return mergeAll();
  const earlier = await merge(includes);
  const isTaken = earlier.conflicts.length + earlier.changes.length === 0;
  return isTaken
    ? merge({ copied: includes.result, prepared: includes.result, result })
    : mergeAll();
}

/** Like `mergeWork`, where a file that git ignores in the user's folder may be in the way. */
export async function mergeIntoFolder(
  { trees, directory }: Ports,
  base: WorktreeBase,
  result: string,
  onto: string,
): Promise<Merge> {
  const { changes, conflicts } = await mergeWork(trees, base, result, onto, conflictLabels);
  const contested = new Set(pathsOf(conflicts));
  for (const path of trees.obstacles(directory, changes).filter((each) => !contested.has(each)))
    conflicts.push({ path, kind: 'in-the-way', base: null, ours: null, theirs: null });
  return { changes, conflicts };
}

async function mergeOnto(trees: Trees, work: Work, onto: string, labels: Labels): Promise<Merge> {
  const [changes, unprepared] = await Promise.all([
    trees.diff(work.prepared, work.result),
    beforeSetUp(trees, work),
  ]);
  const ours = await trees.versionsIn(onto, pathsOf(changes));
  // Where the task went on from what the set-up wrote, and we lack that too, all of it is the task's.
  const whole = changes.map((change) => {
    const from = unprepared.get(change.path);
    return from !== undefined && from === ours.get(change.path) ? { ...change, from } : change;
  });
  const around = { base: work.copied, ours: onto };
  return trees.merge(whole, ours, { around, userRules: true, labels });
}

/** The files that a worktree's set-up wrote, as they were before. */
export async function beforeSetUp(
  trees: Trees,
  { copied, prepared }: Omit<Work, 'result'>,
): Promise<Files> {
  return new Map((await trees.diff(copied, prepared)).map(({ path, from }) => [path, from]));
}

/** The new files of the task's that git ignores. No snapshot holds them. */
export async function ignoredWork(
  { worktrees }: Ports,
  id: string,
  { at, ignored = [] }: WorktreeBase,
): Promise<string[]> {
  const written = await worktrees.ignoredSince(id, at);
  return union(ignored, pathsOf(written.filter(({ path, isNew }) => isNew && !isToolOutput(path))));
}

/** Brings files into some versions, whatever an interrupted attempt has left of them. */
export async function writeLacking(
  trees: Trees,
  directory: string,
  changes: Change[],
): Promise<void> {
  trees.tidyUp(directory, pathsOf(changes));
  const now = await trees.current(directory, pathsOf(changes));
  const lacking = changes.map((change) => ({ ...change, from: now.get(change.path) ?? null }));
  await trees.write(
    directory,
    lacking.filter(isStoredChange).filter(({ from, to }) => from !== to),
  );
}

/** A file that the set-up wrote and the task changed counts from before the set-up, as it does for Apply. */
export async function changesIn(trees: Trees, work: Work): Promise<Change[]> {
  const unprepared = await beforeSetUp(trees, work);
  return (await trees.diff(work.prepared, work.result)).map((change) => {
    const from = unprepared.get(change.path);
    return from === undefined ? change : { ...change, from };
  });
}

/** The task's own changes, oldest first. A file is listed once for each time that the worktree was made. */
export async function resultHistoryOf(
  ports: Ports,
  task: Task,
  worktree: Worktree | undefined,
): Promise<Change[]> {
  if (!worktree) return ownChangesIn(ports.trees, changeHistoryOf(task));
  const { appliedRounds, state, directory } = worktree;
  const before = appliedRounds.flatMap(({ work }) => work);
  const isDropped = state.kind === 'discarded' || state.kind === 'unneeded';
  if (!state.base || (isDropped && before.length > 0)) return before;
  const work = await workIn(ports, worktree);
  // Of work that was discarded, or applied in format 1, only the evidence is left.
  return [
    ...before,
    ...(work ? await changesIn(ports.trees, work) : evidenceOf(task, directory).changes),
  ];
}

/** The part of `resultHistoryOf` that a commit gets, without what only a check wrote. */
export async function committedHistoryOf(
  ports: Ports,
  task: Task,
  worktree: Worktree | undefined,
): Promise<Change[]> {
  const { leftBehind } = evidenceOf(task, worktree?.directory);
  return (await resultHistoryOf(ports, task, worktree)).filter(
    ({ path }) => !leftBehind.includes(path) && !isUntracked(worktree?.omissions, path),
  );
}

/** A task's changes in the order in which to review them: changes to the checks, other tests, and then the rest. */
export async function changesOf(
  ports: Ports,
  task: Task,
  worktree: Worktree | undefined,
): Promise<Change[]> {
  const changes = await ownChangesIn(ports.trees, await resultHistoryOf(ports, task, worktree));
  const altering = new Set(pathsOf(evidenceOf(task, worktree?.directory).alterations));
  return sortBy(changes, ({ path }) => (altering.has(path) ? 0 : isTestSource(path) ? 1 : 2));
}

/** What has changed in a result since the user last asked for changes. */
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

/** Of several results, the winner stands for all, or else the first. */
export function firstResult(task: Task): Worktree | undefined {
  const offered = applicable(task);
  const results: Worktree[] = offered.length > 0 ? offered : withResult(task);
  return results.find((each) => standingOf(task, each)?.isWinner) ?? results[0];
}

export async function contentOf(trees: Trees, version: Version): Promise<Buffer> {
  const content = (await trees.read([version])).get(version);
  if (content) return content;
  const why = isStored(version)
    ? 'no longer has it'
    : `keeps no copy of a file that is over ${limits.storedFileBytes / 2 ** 20} MB or cannot be read`;
  throw new Refusal(
    'not-found',
    `This version of the file cannot be shown, because Taskwright ${why}.`,
    { reason: 'not-kept' },
  );
}
