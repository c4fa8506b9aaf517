import { isLanding } from '../results/state/landing';
import { hasLaneWork } from '../results/state/lanes';
import { isUnmeasured, mergeChecksOf, worktreesToTidy } from '../results/state/worktrees';
import {
  arrivalDecision,
  conversationOf,
  coordinatorOf,
  hasWorkLeftToRun,
  isArriving,
  isOver,
  isStartingForClient,
  isUndelivered,
  isUnderway,
  openDecisions,
  openRequests,
  principalOf,
  queuedSteps,
  resultOf,
} from './queries';
import type { Step, Task } from './task';

export type TaskState =
  | 'prepared'
  | 'working'
  | 'checking'
  | 'needs-decision'
  | 'ready'
  | 'paused'
  | 'interrupted'
  | 'stopped';

export type StepState =
  'waiting' | 'queued' | 'running' | 'completed' | 'failed' | 'blocked' | 'retired';

export function isOverIn(state: TaskState): boolean {
  return state === 'ready' || state === 'stopped';
}

export function stateOf(task: Task): TaskState {
  if (isArriving(task)) return arrivalDecision(task) ? 'needs-decision' : 'checking';
  if (task.phase.kind !== 'working') return task.phase.kind;
  const open = openDecisions(task);
  // A step's question holds up the task only when nothing else can move.
  const atStandstill = !hasWorkLeftToRun(task) && !coordinatorOf(task)?.inTurn;
  if (open.some(({ asker }) => asker.kind !== 'step' || atStandstill)) return 'needs-decision';
  // Only a verifier is shown the changes to the checks, even when there are none.
  return task.steps.some(({ status, shown }) => status === 'running' && shown)
    ? 'checking'
    : 'working';
}

export function stepStates(task: Task): Map<string, StepState> {
  const queued = new Set(queuedSteps(task));
  return new Map(
    task.steps.map((step) => [
      step.key,
      step.status === 'pending' ? (queued.has(step) ? 'queued' : 'waiting') : step.status,
    ]),
  );
}

/** A step's state as the user is shown it, which tells the reasons for standing still apart. */
export type ShownStepState = StepState | 'interrupted' | 'needs-you' | NonNullable<Step['dropped']>;

export function shownStepStates(task: Task): Map<string, ShownStepState> {
  const states = new Map<string, ShownStepState>(stepStates(task));
  for (const step of task.steps) {
    if (step.status === 'blocked' && resultOf(step)?.outcome === 'interrupted')
      states.set(step.key, 'interrupted');
    if (step.dropped) states.set(step.key, step.dropped);
  }
  for (const { asker } of openDecisions(task)) {
    if (asker.kind === 'step') states.set(asker.key, 'needs-you');
  }
  for (const { conversation } of openRequests(task)) {
    const { step = '' } = principalOf(task, conversationOf(task, conversation));
    if (states.get(step) === 'running') states.set(step, 'needs-you');
  }
  return states;
}

/** The coordinator was stopped from outside, and nothing will wake it unless the user does. */
export function isStranded(task: Task): boolean {
  const coordinator = coordinatorOf(task);
  return (
    task.phase.kind === 'working' &&
    coordinator?.ending === 'aborted' &&
    !coordinator.inTurn &&
    !hasWorkLeftToRun(task) &&
    task.news.length === 0 &&
    openDecisions(task).length === 0
  );
}

/** The engine has a move to make for the result's arrival, or waits for files to be saved. */
export function hasArrivalWork(task: Task): boolean {
  const { arrival } = task;
  return arrival?.kind === 'due' && (!arrivalDecision(task) || arrival.unsaved !== undefined);
}

export function isLive(task: Task): boolean {
  return (
    isUnderway(task) ||
    isStartingForClient(task) ||
    task.halts.some(isUndelivered) ||
    worktreesToTidy(task).length > 0 ||
    hasLaneWork(task) ||
    (isArriving(task) && hasArrivalWork(task)) ||
    isUnmeasured(task) ||
    task.operation !== undefined ||
    task.landing !== undefined ||
    isLanding(task) ||
    mergeChecksOf(task) === 'due' ||
    (task.processes !== undefined && (isOver(task) || task.processes.length > 0)) ||
    task.conversations.some(({ inTurn }) => inTurn)
  );
}
