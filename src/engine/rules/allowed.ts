import { Refusal } from '../base/errors';
import {
  coordinatorOf,
  engineDecision,
  isHalting,
  isHeld,
  isOver,
  isUnderway,
  survivorsOf,
  unconfirmedOperation,
} from '../model/queries';
import { isStranded } from '../model/state';
import type { Task } from '../model/task';
import { unapplied } from '../model/worktrees';

export type TaskAction =
  | 'start'
  | 'pause'
  | 'resume'
  | 'stop'
  | 'message'
  | 'answer'
  | 'edit'
  | 'delete'
  | 'apply'
  | 'resend'
  | 'retry-halt';

/** Why the user cannot do this now, or nothing if they can. Menus and rules both ask here. */
export function obstacleTo(task: Task, action: TaskAction): string | undefined {
  const unconfirmed = unconfirmedOperation(task);
  if (action === 'resend') return unconfirmed ? undefined : 'Nothing is unconfirmed.';
  // Stop cancels the unconfirmed operation and verifies the result, so it does not go around it.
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
        ? 'It is a run. Pause its schedule and edit that.'
        : unless(!isOver(task));
    case 'delete':
      if (halting || hasSurvivors) return 'Some of its work may still be running.';
      if (!isOver(task))
        return kind === 'prepared' ? undefined : 'Stop the task before deleting it.';
      if (unapplied(task).length) return 'Its worktree has changes. Apply or discard them first.';
      return task.worktrees.some(({ removed }) => !removed)
        ? 'Its worktree is being put away. Try again in a moment.'
        : undefined;
    case 'apply':
      return unapplied(task).length ? undefined : 'It has no changes waiting to be applied.';
    case 'retry-halt':
      return hasSurvivors && !halting ? undefined : 'Nothing is left running.';
  }
}

export function allowedActions(task: Task): TaskAction[] {
  const all: TaskAction[] = [
    'start',
    'pause',
    'resume',
    'stop',
    'message',
    'edit',
    'delete',
    'apply',
    'resend',
    'retry-halt',
  ];
  return all.filter((action) => !obstacleTo(task, action));
}

export function requireAllowed(task: Task, action: TaskAction): void {
  const obstacle = obstacleTo(task, action);
  if (obstacle)
    throw new Refusal('not-allowed', `Nothing was done to "${task.title}". ${obstacle}`);
}
