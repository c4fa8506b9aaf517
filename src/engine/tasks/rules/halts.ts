import { difference } from 'lodash-es';
import {
  conversationOf,
  covers,
  isUndelivered,
  isUnderway,
  openRequests,
} from '../../model/queries';
import type { Ending } from '../../model/runtime';
import type { Conversation, Halt, Message, Phase, Survivor, Task } from '../../model/task';
import { endStep, type Transaction } from './transaction';

export function requestHalt(tx: Transaction, cause: Halt['cause'], only?: string[]): void {
  if (only) cancelMessages(tx, (to, message) => only.includes(to.ref) && isForStep(to, message));
  tx.emit({ type: 'halt-requested', halt: { id: tx.newId(), cause, only } });
}

/** Ends a turn that is to be taken up again. */
export function suspendTurn(tx: Transaction, ref: string): void {
  cancelMessages(tx, (to, { isRetry }) => to.ref === ref && isRetry === true);
  const halt = {
    id: tx.newId(),
    cause: 'engine',
    only: [ref],
    keepsInput: true,
  } satisfies Partial<Halt>;
  tx.emit({ type: 'halt-requested', halt });
}

/** The conversations that a halt names, until they are seen to have stopped. */
export function conversationsBeingHalted({ halts }: Task): string[] {
  return halts
    .filter((halt) => isUndelivered(halt) || halt.survivors.length)
    .flatMap(({ only = [] }) => only);
}

/** Halts the conversations that wait for an answer, which would otherwise outlive their task. */
export function haltWaitingConversations(
  tx: Transaction,
  askers = openRequests(tx.task).map(({ conversation }) => conversation),
): void {
  const refs = difference(askers, conversationsBeingHalted(tx.task));
  if (refs.length) requestHalt(tx, 'engine', refs);
}

export function haltVerified(tx: Transaction, id: string, survivors: Survivor[]): void {
  const halt = tx.task.halts.find((each) => each.id === id);
  if (!halt || halt.delivery === 'cancelled') return;
  // A halt of the whole task has looked at everything that earlier ones left.
  for (const earlier of halt.only ? [] : tx.task.halts) {
    if (earlier.survivors.length) tx.emit({ type: 'halt-verified', id: earlier.id, survivors: [] });
  }
  tx.emit({ type: 'halt-verified', id, survivors });
  endTurns(
    tx,
    (each) => covers(tx.task, halt, each) && !survivors.some((one) => one.id === each.id),
  );
  // A halt that is tried again can meet a worker that has been given a step since.
  for (const step of tx.task.steps.filter(({ status }) => status === 'running')) {
    if (!conversationOf(tx.task, step.conversation ?? '').inTurn)
      endStep(
        tx,
        step,
        'blocked',
        "The step's worker was interrupted along with its earlier subagents.",
      );
  }
}

/** Leaves the current phase. A `taskwright_finish` that was waiting gets its reply. */
export function enterPhase(tx: Transaction, phase: Phase): void {
  const left = tx.task.phase;
  if (left.kind === 'checking') {
    const text = 'Checking was cut short. Call taskwright_finish again when you are told to go on.';
    tx.emit({ type: 'call-answered', call: left.call, reply: { ok: false, text } });
  }
  tx.emit({ type: 'phase-changed', phase });
}

/** Marks the running steps as interrupted. Only the messages to steps are cancelled. */
export function cutSteps(tx: Transaction, reason: string): void {
  cancelMessages(tx, isForStep);
  for (const step of tx.task.steps.filter(({ status }) => status === 'running')) {
    endStep(tx, step, 'interrupted', reason);
  }
}

/** A retry belongs to the turn that is being cut, as a step's message does. */
function isForStep({ kind }: Conversation, { ofStep, isRetry }: Message): boolean {
  return kind === 'worker' || ofStep === true || isRetry === true;
}

export function cancelMessages(
  tx: Transaction,
  which: (to: Conversation, message: Message) => boolean,
): void {
  for (const message of tx.task.messages.filter(isUndelivered)) {
    if (which(conversationOf(tx.task, message.conversation), message)) {
      tx.emit({ type: 'delivery-changed', id: message.id, delivery: 'cancelled' });
    }
  }
}

/** A conversation that has had its say has answered, however its turn was ended. */
export function recordTurnEnd(
  tx: Transaction,
  { ref, finished }: Conversation,
  ending: Ending['kind'],
): void {
  tx.emit({ type: 'turn-ended', ref, ending: finished ? 'answered' : ending });
}

export function endTurns(tx: Transaction, which: (conversation: Conversation) => boolean): void {
  // A message that waited behind a halt is about to start a turn, whose end must still be seen.
  const queued = isUnderway(tx.task) ? tx.task.messages.filter(isUndelivered) : [];
  for (const each of tx.task.conversations.filter(which)) {
    if (each.inTurn && !queued.some(({ conversation }) => conversation === each.ref))
      recordTurnEnd(tx, each, 'aborted');
  }
  for (const { request, conversation, status } of tx.task.requests) {
    const unsettled =
      status.kind === 'open' || (status.kind === 'answered' && isUndelivered(status));
    if (unsettled && which(conversationOf(tx.task, conversation))) {
      tx.emit({ type: 'request-closed', id: request.id, status: { kind: 'expired' } });
    }
  }
}
