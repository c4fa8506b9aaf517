import { Refusal } from '../base/errors';
import {
  coordinatorOf,
  engineDecision,
  isBriefed,
  isDone,
  isUndelivered,
  profileFor,
  unconfirmedOperation,
  unreadBy,
} from '../model/queries';
import { worktreeInUpdate } from '../model/rounds';
import type { Message, Phase, Said, Wording } from '../model/task';
import * as prompts from '../prompts/coordinator';
import { requireAllowed } from './allowed';
import { withdrawDecisions } from './decisions';
import { layOutSteps } from './fixed-steps';
import { cancelMessages, cutSteps, enterPhase, requestHalt } from './halts';
import type { Transaction } from './transaction';

/** A timer's start is nobody's click, so the engine may send it again by itself. */
export function start(tx: Transaction, byTimer = false): void {
  requireAllowed(tx.task, 'start');
  const recovering = tx.task.phase.kind !== 'prepared';
  tx.emit({ type: 'phase-changed', phase: { kind: 'working' } });
  if (!tx.task.processes) tx.emit({ type: 'processes-seen', processes: [] });
  if (!recovering && layOutSteps(tx)) planCoordinator(tx);
  else tellCoordinator(tx, recovering ? prompts.resumed(tx) : '', byTimer ? undefined : 'start');
}

export function pause(tx: Transaction): void {
  requireAllowed(tx.task, 'pause');
  enterPhase(tx, { kind: 'paused' });
  cutSteps(tx, 'The user paused the task.');
  requestHalt(tx, 'pause');
}

export function resume(tx: Transaction): void {
  requireAllowed(tx.task, 'resume');
  tx.emit({ type: 'phase-changed', phase: { kind: 'working' } });
  if (!tx.task.processes) tx.emit({ type: 'processes-seen', processes: [] });
  tx.noteProgress();
  for (const { id } of tx.task.messages.filter(isUndelivered)) {
    tx.emit({ type: 'delivery-changed', id, delivery: 'pending' });
  }
  // An open question of the engine's comes first. Its answer wakes the coordinator.
  // An update goes on by itself.
  if (!engineDecision(tx.task) && !(worktreeInUpdate(tx.task) && tx.task.rounds.length > 0)) {
    tellCoordinator(tx, prompts.resumed(tx), 'resume');
  }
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

export function sendMessage(tx: Transaction, text: string): void {
  requireAllowed(tx.task, 'message');
  tx.noteProgress();
  tellCoordinator(tx, prompts.userMessage(text), 'message', { by: 'user', text, at: tx.now });
  reopen(tx);
}

export function requestUpdate(tx: Transaction): void {
  requireAllowed(tx.task, 'message');
  if (tx.task.updateRequested && coordinatorOf(tx.task)?.inTurn) {
    throw new Refusal('not-allowed', 'An update is already on its way.');
  }
  tx.emit({ type: 'update-requested' });
  tellCoordinator(tx, prompts.updateRequest, 'message');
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

/** A request for Ready was made before the user spoke, so it no longer stands. */
export function reopen(tx: Transaction): void {
  const { phase } = tx.task;
  if (phase.kind !== 'checking') return;
  tx.emit({ type: 'phase-changed', phase: { kind: 'working' } });
  if (phase.again) return;
  const text = prompts.spokenMeanwhile(takeUnheard(tx));
  tx.emit({ type: 'call-answered', call: phase.call, reply: { ok: false, text } });
}

/** What the user said during the coordinator's turn, for a caller that is about to repeat it in a tool's reply. */
export function takeUnheard(tx: Transaction): string[] {
  const { news, messages } = tx.task;
  const { ref = '', steered } = coordinatorOf(tx.task) ?? {};
  const sent = messages.filter(({ conversation }) => conversation === ref);
  const unread = unreadBy(tx.task, ref);
  // Whether a message to its step was read is known exactly.
  const mayBeUnread = (each: Message): boolean =>
    !each.said?.step && (isUndelivered(each) || each === sent.at(-1));
  const words = [
    ...sent.filter((each) => unread.includes(each) || (steered && mayBeUnread(each))),
    ...(news.some(({ byUser }) => byUser) ? news : []),
  ];
  if (words.length === 0) return [];
  for (const { id } of unread) tx.emit({ type: 'message-read', id });
  if (steered) tx.emit({ type: 'steering-repeated', ref });
  if (news.some(({ byUser }) => byUser)) tx.emit({ type: 'news-told' });
  return words.map(({ text }) => text);
}

/** Sends the coordinator its news and then `text`. Where there is none, one is briefed first. */
export function tellCoordinator(
  tx: Transaction,
  text: string,
  action?: Message['action'],
  said?: Said,
): void {
  const enclosures = { action, said, attachments: tx.task.attachments };
  const known = coordinatorOf(tx.task);
  if (known && !known.gone) {
    const prompt = isBriefed(tx.task, known) ? prompts.wake : prompts.lateKickoff;
    tx.send(known.ref, prompt(tx, text), enclosures);
  } else {
    tx.send(planCoordinator(tx), prompts.kickoff(tx, text), enclosures);
  }
  tx.emit({ type: 'news-told' });
}

function planCoordinator(tx: Transaction): string {
  const ref = tx.newId();
  const { directory } = tx.task;
  const profile = profileFor(tx.task, 'coordinator');
  tx.emit({
    type: 'conversation-planned',
    conversation: { ref, kind: 'coordinator', directory, profile, readOnly: true },
  });
  return ref;
}
