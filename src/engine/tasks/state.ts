import { unapplied } from './worktree';
import { survivorsOf } from './halts';
import {
  conversationOf,
  coordinatorOf,
  openRequests,
  principalOf,
  resultOf,
  hasWorkLeftToRun,
  isOver,
  isUnderway,
  openDecisions,
  engineDecision,
  outstandingOperations,
  queuedSteps,
  unconfirmedOperation,
} from './queries';
import type { Task } from './task';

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

export function stateOf(task: Task): TaskState {
  if (task.phase.kind !== 'working') return task.phase.kind;
  const open = openDecisions(task);
  // A step's question holds up the task only when nothing else can move.
  const atStandstill = !hasWorkLeftToRun(task) && !coordinatorOf(task)?.inTurn;
  return open.some(({ asker }) => asker.kind !== 'step' || atStandstill)
    ? 'needs-decision'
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
export type StepStanding = StepState | 'interrupted' | 'needs-you';

export function stepStandings(task: Task): Map<string, StepStanding> {
  const standings = new Map<string, StepStanding>(stepStates(task));
  for (const step of task.steps) {
    if (step.status === 'blocked' && resultOf(step)?.outcome === 'interrupted')
      standings.set(step.key, 'interrupted');
  }
  for (const { asker } of openDecisions(task)) {
    if (asker.kind === 'step') standings.set(asker.key, 'needs-you');
  }
  for (const { conversation } of openRequests(task)) {
    const { step = '' } = principalOf(task, conversationOf(task, conversation));
    if (standings.get(step) === 'running') standings.set(step, 'needs-you');
  }
  return standings;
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
  const halting = outstandingOperations(task).some(
    ({ name }) => name === 'pause' || name === 'stop',
  );
  const hasSurvivors = survivorsOf(task).length > 0;
  const { kind } = task.phase;
  const isHeld = kind === 'paused' || kind === 'interrupted';
  const unless = (allowed: boolean): string | undefined =>
    allowed ? undefined : `The task is ${kind === 'prepared' ? 'not started' : kind}.`;
  switch (action) {
    case 'start':
      return unless(kind === 'prepared' || isStranded(task));
    case 'pause':
    case 'answer':
      return unless(isUnderway(task));
    case 'resume':
      if (isHeld && (halting || hasSurvivors))
        return 'Some of its work may still be running. Wait, or retry the pause.';
      return unless(isHeld);
    case 'stop':
      return unless(isUnderway(task) || isHeld);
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
