import { Refusal } from '../../base/errors';
import {
  coordinatorOf,
  engineDecision,
  isDone,
  isUndelivered,
  unconfirmedOperation,
} from '../../model/queries';
import type { Phase, Said, Task, Wording } from '../../model/task';
import * as prompts from '../../prompts/coordinator';
import { beginArrival, endArrival } from '../../results/rules/arrival';
import { worktreeInUpdate } from '../../results/state/rounds';
import { findWorktree } from '../../results/state/worktrees';
import { requireAllowed } from './allowed';
import { planCoordinator, takeUnheardUserMessages, tellCoordinator } from './coordinator';
import { withdrawDecisions } from './decisions';
import { cancelMessages, cutSteps, enterPhase, requestHalt } from './halts';
import { layOutSteps } from './plan-approval';
import type { Transaction } from './transaction';

/** The engine may resend the first message by itself only if a schedule started the task. */
export function start(tx: Transaction, byTimer = false): void {
  requireAllowed(tx.task, 'start');
  const recovering = tx.task.phase.kind !== 'prepared';
  tx.beginWork();
  if (!recovering && layOutSteps(tx)) planCoordinator(tx);
  else
    tellCoordinator(tx, recovering ? prompts.resumed(tx) : '', {
      action: byTimer ? undefined : 'start',
    });
}

export function pause(tx: Transaction): void {
  requireAllowed(tx.task, 'pause');
  enterPhase(tx, { kind: 'paused' });
  cutSteps(tx, 'The user paused the task.');
  requestHalt(tx, 'pause');
}

export function resume(tx: Transaction): void {
  requireAllowed(tx.task, 'resume');
  tx.beginWork();
  tx.noteProgress();
  for (const { id } of tx.task.messages.filter(isUndelivered)) {
    tx.emit({ type: 'delivery-changed', id, delivery: 'pending' });
  }
  const coordinator = coordinatorOf(tx.task);
  if (coordinator && isYetToBegin(tx.task)) {
    cancelMessages(tx, () => true);
    const { attachments } = tx.task;
    return tx.send(coordinator.ref, prompts.kickoff(tx, ''), { attachments, action: 'resume' });
  }
  // The answer to an open engine decision wakes the coordinator, and an update needs no
  // coordinator.
  if (!engineDecision(tx.task) && !(worktreeInUpdate(tx.task) && tx.task.rounds.length > 0)) {
    tellCoordinator(tx, prompts.resumed(tx), { action: 'resume' });
  }
}

/**
 * A task that was paused in the queue has nothing to be told but its goal. Nothing goes to OpenCode
 * before the worktree is made, so its first message can be replaced with no risk of a repeat.
 */
function isYetToBegin(task: Task): boolean {
  const { id, steps, decisions, rounds, messages } = task;
  return (
    findWorktree(task, id)?.state.kind === 'planned' &&
    steps.length + decisions.length + rounds.length === 0 &&
    !messages.some(({ said }) => said)
  );
}

export function stop(tx: Transaction): void {
  requireAllowed(tx.task, 'stop');
  close(tx, { kind: 'stopped' });
}

/** Ends a task for good, whatever it was doing. */
export function close(tx: Transaction, phase: Phase): void {
  enterPhase(tx, phase);
  if (phase.kind === 'ready') tx.emit({ type: 'review-changed', review: 'due' });
  cancelMessages(tx, () => true);
  for (const { id } of tx.task.halts.filter(isUndelivered)) {
    tx.emit({ type: 'delivery-changed', id, delivery: 'cancelled' });
  }
  for (const { key } of tx.task.steps.filter((step) => !isDone(step))) {
    tx.emit({ type: 'step-retired', key });
  }
  withdrawDecisions(tx, () => true);
  if (phase.kind === 'ready') beginArrival(tx);
  else endArrival(tx);
  requestHalt(tx, 'stop');
}

export function retryHalt(tx: Transaction): void {
  requireAllowed(tx.task, 'retry-halt');
  for (const { id } of tx.task.halts.filter(({ survivors }) => survivors.length)) {
    tx.emit({ type: 'delivery-changed', id, delivery: 'pending' });
  }
}

export function resend(tx: Transaction): void {
  const operation = unconfirmedOperation(tx.task);
  if (operation) tx.emit({ type: 'delivery-changed', id: operation.id, delivery: 'pending' });
}

export function sendMessage(
  tx: Transaction,
  text: string,
  more: Pick<Said, 'imageWarning'> = {},
): void {
  requireAllowed(tx.task, 'message');
  tx.noteProgress();
  const said = { by: 'user', text, at: tx.now, ...more } as const;
  tellCoordinator(tx, prompts.userMessage(text), { action: 'message', said });
  reopen(tx);
}

export function requestUpdate(tx: Transaction): void {
  requireAllowed(tx.task, 'message');
  if (tx.task.updateRequested && coordinatorOf(tx.task)?.inTurn) {
    throw new Refusal('not-allowed', 'An update has already been requested.');
  }
  tx.emit({ type: 'update-requested' });
  tellCoordinator(tx, prompts.updateRequest, { action: 'message', asksForUpdate: true });
}

export function edit(tx: Transaction, wording: Wording, revision: number): void {
  requireAllowed(tx.task, 'edit');
  if (revision !== tx.task.revision) {
    throw new Refusal(
      'conflict',
      'The task was edited elsewhere after you opened it, so nothing was saved. Your text is still here.',
    );
  }
  const { goal, notes } = tx.task;
  tx.emit({ type: 'edited', wording });
  if (coordinatorOf(tx.task) && (goal !== wording.goal || notes !== wording.notes)) {
    tx.addUsersNews(prompts.edited(tx.task));
    reopen(tx);
  }
}

/** Cancels a request for Ready, because the user has spoken since it was made. */
export function reopen(tx: Transaction): void {
  const { phase } = tx.task;
  if (phase.kind !== 'checking') return;
  tx.emit({ type: 'phase-changed', phase: { kind: 'working' } });
  if (phase.again) return;
  const text = prompts.spokenMeanwhile(takeUnheardUserMessages(tx));
  tx.emit({ type: 'call-answered', call: phase.call, reply: { ok: false, text } });
}
