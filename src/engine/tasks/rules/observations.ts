import {
  conversationOf,
  engineDecision,
  findStep,
  hasWorkLeftToRun,
  isHeld,
  isStartingForClient,
  isUndelivered,
  isUnderway,
  principalOf,
  runningStepOf,
  unreadBy,
  wasEverReached,
} from '../../model/queries';
import type { Ending, Observation, Reply, Request, Retry, Setback } from '../../model/runtime';
import { isLive, isStranded, stateOf } from '../../model/state';
import type { Conversation, Message, Task } from '../../model/task';
import { reminder } from '../../prompts/worker';
import type { Worktree } from '../../results/state/worktree';
import { raiseEngineDecision, withStrayChanges } from './decisions';
import {
  cancelMessages,
  cutSteps,
  endTurns,
  enterPhase,
  haltVerified,
  haltWaitingConversations,
  recordTurnEnd,
  requestHalt,
} from './halts';
import { endStep, type Transaction } from './transaction';
import { answerForUser } from './unattended';
import { isLeftToOpenCode, waitOut } from './waits';

const mostCompactionsInARow = 3;
const restart = 'Interrupted by restart';

/**
 * Brings the record of one conversation in line with what was seen. A turn that has only just
 * been asked for looks like one that was cut, or like the turn before it. Such a doubtful ending
 * counts only when it `isLate`: too late for the turn to be still on its way.
 */
export function observe(
  tx: Transaction,
  ref: string,
  observation: Observation,
  isLate: boolean,
): void {
  if (observation.kind === 'gone') return conversationGone(tx, ref);
  for (const { id, conversation } of tx.task.messages.filter(isUndelivered)) {
    if (conversation === ref && observation.received.includes(id)) {
      tx.emit({ type: 'delivery-changed', id, delivery: 'accepted' });
    }
  }
  for (const { id } of unreadBy(tx.task, ref))
    if (observation.read.includes(id)) tx.emit({ type: 'message-read', id });
  for (const id of observation.helpers) adoptHelper(tx, ref, id);
  for (const reply of observation.replies) recordReply(tx, ref, reply);
  syncRequests(tx, ref, observation.requests, observation.ending);

  const conversation = conversationOf(tx.task, ref);
  const { retry, setback } = observation;
  const messages = tx.task.messages.filter((each) => each.conversation === ref);
  const lacks = (message?: Message): boolean =>
    message !== undefined && !observation.received.includes(message.id);
  const accepted = messages.findLast(({ delivery }) => delivery === 'accepted');
  const isCurrent = !messages.some(isUndelivered) && !lacks(accepted);
  if (setback && isCurrent && waitsOutSetback(tx, conversation, setback, retry)) return;
  if (retry?.nextAt !== conversation.retry?.nextAt) tx.emit({ type: 'retry-seen', ref, retry });
  if (!observation.ending) return;
  if (!conversation.inTurn) return noticeClearedInput(tx, ref, observation.received);
  if (messages.some(isUndelivered)) return;
  const ending: Ending = lacks(accepted) ? { kind: 'cut' } : observation.ending;
  // A message that was cancelled may have left all the same.
  const isDoubtful = ending.kind === 'cut' || lacks(messages.at(-1));
  if (!isDoubtful || isLate) endTurn(tx, conversation, ending);
}

/** Without `retry`, the turn has failed. */
function waitsOutSetback(
  tx: Transaction,
  conversation: Conversation,
  setback: Setback,
  retry: Retry | undefined,
): boolean {
  // OpenCode repeats a subagent's request by itself. If that fails too, its caller's next request waits.
  if (conversation.kind === 'helper') return false;
  if (retry && isLeftToOpenCode(conversation, { retry, setback, now: tx.now })) return false;
  return waitOut(tx, conversation.ref, setback, { isRunning: retry !== undefined });
}

/** An interrupt clears input that OpenCode had accepted and not yet shown to the model. */
function noticeClearedInput(tx: Transaction, ref: string, received: string[]): void {
  const sent = tx.task.messages.filter((each) => each.conversation === ref);
  if (!isHeld(tx.task)) return;
  // A conversation that lost its first message is useless, so Resume opens another.
  if (received.length === 0 && sent.length > 0 && !sent.some(isUndelivered))
    tx.emit({ type: 'conversation-lost', ref });
}

export function adoptHelper(tx: Transaction, parent: string, id: string): void {
  if (tx.task.conversations.some((each) => each.id === id)) return;
  const { directory, readOnly } = conversationOf(tx.task, parent);
  tx.emit({
    type: 'conversation-planned',
    conversation: { ref: id, kind: 'helper', parent, directory, readOnly, profile: {} },
  });
  tx.emit({ type: 'conversation-opened', ref: id, id });
}

export function recordReply(tx: Transaction, ref: string, reply: Reply): void {
  if (Object.hasOwn(conversationOf(tx.task, ref).replies, reply.id)) return;
  tx.emit({ type: 'model-replied', ref, reply });
  const conversation = conversationOf(tx.task, ref);
  // Between the compactions of a loop there are only requests that overflowed, and used nothing.
  const latest = Object.values(conversation.replies)
    .slice(-2 * mostCompactionsInARow)
    .filter(({ compaction, tokens }) => compaction || tokens > 0)
    .slice(-mostCompactionsInARow);
  const principal = principalOf(tx.task, conversation);
  const loops = latest.filter(({ compaction }) => compaction).length === mostCompactionsInARow;
  if (!loops || !principal.inTurn || principal.finished) return;
  tx.emit({ type: 'conversation-finished', ref: principal.ref });
  fail(
    tx,
    principal,
    "The conversation no longer fits the model's context window, and compacting it again and again did not help. Use a model with a larger window, or smaller steps.",
  );
  requestHalt(tx, 'engine', [principal.ref]);
}

function syncRequests(
  tx: Transaction,
  ref: string,
  waiting: Request[],
  ending: Ending | undefined,
): void {
  for (const { request, conversation, status } of tx.task.requests) {
    const { id } = request;
    if (conversation !== ref || waiting.some((each) => each.id === id)) continue;
    const dropped = ending?.kind === 'aborted' || ending?.kind === 'cut';
    if (status.kind === 'open') {
      tx.emit({
        type: 'request-closed',
        id,
        status: { kind: dropped ? 'expired' : 'answered-elsewhere' },
      });
    } else if (status.kind === 'answered' && isUndelivered(status)) {
      tx.emit({ type: 'delivery-changed', id, delivery: 'accepted' });
    }
  }
  // A turn that the user has begun in a Ready task's conversation is theirs to answer.
  const { inTurn } = principalOf(tx.task, conversationOf(tx.task, ref));
  if (tx.task.phase.kind === 'ready' && inTurn && waiting.length > 0)
    haltWaitingConversations(tx, [ref]);
  for (const request of isUnderway(tx.task) ? waiting : []) {
    if (tx.task.requests.some((known) => known.request.id === request.id)) continue;
    if (tx.task.setup.unattended) answerForUser(tx, ref, request);
    else tx.emit({ type: 'request-seen', ...withStrayChanges(tx, { conversation: ref, request }) });
  }
}

function endTurn(tx: Transaction, conversation: Conversation, ending: Ending): void {
  const { ref, finished } = conversation;
  recordTurnEnd(tx, conversation, ending.kind);
  if (finished || !isUnderway(tx.task)) return;
  // A conversation's subagents can outlive an abort, with nobody left to read their results.
  const delegated = tx.task.conversations.some(
    ({ kind, parent }) => kind === 'helper' && parent === ref,
  );
  if (ending.kind === 'aborted' && delegated) requestHalt(tx, 'engine', [ref]);
  if (ending.kind === 'failed') return fail(tx, conversation, ending.cause);
  if (ending.kind === 'cut') return interruptTask(tx, restart);
  const step = runningStepOf(tx.task, conversation);
  if (!step) return;
  if (ending.kind === 'aborted') {
    endStep(
      tx,
      step,
      'blocked',
      "The step's conversation was interrupted from outside Taskwright.",
    );
  } else if (step.reminded) {
    const lastWords = ending.text.trim()
      ? `Its last message:\n\n${ending.text}`
      : 'It said nothing.';
    endStep(tx, step, 'failed', `The worker ended twice without reporting. ${lastWords}`);
  } else {
    tx.emit({ type: 'step-reminded', key: step.key });
    tx.send(ref, reminder(step), { ofStep: true });
  }
}

function fail(tx: Transaction, conversation: Conversation, cause: string): void {
  if (!isUnderway(tx.task)) return;
  const step = runningStepOf(tx.task, conversation);
  if (step) endStep(tx, step, 'failed', cause);
  else if (conversation.kind === 'coordinator') raiseEngineDecision(tx, 'fault', [cause]);
}

/** OpenCode refused to open the conversation or to take its message. */
export function conversationRejected(tx: Transaction, ref: string, cause: string): void {
  cancelMessages(tx, (each) => each.ref === ref);
  tx.emit({ type: 'turn-ended', ref, ending: 'failed' });
  const conversation = conversationOf(tx.task, ref);
  if (!wasEverReached(tx.task, ref)) tx.emit({ type: 'conversation-lost', ref });
  fail(tx, conversation, cause);
}

/** `writes` are the paths that the sandbox has refused its set-up command. */
export function worktreeFailed(
  tx: Transaction,
  worktree: Worktree,
  cause: string,
  writes: string[] = [],
): void {
  if (!isUnderway(tx.task)) return;
  raiseEngineDecision(tx, 'worktree', [cause], { writes });
  // No model was asked, so none has failed.
  const step = findStep(tx.task, worktree.purpose.step ?? worktree.tenant?.step);
  if (step?.status === 'running') endStep(tx, step, 'interrupted', cause);
  for (const { ref, directory, inTurn } of tx.task.conversations) {
    if (directory === worktree.directory && inTurn) conversationRejected(tx, ref, cause);
  }
}

export function conversationGone(tx: Transaction, ref: string): void {
  const conversation = conversationOf(tx.task, ref);
  if (conversation.gone) return;
  cancelMessages(tx, (each) => each.ref === ref);
  endTurns(tx, (each) => each.ref === ref);
  tx.emit({ type: 'conversation-lost', ref });
  if (conversation.kind === 'worker') {
    fail(tx, conversation, "OpenCode no longer has the step's conversation.");
  } else if (conversation.kind === 'coordinator' && isUnderway(tx.task)) {
    interruptTask(tx, 'OpenCode no longer has its conversations');
  }
}

/** Marks a task as interrupted, and halts whatever the server may still be running for it. */
export function interruptTask(tx: Transaction, reason: string): void {
  if (!isUnderway(tx.task)) return;
  enterPhase(tx, { kind: 'interrupted', reason });
  cutSteps(tx, `${reason}.`);
  requestHalt(tx, 'engine');
}

function isIdleUntilDecision(task: Task): boolean {
  const inTurn =
    task.conversations.some((each) => each.inTurn && !each.finished) ||
    task.messages.some(isUndelivered);
  const wouldWake = !engineDecision(task) && task.news.some(({ urgent }) => urgent);
  return stateOf(task) === 'needs-decision' && !inTurn && !wouldWake && !hasWorkLeftToRun(task);
}

/** Whether a task does nothing until the user acts, and needs no process meanwhile. */
export function isAtRest(task: Task): boolean {
  if (task.conversations.some(({ inTurn }) => inTurn) || task.halts.some(isUndelivered))
    return false;
  return !isLive(task) || isHeld(task) || isStranded(task) || isIdleUntilDecision(task);
}

/** The runner is gone, and with it its server and any start that it had in hand. */
export function runnerLost(tx: Transaction): void {
  if (isStartingForClient(tx.task)) tx.emit({ type: 'start-cut' });
  serverLost(tx);
}

/** The server is gone, and with it every turn, request and survivor. */
export function serverLost(tx: Transaction): void {
  if (isUnderway(tx.task) && !isIdleUntilDecision(tx.task)) {
    enterPhase(tx, { kind: 'interrupted', reason: restart });
    cutSteps(tx, `${restart}.`);
  }
  // Resume looks up unconfirmed messages before it sends them, so the user need not resolve them.
  for (const { id, delivery } of tx.task.messages) {
    if (delivery === 'unconfirmed') tx.emit({ type: 'delivery-changed', id, delivery: 'pending' });
  }
  for (const halt of tx.task.halts) {
    if (isUndelivered(halt) || halt.survivors.length) haltVerified(tx, halt.id, []);
  }
  endTurns(tx, () => true);
}
