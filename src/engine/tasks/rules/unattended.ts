// In an unattended task the engine answers in the user's place. It allows nothing that the user has not.

import { Refusal } from '../../base/errors';
import { oneLine } from '../../base/prose';
import { assignedStepOf, conversationOf, openDenials, principalOf } from '../../model/queries';
import type { Answer, PermissionRequest, Request } from '../../model/runtime';
import type { Task } from '../../model/task';
import type { Denial } from '../../model/unattended';
import * as prompts from '../../prompts/unattended';
import type { Transaction } from './transaction';

/** A model that rewords its question each time still gets to the user. */
const mostDeclined = 3;

export function answerForUser(tx: Transaction, conversation: string, request: Request): void {
  const { task } = tx;
  const asker = principalOf(task, conversationOf(task, conversation));
  const common = { id: request.id, step: assignedStepOf(task, asker)?.key, ...momentOf(tx) };
  const answer = (given: Answer): void =>
    tx.emit({ type: 'request-seen', conversation, request, answer: given });
  if (request.kind === 'question') {
    for (const { text } of request.questions)
      tx.emit({ type: 'question-declined', assumption: { ...common, question: text } });
    return answer({ kind: 'declined', message: prompts.questionDeclined, asked: 'question' });
  }
  const earlier = task.denials.filter((each) => isAbout(each, request));
  if (earlier.some(({ isAllowed }) => isAllowed))
    return answer({ kind: 'permission', choice: 'once' });
  const { action, targets, command } = request;
  if (earlier.length === 0)
    tx.emit({ type: 'permission-denied', denial: { ...common, action, targets, command } });
  answer({ kind: 'declined', message: prompts.permissionDeclined, asked: 'permission' });
}

/** Returns whether a model's request for a decision goes back to it. A model that insists gets to the user. */
export function declineDecision(
  tx: Transaction,
  step: string | undefined,
  question: string,
): boolean {
  const { setup, assumptions, rounds } = tx.task;
  const earlier = assumptions.filter((each) => each.step === step && each.round === rounds.length);
  const insists = earlier.some((each) => oneLine(each.question) === oneLine(question));
  if (!setup.unattended || insists || earlier.length >= mostDeclined) return false;
  const assumption = { id: tx.newId(), step, question, ...momentOf(tx) };
  tx.emit({ type: 'question-declined', assumption });
  return true;
}

/** Without `ids`, all that are still denied. */
export function denialsMeant(task: Task, ids?: string[]): Denial[] {
  const denials = openDenials(task).filter(({ id }) => ids?.includes(id) ?? true);
  if (denials.length === 0 || denials.length < new Set(ids).size)
    throw new Refusal(
      'not-found',
      'Nothing was allowed, because the task has no such denied request.',
      {
        reason: 'no-denial',
      },
    );
  return denials;
}

/** Returns what to tell the models. */
export function allowDenials(tx: Transaction, denials: Denial[]): string {
  tx.emit({ type: 'denials-allowed', ids: denials.map(({ id }) => id) });
  return prompts.denialsAllowed(denials);
}

/** A target is only a part of a command, and may do something else after another `cd`. */
function isAbout(denial: Denial, { action, targets, command }: PermissionRequest): boolean {
  return (
    denial.action === action &&
    denial.command === command &&
    targets.every((target) => denial.targets.includes(target))
  );
}

function momentOf({ task, now }: Transaction): Pick<Denial, 'round' | 'at'> {
  return { round: task.rounds.length, at: now };
}
