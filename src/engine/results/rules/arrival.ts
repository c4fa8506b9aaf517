import { bullets } from '../../base/prose';
import { arrivalDecision } from '../../model/queries';
import type { Decision, DecisionOption, Task } from '../../model/task';
import type { Transaction } from '../../tasks/rules/transaction';
import type { Arrival, Hindrance } from '../state/arrival';
import { arrivesAt } from '../state/following';

/** Call this when a task becomes Ready. After a recheck, the arrival that asked for it goes on. */
export function beginArrival(tx: Transaction): void {
  const { arrival, rounds } = tx.task;
  const isKept = arrival?.kind === 'kept' && !rounds.at(-1)?.forHost;
  if (arrivesAt(tx.task) === 'keep' || arrival?.kind === 'due' || isKept) return;
  tx.emit({ type: 'arrival-changed', arrival: { kind: 'due', rechecks: 0, allowed: [] } });
}

export function endArrival(tx: Transaction, arrival: Arrival = { kind: 'over' }): void {
  if (tx.task.arrival?.kind !== 'due') return;
  withdrawQuestion(tx);
  tx.emit({ type: 'arrival-changed', arrival });
}

/** Whatever the user does with a result answers the question about its arrival. */
export function yieldToUser(tx: Transaction): void {
  if (arrivalDecision(tx.task)) endArrival(tx);
}

/** The user has asked for a recheck of their own, which must not set off an arrival too. */
export function keepFromArriving(tx: Transaction): void {
  if (!tx.task.arrival || tx.task.arrival.kind === 'kept') return;
  withdrawQuestion(tx);
  tx.emit({ type: 'arrival-changed', arrival: { kind: 'kept' } });
}

export function countRecheck(tx: Transaction): void {
  const { arrival } = tx.task;
  if (arrival?.kind !== 'due') return;
  const allowed = arrival.allowed.filter((each) => each !== 'conflict');
  tx.emit({
    type: 'arrival-changed',
    arrival: { ...arrival, allowed, rechecks: arrival.rechecks + 1 },
  });
}

const keep: DecisionOption = {
  id: 'keep',
  effect: 'keep',
  label: 'Keep it for review',
  description: 'The result waits for you to review, apply, merge by hand, commit or discard it.',
};

const goAhead = (id: string, label: string, description: string): DecisionOption[] => [
  { id, effect: 'go-ahead', label, description },
  keep,
];

const questions: Record<Hindrance, Pick<Decision, 'question' | 'options'>> = {
  conflict: {
    question: 'The result conflicts with your folder, so nothing was applied. What now?',
    options: goAhead(
      'resolve',
      'Let the task resolve it',
      'A step resolves the conflicts in the worktree. The result is applied once the checks pass.',
    ),
  },
  unsaved: {
    question:
      'The result would change files that have unsaved text. Save them, and the result will be applied.',
    options: goAhead('try-again', 'Try again', 'Check again whether the files are saved.'),
  },
  'other-branch': {
    question: 'You have switched to another branch. Apply the result anyway?',
    options: goAhead(
      'apply',
      'Apply it',
      'The result is merged with the files that your folder has now, and checked first.',
    ),
  },
  deletions: {
    question: 'The result deletes uncommitted lines of yours. Apply it anyway?',
    options: goAhead('apply', 'Apply it', 'The lines are deleted. Undo Task brings them back.'),
  },
  failure: {
    question: 'The result is ready, but could not be delivered. Try again once the cause is fixed?',
    options: goAhead(
      'try-again',
      'Try again',
      'Taskwright tries again to deliver the result as you asked.',
    ),
  },
};

export interface Obstruction {
  hindrance: Hindrance;
  details: string[];
  /** The files that have unsaved text. */
  unsaved?: string[];
  /** The branch that the folder has been switched to. */
  branch?: string;
  /** Going ahead would not help. */
  isFinal?: boolean;
}

export function askAboutArrival(
  tx: Transaction,
  { hindrance, details, unsaved, branch, isFinal }: Obstruction,
): void {
  const { arrival, phase } = tx.task;
  if (arrival?.kind !== 'due' || phase.kind !== 'ready' || arrivalDecision(tx.task)) return;
  const { question, options } = questions[hindrance];
  if (unsaved ?? branch) {
    const allowed = arrival.allowed.filter((each) => each !== hindrance);
    const asked = { ...arrival, allowed, unsaved, branch: branch ?? arrival.branch };
    tx.emit({ type: 'arrival-changed', arrival: asked });
  }
  const asker = { kind: 'engine', cause: 'arrival', blockers: details, hindrance } as const;
  const decision = { id: tx.newId(), asker, question, why: bullets(details) };
  tx.emit({
    type: 'decision-raised',
    decision: { ...decision, options: isFinal ? [keep] : options },
  });
}

/** Acts on the user's answer. */
export function settleArrival(tx: Transaction, { asker }: Decision, option: DecisionOption): void {
  const { arrival } = tx.task;
  if (option.effect === 'keep') return endArrival(tx, { kind: 'kept' });
  if (arrival?.kind !== 'due' || asker.kind !== 'engine' || !asker.hindrance) return;
  const allowed = [...new Set([...arrival.allowed, asker.hindrance])];
  tx.emit({ type: 'arrival-changed', arrival: { ...arrival, allowed, unsaved: undefined } });
}

export function filesSaved(tx: Transaction): void {
  const { arrival } = tx.task;
  if (arrival?.kind !== 'due' || !arrival.unsaved) return;
  withdrawQuestion(tx);
  tx.emit({ type: 'arrival-changed', arrival: { ...arrival, unsaved: undefined } });
}

/** A scheduled run that cannot get its branch must not hold up the next run. */
export function failsQuietly({ origin, setup }: Task): boolean {
  return origin?.kind === 'run' && setup.whenReady === 'branch';
}

function withdrawQuestion(tx: Transaction): void {
  const open = arrivalDecision(tx.task);
  if (open) tx.emit({ type: 'decision-closed', id: open.id, status: { kind: 'withdrawn' } });
}
