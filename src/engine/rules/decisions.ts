import { Refusal } from '../base/errors';
import { bullets, oneLine, paragraphs } from '../base/prose';
import { coordinatorOf, engineDecision, openDecisions } from '../model/queries';
import type { Option } from '../model/runtime';
import type { Asker, Decision, DecisionOption } from '../model/task';
import { revisedClosing } from './ready';
import type { Transaction } from './transaction';

/** Tested against a question's words alone, in lower case. */
const leaveToGoOn = [
  /^(ok(ay)? )?((shall|should|may|can) (i|we) |(do you want|want|would you like)( me| us)? to |(is it )?(ok|okay|ready) to )?(continue|proceed|go on|go ahead|keep going|carry on)( (with|to) (the )?(next steps?|plan|task|work|rest|implementation))?( now)?( or (not|stop))?$/,
  /^((puedo|debo) )?(continuar|continúo|seguir|sigo)$/,
  /^(是否|要|可以)?继续吗?$/,
];

export function raiseModelDecision(
  tx: Transaction,
  asker: Asker,
  why: string,
  decision: { question: string; options: Option[]; why?: string } | undefined,
): void {
  if (!decision) {
    throw new Refusal(
      'invalid',
      'With "needs-decision", pass decision: {question, options: [{label, description}]}. Name the blocker and offer at least two options.',
    );
  }
  const words = oneLine(decision.question.toLowerCase().replace(/[\p{P}\p{S}]/gu, ' '));
  if (leaveToGoOn.some((pattern) => pattern.test(words))) {
    throw new Refusal(
      'invalid',
      'That only asks for leave to go on, and you already have it. Do the next thing. If something ' +
        'really blocks you, name it and ask for the exact choice that only the user can make.',
    );
  }
  if (new Set(decision.options.map(({ label }) => label)).size < decision.options.length) {
    throw new Refusal('invalid', 'Two options have the same label. Give each its own.');
  }
  const options = decision.options.map((option, index) => ({ ...option, id: String(index + 1) }));
  tx.emit({
    type: 'decision-raised',
    decision: { id: tx.newId(), asker, ...decision, options, why: paragraphs(why, decision.why) },
  });
}

const tryAgain: DecisionOption = {
  id: 'try-again',
  label: 'Try again',
  description: 'The coordinator gets another go.',
  effect: 'try-again',
};
const accept: DecisionOption = {
  id: 'accept',
  label: 'Accept as it is',
  description: 'Close the task. It will say that you accepted it with these points open.',
  effect: 'accept',
};
const stop: DecisionOption = {
  id: 'stop',
  label: 'Stop the task',
  description: 'End it for good. Changes to your files stay.',
  effect: 'stop',
};
const extend: DecisionOption = {
  id: 'extend',
  label: 'Extend the budget',
  description: 'Allow as much again as the task began with, and go on.',
  effect: 'extend',
};

const engineQuestions = {
  blockers: {
    question: 'The result could not be verified. How should the task go on?',
    options: [tryAgain, accept, stop],
  },
  stall: {
    question: 'The coordinator keeps stopping without a result. How should the task go on?',
    options: [tryAgain, accept, stop],
  },
  fault: {
    question: 'The coordinator cannot work. Try again once the cause is fixed?',
    options: [tryAgain, stop],
  },
  worktree: {
    question: 'The worktree could not be set up. Try again once the cause is fixed?',
    options: [tryAgain, stop],
  },
  budget: { question: 'The task has reached its budget. Extend it?', options: [extend, stop] },
};

/** The engine asks one question at a time, and the coordinator is silent until it is answered. */
export function raiseEngineDecision(
  tx: Transaction,
  cause: keyof typeof engineQuestions,
  blockers: string[],
): void {
  if (engineDecision(tx.task)) return;
  if (cause === 'stall') reviseClosing(tx);
  const asker: Asker = { kind: 'engine', cause, blockers };
  const decision = { id: tx.newId(), asker, why: bullets(blockers), ...engineQuestions[cause] };
  tx.emit({ type: 'decision-raised', decision });
  const coordinator = coordinatorOf(tx.task);
  if (coordinator?.inTurn) tx.emit({ type: 'conversation-finished', ref: coordinator.ref });
}

/** The user may accept the result as it is, so its checks must not be those of older files. */
export function reviseClosing(tx: Transaction): void {
  const closing = revisedClosing(tx);
  if (closing) tx.emit({ type: 'closing-assessed', closing });
}

export function withdrawDecisions(tx: Transaction, which: (decision: Decision) => boolean): void {
  for (const { id } of openDecisions(tx.task).filter(which)) {
    tx.emit({ type: 'decision-closed', id, status: { kind: 'withdrawn' } });
  }
}
