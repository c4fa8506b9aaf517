import { refuseWith } from '../../base/errors';
import {
  coordinatorOf,
  engineDecision,
  isAsking,
  isDone,
  isHalting,
  isHeld,
  isOver,
  isStuck,
  isUnderway,
  survivorsOf,
  unconfirmedOperation,
} from '../../model/queries';
import { isStranded } from '../../model/state';
import type { Step, Task } from '../../model/task';
import { mergeFirst, obstacleToResult } from '../../results/rules/allowed';
import { hasChangedFolder, unapplied, worktreeInMerge } from '../../results/state/worktrees';

const offeredActions = [
  'start',
  'pause',
  'resume',
  'stop',
  'message',
  'edit',
  'delete',
  'apply',
  'discard',
  'finish-merge',
  'update',
  'revise',
  'commit',
  'pull-request',
  'mark-reviewed',
  'resend',
  'retry-halt',
  'skip-baseline',
  'undo',
  'redo',
] as const;
const stepActions = ['message', 'retry', 'skip'] as const;

export type TaskAction = (typeof offeredActions)[number] | 'answer' | 'change-checks';
export type StepAction = (typeof stepActions)[number];

/** Why the user cannot take an action now, if they cannot. Menus and rules both ask here. */
export function obstacleTo(task: Task, action: TaskAction): string | undefined {
  const unconfirmed = unconfirmedOperation(task);
  if (action === 'resend') return unconfirmed ? undefined : 'Nothing is unconfirmed.';
  // Stop is allowed, because it cancels the unconfirmed operation and verifies the result.
  if (unconfirmed && (action !== 'stop' || isOver(task))) {
    return `The last ${unconfirmed.name} is unconfirmed. Use Check Status or Refresh and Resend first.`;
  }
  const halting = isHalting(task);
  const hasSurvivors = survivorsOf(task).length > 0;
  const { kind } = task.phase;
  const unless = (allowed: boolean): string | undefined =>
    allowed ? undefined : `The task is ${kind === 'prepared' ? 'not started' : kind}.`;
  switch (action) {
    case 'start':
      return unless(kind === 'prepared' || isStranded(task));
    case 'pause':
    case 'answer':
      return unless(isUnderway(task));
    case 'resume':
      if (isHeld(task) && (halting || hasSurvivors))
        return 'Some of its work may still be running. Wait, or retry the pause.';
      return unless(isHeld(task));
    case 'stop':
      return unless(isUnderway(task) || isHeld(task));
    case 'message':
      if (!coordinatorOf(task)) return 'The task has no coordinator yet.';
      return engineDecision(task) ? 'Answer its open decision first.' : unless(isUnderway(task));
    case 'edit':
      return task.origin?.kind === 'run'
        ? 'A schedule started this task. Edit the schedule instead.'
        : unless(!isOver(task));
    case 'delete':
      if (halting || hasSurvivors) return 'Some of its work may still be running.';
      if (!isOver(task))
        return kind === 'prepared' ? undefined : 'Stop the task before deleting it.';
      if (unapplied(task).length) return 'Its worktree has changes. Apply or discard them first.';
      return task.worktrees.some(({ removed }) => !removed)
        ? "This task's worktree is still being removed. Try again in a moment."
        : undefined;
    case 'apply':
    case 'discard':
    case 'finish-merge':
    case 'update':
    case 'revise':
    case 'commit':
    case 'pull-request':
    case 'mark-reviewed':
      return obstacleToResult(task, action);
    case 'skip-baseline':
      return task.baseline === 'wanted' && isUnderway(task)
        ? undefined
        : 'It is not waiting for its baseline.';
    case 'undo':
      if (!isOver(task) || halting || hasSurvivors) return 'Let it finish, or stop it first.';
      if (worktreeInMerge(task)) return mergeFirst;
      if (task.undone) return 'It has been undone already.';
      return hasChangedFolder(task) ? undefined : 'It has changed nothing in your folder.';
    case 'redo':
      if (worktreeInMerge(task)) return mergeFirst;
      return task.undone ? undefined : 'It has not been undone.';
    case 'change-checks':
      return unless(!isOver(task));
    case 'retry-halt':
      return hasSurvivors && !halting ? undefined : 'Nothing is left running.';
  }
}

export function allowedActions(task: Task): TaskAction[] {
  return offeredActions.filter((action) => !obstacleTo(task, action));
}

export function requireAllowed(task: Task, action: TaskAction): void {
  refuseWith(refusalOf(task, action));
}

export function obstacleToStep(task: Task, step: Step, action: StepAction): string | undefined {
  // A held task takes a change to its plan whenever it could be resumed.
  const general = obstacleTo(task, action === 'message' || !isHeld(task) ? 'message' : 'resume');
  if (general) return general;
  if (isDone(step)) return `It is ${step.status} already.`;
  if (action === 'skip') return undefined;
  if (isAsking(task, step.key)) return 'It waits for your decision. Answer that.';
  if (action === 'message') return step.status === 'running' ? undefined : 'It is not running.';
  return isStuck(step)
    ? undefined
    : 'Only a step that failed, is blocked or was interrupted can be retried.';
}

export function allowedStepActions(task: Task, step: Step): StepAction[] {
  return isDone(step) ? [] : stepActions.filter((action) => !obstacleToStep(task, step, action));
}

/** A schedule's run is deleted with the schedule or with its old history, never on its own. */
export function requireDeletable(task: Task): void {
  refuseWith(refusalsOf(task).delete);
}

/** What the user would be told, for each action that is not allowed now. */
export function refusalsOf(task: Task): Partial<Record<TaskAction, string>> {
  const refusals = Object.fromEntries(
    offeredActions.map((action) => [action, refusalOf(task, action)]),
  );
  if (task.origin?.kind === 'run') refusals.delete ??= 'A run is deleted with its schedule.';
  return refusals;
}

function refusalOf(task: Task, action: TaskAction): string | undefined {
  const obstacle = obstacleTo(task, action);
  return obstacle && `Nothing was done to "${task.title}". ${obstacle}`;
}
