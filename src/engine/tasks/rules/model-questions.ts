// What becomes of a model's request for the user's decision.

import { paragraphs } from '../../base/prose';
import type { Check } from '../../model/evidence';
import type { Asker } from '../../model/task';
import type { ToolArguments } from '../../prompts/tools';
import { raise, raiseModelDecision } from './decisions';
import { questionAboutWrites, writesAskedFor } from './allowances';
import type { Transaction } from './transaction';
import { declineDecision } from './unattended';

type Said = Pick<
  ToolArguments<'taskwright_report' | 'taskwright_finish'>,
  'outcome' | 'summary' | 'decision'
>;

/** Returns false, and raises nothing, if the model must answer for itself because the task is unattended. */
export function passOnQuestion(
  tx: Transaction,
  asker: Asker,
  said: Said,
  failing: Check[],
): boolean {
  const { summary, decision } = said;
  // Only the user can accept a failing check, or open the sandbox.
  if (failing.length === 0 && askAboutWrites(tx, asker, said)) return true;
  if (failing.length === 0 && decision && declineDecision(tx, stepOf(asker), decision.question))
    return false;
  raiseModelDecision(tx, asker, summary, decision, failing);
  return true;
}

/** Returns whether the model lacks a write that the sandbox has refused. The engine then words the question. */
export function askAboutWrites(
  tx: Transaction,
  asker: Asker,
  { outcome, summary, decision }: Said,
): boolean {
  const why = paragraphs(summary, decision?.question);
  const about = { step: stepOf(asker), words: why, isBlocked: outcome === 'blocked' };
  const writes = writesAskedFor(tx.task, about);
  if (writes.length > 0) raise(tx, { id: tx.newId(), asker, why, ...questionAboutWrites(writes) });
  return writes.length > 0;
}

function stepOf(asker: Asker): string | undefined {
  return asker.kind === 'step' ? asker.key : undefined;
}
