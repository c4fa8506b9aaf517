import { type Obstacle, obstacle, refuseWith } from '../../base/errors';
import {
  arrivalDecision,
  coordinatorOf,
  engineDecision,
  isArriving,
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
import {
  beingLanded,
  busyWithOperation,
  isResultAction,
  obstacleToResult,
  resultActionNames,
  stillRunning,
} from '../../results/rules/allowed';
import { isLanding } from '../../results/state/landing';
import { isRemoved } from '../../results/state/worktree';
import { isPutAway, unapplied } from '../../results/state/worktrees';

const offeredActions = [
  'start',
  'pause',
  'resume',
  'stop',
  'message',
  'edit',
  'delete',
  ...resultActionNames,
  'resend',
  'retry-halt',
] as const;
const stepActions = ['message', 'retry', 'skip'] as const;

export type TaskAction = (typeof offeredActions)[number] | 'answer' | 'change-checks';
export type StepAction = (typeof stepActions)[number];

/** Why the user cannot do this now, or `undefined` if they can. Menus and rules both ask here. */
export function obstacleTo(task: Task, action: TaskAction): Obstacle | undefined {
  const unconfirmed = unconfirmedOperation(task);
  if (action === 'resend')
    return unconfirmed
      ? undefined
      : obstacle('all-confirmed', "No request is waiting for OpenCode's confirmation.");
  // Stop cancels the unconfirmed operation and verifies the result, so it does not go around it.
  if (unconfirmed && (action !== 'stop' || isOver(task)))
    return obstacle(
      'unconfirmed',
      `The last ${unconfirmed.name} is unconfirmed. Use Check Status or Refresh and Resend first.`,
    );
  if (isResultAction(action)) return obstacleToResult(task, action);
  const halting = isHalting(task);
  const hasSurvivors = survivorsOf(task).length > 0;
  const { kind } = task.phase;
  const unless = (allowed: boolean): Obstacle | undefined =>
    allowed ? undefined : obstacle('wrong-state', `The task is ${stateInWords(task)}.`);
  switch (action) {
    case 'start':
      return unless(kind === 'prepared' || isStranded(task));
    case 'pause':
      return unless(isUnderway(task));
    case 'answer':
      return unless(isUnderway(task) || isArriving(task));
    case 'resume':
      if (isHeld(task) && (halting || hasSurvivors))
        return { ...stillRunning, message: `${stillRunning.message} Wait, or retry the pause.` };
      return unless(isHeld(task));
    case 'stop':
      return unless(isUnderway(task) || isHeld(task));
    case 'message':
      if (!coordinatorOf(task))
        return obstacle('no-coordinator', 'The task has no coordinator yet.');
      return engineDecision(task)
        ? obstacle('decision-open', "Answer the task's open question first.")
        : unless(isUnderway(task));
    case 'edit':
      return task.origin?.kind === 'run'
        ? obstacle('scheduled-run', 'A schedule started this task. Edit the schedule instead.')
        : unless(!isOver(task));
    case 'delete':
      if (halting || hasSurvivors) return stillRunning;
      if (isLanding(task)) return beingLanded;
      if (!isOver(task))
        return kind === 'prepared'
          ? undefined
          : obstacle('not-over', 'Stop the task before deleting it.');
      if (unapplied(task).some((each) => each.state.kind === 'merging' || !isPutAway(task, each)))
        return obstacle(
          'unapplied',
          "The task's worktree has changes. Apply or discard them first.",
        );
      if (isArriving(task))
        return obstacle(
          'arriving',
          "The task's result is still being delivered, or waits for your answer.",
        );
      return task.worktrees.every(isRemoved)
        ? busyWithOperation(task)
        : obstacle(
            'removing-worktree',
            "This task's worktree is still being removed. Try again in a moment.",
          );
    case 'change-checks':
      return unless(!isOver(task));
    case 'retry-halt':
      return hasSurvivors && !halting
        ? undefined
        : obstacle('nothing-running', 'Nothing is left running.');
  }
}

function stateInWords(task: Task): string {
  if (arrivalDecision(task))
    return 'finished, and its result waits for your answer. Choose "Keep it for review" to leave your folder as it is';
  if (isArriving(task) && isOver(task)) return 'finished, and its result is being delivered';
  return task.phase.kind === 'prepared' ? 'not started' : task.phase.kind;
}

export function allowedActions(task: Task): TaskAction[] {
  return offeredActions.filter((action) => !obstacleTo(task, action));
}

export function requireAllowed(task: Task, action: TaskAction): void {
  refuseWith(refusalOf(task, action));
}

export function obstacleToStep(task: Task, step: Step, action: StepAction): Obstacle | undefined {
  // A held task takes a change to its plan whenever it could be resumed.
  const general = obstacleTo(task, action === 'message' || !isHeld(task) ? 'message' : 'resume');
  if (general) return general;
  if (isDone(step)) return obstacle('step-done', `The step is ${step.status} already.`);
  if (action === 'skip') return undefined;
  if (isAsking(task, step.key))
    return obstacle('decision-open', 'The step waits for your decision. Answer that first.');
  if (action === 'message')
    return step.status === 'running'
      ? undefined
      : obstacle('step-not-running', 'The step is not running.');
  return isStuck(step)
    ? undefined
    : obstacle(
        'step-not-stuck',
        'Only a step that failed, is blocked or was interrupted can be retried.',
      );
}

export function allowedStepActions(task: Task, step: Step): StepAction[] {
  return isDone(step) ? [] : stepActions.filter((action) => !obstacleToStep(task, step, action));
}

export function whyNoRetry(task: Task, step: Step): string | undefined {
  const found = isStuck(step) && !isOver(task) && obstacleToStep(task, step, 'retry');
  if (!found) return undefined;
  const what = obstacleToStep(task, step, 'skip') ? 'retried or skipped' : 'retried';
  return `This step cannot be ${what} yet. ${found.message}`;
}

/** A schedule's run is deleted with the schedule or with its old history, never on its own. */
export function requireDeletable(task: Task): void {
  refuseWith(refusalsOf(task).delete);
}

/** What the user would be told, for each action that is not allowed now. */
export function refusalsOf(task: Task): Partial<Record<TaskAction, Obstacle>> {
  const refusals = Object.fromEntries(
    offeredActions.map((action) => [action, refusalOf(task, action)]),
  );
  if (task.origin?.kind === 'run')
    refusals.delete ??= obstacle(
      'scheduled-run',
      'A schedule started this task. Delete the schedule to delete its runs.',
    );
  return refusals;
}

function refusalOf(task: Task, action: TaskAction): Obstacle | undefined {
  const found = obstacleTo(task, action);
  return found && { ...found, message: `Nothing was done to "${task.title}". ${found.message}` };
}
