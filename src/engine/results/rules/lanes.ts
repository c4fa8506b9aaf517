// Which worktree a step runs in, and what is recorded as work moves between a lane and its task.

import { sortBy } from 'lodash-es';
import { listed } from '../../base/prose';
import { descendants } from '../../model/graph';
import { roleOf } from '../../model/playbook';
import { conversationOf, findStep, isDone, queuedSteps } from '../../model/queries';
import type { Step, Task } from '../../model/task';
import type { Transaction } from '../../tasks/rules/transaction';
import { laneAt, lanesOf } from '../state/lanes';
import { mergeOmissions } from '../state/omissions';
import { isClosed, isRemoved, plannedWorktree, type Worktree } from '../state/worktree';
import { findWorktree } from '../state/worktrees';

/** Whether a step gets a lane, because another may write at the same time or the step before it had one. */
export function needsLane(tx: Transaction, step: Step): boolean {
  const { task, playbook } = tx;
  const writesHere = (each: Step): boolean => each.writes && !roleOf(playbook, each)?.worktree;
  if (task.setup.workIn !== 'worktree' || !writesHere(step) || step.byCoordinator) return false;
  const later = descendants(task.steps, step.key);
  return (
    lanesOf(task).some(({ tenant }) => tenant?.step === step.key) ||
    laneBefore(task, step) !== undefined ||
    task.steps.some(
      (other) => other !== step && writesHere(other) && !isDone(other) && !later.has(other.key),
    )
  );
}

/** Returns the folder of a lane that is free for a step. It plans a new lane if need be. */
export function freeLaneFor(tx: Transaction, step: Step, folderOf: (id: string) => string): string {
  const lanes = lanesOf(tx.task);
  const own = lanes.find(({ tenant }) => tenant?.step === step.key);
  // The lane that another step is about to go on in is the last choice.
  const wanted = queuedSteps(tx.task).map((other) => laneBefore(tx.task, other));
  const free =
    own ??
    laneBefore(tx.task, step) ??
    sortBy(lanes.filter(isFree), (lane) => wanted.includes(lane))[0];
  if (free) return free.directory;
  const id = tx.newId();
  const worktree = plannedWorktree(id, folderOf(id), { kind: 'lane' });
  tx.emit({ type: 'worktree-changed', worktree });
  return worktree.directory;
}

export function mayEnter(lane: Worktree, step: Step): boolean {
  return (lane.tenant?.step ?? step.key) === step.key && (!isClosed(lane) || isRemoved(lane));
}

/** A lane that may lack the result of a dependency is first brought up to date. */
export function enterLane(tx: Transaction, lane: Worktree, step: Step): void {
  const { tenant, state } = lane;
  const isNew = state.kind !== 'working';
  const isBehind = !isNew && laneBefore(tx.task, step) !== lane;
  const entered: Worktree['tenant'] = tenant
    ? { ...tenant, isParked: undefined }
    : { step: step.key, ...(isBehind && { isBehind }) };
  changeWorktree(tx, lane.id, { tenant: entered, state: isNew ? { kind: 'planned' } : state });
}

export function changeWorktree(tx: Transaction, id: string, change: Partial<Worktree>): void {
  const lane = findWorktree(tx.task, id);
  if (lane) tx.emit({ type: 'worktree-changed', worktree: { ...lane, ...change } });
}

/** Call this when a step's work is all in the task's worktree. */
export function leaveLane(tx: Transaction, directory: string): void {
  const lane = laneAt(tx.task, directory);
  if (lane?.tenant) changeWorktree(tx, lane.id, { tenant: undefined });
}

/** `unfinished` are the files in which the result keeps the step's own versions. */
export function dropConflicting(
  tx: Transaction,
  key: string,
  { dropped, unfinished }: Record<'dropped' | 'unfinished', string[]>,
): void {
  const { omissions } = findWorktree(tx.task, tx.task.id) ?? {};
  changeWorktree(tx, tx.task.id, { omissions: mergeOmissions(omissions, { dropped, unfinished }) });
  tx.addNews(
    `The unfinished edits of "${key}" to ${listed(dropped)} conflict with the work of other steps, and were dropped.`,
    false,
  );
}

/** The free lane in which all of a step's dependencies ran, which so holds their results. */
function laneBefore(task: Task, { dependsOn }: Step): Worktree | undefined {
  const folders = new Set(
    dependsOn.map((key) => {
      const ref = findStep(task, key)?.conversation;
      return ref && conversationOf(task, ref).directory;
    }),
  );
  const lane = folders.size === 1 ? laneAt(task, [...folders][0]) : undefined;
  return lane && isFree(lane) ? lane : undefined;
}

function isFree(lane: Worktree): boolean {
  return !lane.tenant && !isClosed(lane);
}
