// A lane is a worktree in which writing steps run beside those of other lanes, one after another.
// Each step's work is merged into the task's own worktree as the step ends.

import { findStep, isDone, isOver } from '../../model/queries';
import type { Task } from '../../model/task';
import { isClosed, type Worktree } from './worktree';

export function lanesOf({ worktrees }: Task): Worktree[] {
  return worktrees.filter(({ purpose }) => purpose.kind === 'lane');
}

export function laneAt(task: Task, directory: string | undefined): Worktree | undefined {
  return lanesOf(task).find((lane) => lane.directory === directory);
}

/** Whether the step that holds a lane can never go on there. */
export function isAbandoned(task: Task, { tenant }: Worktree): boolean {
  const step = findStep(task, tenant?.step);
  return !step || isDone(step) || isOver(task);
}

/** The lanes whose steps have ended with work that the task's worktree may lack. */
export function lanesToMerge(task: Task): Worktree[] {
  return lanesOf(task).filter(
    (lane) =>
      lane.tenant &&
      findStep(task, lane.tenant.step)?.status !== 'running' &&
      (!lane.tenant.isParked || isAbandoned(task, lane)) &&
      !task.conversations.some(({ directory, inTurn }) => inTurn && directory === lane.directory),
  );
}

/** Whether a step's work is in a lane, and is yet to reach the task's worktree. */
export function hasBusyLane(task: Task): boolean {
  return lanesOf(task).some(
    (lane) => lane.tenant && (!lane.tenant.isParked || isAbandoned(task, lane)),
  );
}

/** Whether files are to be moved between a task's worktrees. */
export function hasLaneWork(task: Task): boolean {
  return (
    task.worktrees.some(({ incoming, tenant }) => incoming ?? tenant?.isBehind) ||
    lanesToMerge(task).length > 0
  );
}

/** The lanes that no step is left for. */
export function spareLanes(task: Task): Worktree[] {
  const lanes = lanesOf(task).filter((lane) => !lane.tenant && !lane.incoming && !isClosed(lane));
  if (lanes.length === 0 || task.steps.some((step) => step.writes && !isDone(step))) return [];
  return lanes.filter(
    (lane) =>
      !task.conversations.some(({ directory, inTurn }) => inTurn && directory === lane.directory),
  );
}
