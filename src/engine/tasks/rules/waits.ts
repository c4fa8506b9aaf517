// A conversation whose provider fails for a while waits for it, and then takes its turn up again.

import { takeRightWhile } from 'lodash-es';
import { hour, minute, second } from '../../base/clock';
import { limits } from '../../base/limits';
import {
  conversationOf,
  isUndelivered,
  isUnderway,
  principalOf,
  runningStepOf,
} from '../../model/queries';
import type { Retry, Setback } from '../../model/runtime';
import type { Conversation, Task } from '../../model/task';
import type { Wait } from '../../model/wait';
import { afterBrokenReply, afterCutHelpers, describeWorkOf } from '../../prompts/waits';
import { raiseEngineDecision } from './decisions';
import {
  cancelMessages,
  conversationsBeingHalted,
  cutSteps,
  recordTurnEnd,
  requestHalt,
  suspendTurn,
} from './halts';
import type { Transaction } from './transaction';

/** The last is repeated. It leaves time for several tasks to go on within a minute of the provider's return. */
const pausesMs = [5, 10, 20, 30].map((seconds) => seconds * second);
const mostOpenCodeFailures = 3;
const mostHelperFailures = 3;

/** OpenCode's own first retry comes within seconds, and costs less than a wait. */
export function isLeftToOpenCode(
  { wait }: Conversation,
  { retry, setback, now }: { retry: Retry; setback: Setback; now: number },
): boolean {
  const isSoon = retry.nextAt - now <= minute && (setback.resetAt ?? 0) <= retry.nextAt;
  return retry.attempt === 1 && isSoon && !wait?.failures;
}

/**
 * Has a conversation wait, and returns false if that would be of no use. With `isRunning` its turn is
 * ended first. `silentMs` is how long the request had been open. Taskwright cannot resume a
 * subagent, so whoever it works for waits, and is then told what it had done.
 */
export function waitOut(
  tx: Transaction,
  asker: string,
  { resetAt, ...setback }: Setback,
  { isRunning, silentMs = 0 }: { isRunning: boolean; silentMs?: number },
): boolean {
  const conversation = principalOf(tx.task, conversationOf(tx.task, asker));
  const { ref } = conversation;
  const { failures = 0, waitedMs = 0, stage } = conversation.wait ?? {};
  if (stage === 'held') return true;
  const isHopeless =
    (setback.kind === 'opencode' && failures >= mostOpenCodeFailures) ||
    (asker !== ref && silentMs === 0 && keepsFailingHelpers(tx.task, ref, asker)) ||
    (resetAt ?? 0) - tx.now > limits.quotaDays * 24 * hour;
  if (isHopeless || !isStillWanted(tx.task, conversation)) return false;
  const sendRetry = (): void =>
    asker === ref
      ? tx.send(ref, afterBrokenReply, { isRetry: true, isFiller: true })
      : tx.send(ref, afterCutHelpers(tx.task, conversation), { isRetry: true });
  if (waitedMs >= limits.outageHours * hour) {
    // The question cancels the retry, and the conversation's next message says what it had to say.
    sendRetry();
    askAboutProvider(tx, setback);
    return true;
  }
  const pauseMs = setback.kind === 'opencode' ? 0 : (pausesMs[failures] ?? Math.max(...pausesMs));
  const until = Math.max(tx.now + pauseMs, resetAt ?? 0);
  if (isRunning) suspendTurn(tx, ref);
  // The first reset that a provider names says nothing of how long it has been down.
  const countedMs = resetAt !== undefined && failures === 0 ? 0 : until - tx.now;
  changeWait(tx, ref, {
    ...setback,
    stage: 'held',
    until,
    failures: failures + 1,
    failedAt: tx.now,
    waitedMs: waitedMs + silentMs + countedMs,
  });
  sendRetry();
  return true;
}

/**
 * A caller whose own model answers would pay for one new subagent after another. So after a few, it is
 * left to see the error and go another way, provided that the subagent has done nothing to repeat.
 * A silent subagent has no error to show.
 */
function keepsFailingHelpers(task: Task, caller: string, helper: string): boolean {
  const sent = task.messages.filter(({ conversation }) => conversation === caller);
  const failures = takeRightWhile(sent, 'isRetry').filter(({ isFiller }) => !isFiller);
  return failures.length >= mostHelperFailures && describeWorkOf(task, [helper]).length === 0;
}

/** The provider has sent nothing for `silentMs`. That time, and all until it answers, is no work. */
export function noteSilence(
  tx: Transaction,
  ref: string,
  setback: Setback,
  { silentMs, until }: { silentMs: number; until: number },
): void {
  const conversation = conversationOf(tx.task, ref);
  const { wait = { failures: 0, failedAt: tx.now, waitedMs: 0, stage: 'answering' } } =
    conversation;
  if (wait.stage === 'held' || !isStillWanted(tx.task, conversation)) return;
  const silent = { ...wait, ...setback, stage: 'trying', until } as const;
  tx.emit({ type: 'wait-changed', ref, wait: silent, idleMs: silentMs });
}

/** Ends a request that has been silent for too long. It is repeated only if its answer is still wanted. */
export function cutSilence(
  tx: Transaction,
  asker: string,
  setback: Setback,
  silentMs: number,
): void {
  if (waitOut(tx, asker, setback, { isRunning: true, silentMs })) return;
  const { ref, inTurn } = principalOf(tx.task, conversationOf(tx.task, asker));
  if (inTurn && !conversationsBeingHalted(tx.task).includes(ref)) suspendTurn(tx, ref);
}

export function providerAnswers(tx: Transaction, ref: string): void {
  const { wait } = conversationOf(tx.task, ref);
  if (wait?.stage === 'trying') changeWait(tx, ref, { ...wait, stage: 'answering' });
}

/** Another conversation has just found the provider still down, so this one need not try before that one would. */
export function shareWait(tx: Transaction, ref: string, { until, failures }: Wait): void {
  const { wait } = conversationOf(tx.task, ref);
  if (!wait || wait.until >= until) return;
  changeWait(tx, ref, {
    ...wait,
    until,
    failures: Math.max(wait.failures, failures),
    waitedMs: wait.waitedMs + until - Math.max(wait.until, tx.now),
  });
}

export function tryProviderAgain(tx: Transaction, ref: string): void {
  const { wait } = conversationOf(tx.task, ref);
  if (!wait) return;
  changeWait(tx, ref, { ...wait, stage: 'trying' });
  const queued = tx.task.messages.filter(
    (each) => each.conversation === ref && isUndelivered(each),
  );
  if (queued.some(({ isFiller }) => !isFiller))
    cancelMessages(tx, (to, { isFiller }) => to.ref === ref && isFiller === true);
}

/** Ends the waits whose step has been retired, or whose coordinator has nothing more to say. */
export function dropNeedlessWaits(tx: Transaction): void {
  for (const conversation of isUnderway(tx.task) ? tx.task.conversations : []) {
    if (conversation.wait?.stage !== 'held' || isStillWanted(tx.task, conversation)) continue;
    cancelMessages(tx, (to) => to.ref === conversation.ref);
    recordTurnEnd(tx, conversation, 'aborted');
  }
}

function isStillWanted(task: Task, conversation: Conversation): boolean {
  const { kind, inTurn, finished } = conversation;
  const hasWork = kind === 'coordinator' || runningStepOf(task, conversation) !== undefined;
  return isUnderway(task) && inTurn && !finished && hasWork;
}

/** The steps are interrupted and not failed, so they go on where they were. */
function askAboutProvider(tx: Transaction, { provider, cause }: Setback): void {
  raiseEngineDecision(tx, 'provider', [
    `${provider} has not worked for ${limits.outageHours} hours. ${cause}`,
  ]);
  cutSteps(tx, 'The provider did not come back.');
  requestHalt(tx, 'engine');
}

function changeWait(tx: Transaction, ref: string, wait: Wait): void {
  tx.emit({ type: 'wait-changed', ref, wait });
}
