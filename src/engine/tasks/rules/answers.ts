import { type Obstacle, obstacle, Refusal, refuseField } from '../../base/errors';
import { limits } from '../../base/limits';
import { noRetries } from '../../model/apply';
import { roleOf } from '../../model/playbook';
import {
  arrivalDecision,
  engineDecision,
  findStep,
  isHaltingAll,
  isUnderway,
  optionsOf,
  requiresWords,
  resultOf,
} from '../../model/queries';
import type { Answer, Question, Request } from '../../model/runtime';
import type { Decision, DecisionOption, Task } from '../../model/task';
import * as prompts from '../../prompts/coordinator';
import { writesSettled } from '../../prompts/sandbox';
import { destructionSettled, headMoveSettled } from '../../prompts/user-work';
import { decisionAnswer } from '../../prompts/worker';
import { settleArrival } from '../../results/rules/arrival';
import { requireAllowed } from './allowed';
import { extendedBudget } from './budget';
import { judgeAgain, waiveFailures } from './check-controls';
import { close } from './controls';
import { tellCoordinator } from './coordinator';
import { layOutSteps } from './plan-approval';
import { settleStep, type Transaction } from './transaction';
import { allowDenials } from './unattended';

export function answerRequest(tx: Transaction, id: string, answer: Answer): void {
  const asked = tx.task.requests.find(({ request }) => request.id === id);
  if (asked?.status.kind === 'expired') {
    throw new Refusal(
      'conflict',
      'This request has expired: OpenCode no longer waits for it. Nothing was sent.',
      { reason: 'expired' },
    );
  }
  if (asked?.status.kind !== 'open')
    throw new Refusal('conflict', 'This request has already been answered.', {
      reason: 'answered',
    });
  requireAllowed(tx.task, 'answer');
  checkAnswer(asked.request, answer);
  const status = { kind: 'answered', answer, delivery: 'pending', at: tx.now } as const;
  tx.emit({ type: 'request-closed', id, status });
}

function checkAnswer(request: Request, answer: Answer): void {
  if (request.kind === 'permission' && answer.kind === 'permission') {
    if (['once', 'always', 'reject'].includes(answer.choice)) return;
    throw new Refusal('invalid', 'Choose one of the options that are offered.', {
      reason: 'not-offered',
    });
  }
  if (request.kind !== 'question' || answer.kind !== 'question') {
    throw new Refusal('invalid', 'That is not an answer to this request.', {
      reason: 'wrong-kind',
    });
  }
  if (answer.choices.length > request.questions.length) {
    throw new Refusal('invalid', 'There are more answers than questions.', {
      reason: 'too-many-answers',
    });
  }
  const problems = request.questions.flatMap((question, index) => {
    const problem = problemWith(question, answer.choices[index] ?? []);
    return problem ? [{ index, ...problem }] : [];
  });
  const [first] = problems;
  if (first)
    throw new Refusal('invalid', `Question ${first.index + 1}: ${first.message}`, {
      fields: Object.fromEntries(problems.map(({ index, message }) => [index, message])),
      reason: first.reason,
    });
}

function problemWith(question: Question, choices: string[]): Obstacle | undefined {
  const own = choices.filter((choice) => !question.options.some(({ label }) => label === choice));
  if (choices.length === 0 || own.some((choice) => choice.trim() === ''))
    return obstacle('no-answer', 'Choose an answer.');
  if (!question.multiple && choices.length > 1)
    return obstacle('several-choices', 'Choose only one answer.');
  if (own.length > (question.freeText ? 1 : 0))
    return obstacle('not-offered', 'Choose from the options that are offered.');
  if (new Set(choices).size < choices.length)
    return obstacle('repeated-choice', 'An option was chosen twice.');
  return own.some((choice) => choice.length > limits.textLength)
    ? obstacle(
        'too-long',
        `An answer can have at most ${limits.textLength.toLocaleString('en')} characters.`,
      )
    : undefined;
}

/** Only the user reaches this rule, and no tool does. `note` is the user's words to the asker. */
export function settleDecision(tx: Transaction, id: string, optionId: string, note?: string): void {
  const decision = tx.task.decisions.find((each) => each.id === id);
  if (decision?.status.kind !== 'open')
    throw new Refusal('conflict', 'This decision is no longer open.');
  const option = optionsOf(decision).find((each) => each.id === optionId);
  if (!option)
    throw new Refusal('invalid', 'Choose one of the options that are offered.', {
      fields: { 0: 'Choose an answer.' },
      reason: 'not-offered',
    });
  const isOwn = option.id === 'other';
  if (requiresWords(option) && !note) refuseField('note', 'Say what you want instead.');
  const ends = option.effect === 'stop' || option.effect === 'accept';
  const isOfArrival = decision === arrivalDecision(tx.task);
  if (!ends && !isOfArrival && !isUnderway(tx.task)) {
    throw new Refusal('not-allowed', `The task is ${tx.task.phase.kind}. Resume it, then answer.`);
  }
  if (!ends && isHaltingAll(tx.task)) {
    throw new Refusal(
      'not-allowed',
      "The task's work is still being interrupted. Answer again in a moment.",
    );
  }
  requireAllowed(tx.task, ends ? 'stop' : 'answer');
  tx.emit({
    type: 'decision-closed',
    id,
    status: { kind: 'settled', option: option.id, label: option.label, note, at: tx.now },
  });
  if (isOfArrival) return settleArrival(tx, decision, option);
  const told = option.effect === 'approve-plan' ? prompts.approvedWithNote : prompts.userMessage;
  if (note && option.effect && !ends) tx.addUsersNews(told(note));

  switch (option.effect) {
    case 'stop':
      return close(tx, { kind: 'stopped' });
    case 'accept':
      return close(tx, {
        kind: 'ready',
        accepted: [...blockersOf(decision), ...unheardWarnings(tx.task, note)],
      });
    case 'extend':
      tx.emit({ type: 'budget-extended', budget: extendedBudget(tx.task) });
      return tellCoordinator(tx, prompts.resumed(tx), { action: 'answer' });
    case 'try-again':
      tx.emit({ type: 'retries-counted', retryCounts: noRetries });
      return tellCoordinator(tx, promptToTryAgain(tx, decision), { action: 'answer' });
    case 'allow-write':
    case 'always-allow-write':
    case 'deny-write':
    case 'allow-denied':
      return settleOffer(tx, decision, option.effect);
    case 'restore':
    case 'go-back':
    case 'leave':
      return settleHarm(tx, decision, option.effect !== 'leave');
    case 'waive':
      return waiveFailures(tx, decision);
    case 'approve-plan':
      // The plan's steps start by themselves, and the coordinator hears of their results.
      return tx.noteProgress();
    case undefined:
      if (decision.asker.kind === 'engine')
        tx.emit({ type: 'retries-counted', retryCounts: noRetries });
      if (id === tx.task.charter?.approval && option.id === 'approve' && !note && layOutSteps(tx))
        return tx.addNews(prompts.approvedAndLaidOut(tx.task, decision), false);
      return deliverChoice(tx, decision, prompts.choiceText({ label: option.label, note }), isOwn);
  }
}

function promptToTryAgain(tx: Transaction, decision: Decision): string {
  const { asker } = decision;
  return asker.kind === 'engine' && asker.cause === 'provider'
    ? prompts.resumed(tx, 'The provider was down for hours, and the user has chosen to go on.')
    : prompts.tryAgain(tx, blockersOf(decision));
}

/** What failed for lack of a permission was not the models' fault, so they get all their corrections again. */
function settleOffer(tx: Transaction, decision: Decision, effect: DecisionOption['effect']): void {
  const { writes = [], denials = [], claim, ...rest } = decision;
  if (effect === 'deny-write') return judgeAgain(tx, decision, writesSettled(writes, false));
  tx.emit({ type: 'retries-counted', retryCounts: noRetries });
  if (effect === 'allow-denied') {
    const allowed = tx.task.denials.filter(({ id }) => denials.includes(id));
    return judgeAgain(tx, rest, allowDenials(tx, allowed));
  }
  tx.emit({ type: 'writes-allowed', paths: writes });
  judgeAgain(tx, { ...rest, claim }, writesSettled(writes, true));
}

/** The task has removed the user's work or moved their branch, and they have had that undone or let it stand. */
function settleHarm(tx: Transaction, decision: Decision, isUndone: boolean): void {
  const { destroyed, headMove } = tx.task;
  if (decision.asker.kind === 'engine' && decision.asker.cause === 'head') {
    const move = isUndone || !headMove ? undefined : { ...headMove, isAccepted: true as const };
    tx.emit({ type: 'head-moved', move });
    return judgeAgain(tx, decision, headMoveSettled(isUndone));
  }
  const news = destructionSettled(destroyed, isUndone);
  tx.emit({ type: 'destruction-changed', destroyed: [] });
  if (!isUndone) tx.emit({ type: 'deletions-allowed', files: destroyed });
  if (!isUndone && decision.claim) judgeAgain(tx, decision, news);
  else tx.addNews(news, true);
}

/** An answer in the user's own words is not one of a step's options, so the step goes on. */
function deliverChoice(tx: Transaction, decision: Decision, choice: string, isOwn: boolean): void {
  const { asker } = decision;
  tx.noteProgress();
  const step = asker.kind === 'step' ? findStep(tx.task, asker.key) : undefined;
  tx.addNews(prompts.decided(decision, choice), !step?.byCoordinator);
  const prepared = step && roleOf(tx.playbook, step)?.artifact?.decision && resultOf(step);
  if (step && prepared && !isOwn) {
    const summary = `The user decided "${decision.question}" and chose: ${choice}`;
    settleStep(tx, step, { ...prepared, outcome: 'completed', summary });
  } else if (asker.kind === 'step') {
    const followUp = { text: decisionAnswer(decision, choice), byUser: true };
    tx.emit({ type: 'step-reopened', key: asker.key, followUp });
  } else if (!engineDecision(tx.task)) {
    tellCoordinator(tx, '', { action: 'answer' });
  }
}

function unheardWarnings({ news }: Task, note: string | undefined): string[] {
  return [
    news.some(({ byUser }) => byUser) &&
      'What you last said or edited never reached the coordinator, so the result does not take it into account.',
    note !== undefined &&
      `The task ended with your answer, so no model has read your note: ${note}`,
  ].filter((line) => line !== false);
}

function blockersOf({ asker }: Decision): string[] {
  return asker.kind === 'engine' ? asker.blockers : [];
}
