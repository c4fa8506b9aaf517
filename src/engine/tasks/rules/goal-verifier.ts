// The verifier that the engine itself starts, for a change that no test shows.

import { verifier } from '../../model/playbook';
import { coordinatorOf, freeKey, isDone, openDecisions, profileFor } from '../../model/queries';
import type { Claim } from '../../model/task';
import { tryTheGoal } from '../../prompts/proof';
import type { Transaction } from './transaction';

/** The coordinator has nothing more to do unless the verifier objects, so its request for Ready is held. */
export function startGoalVerifier(tx: Transaction, claim: Claim, reason: string): void {
  const { task, playbook } = tx;
  const { profiles } = task.setup;
  const own = playbook.roles.find(({ verifies }) => verifies);
  if (own && !Object.hasOwn(profiles, verifier.name))
    tx.emit({
      type: 'profiles-changed',
      profiles: { ...profiles, [verifier.name]: profileFor(task, own.name) },
    });
  const last = task.steps.findLast(({ writes, status }) => writes && status === 'completed');
  const step = {
    key: freeKey(task, 'try-goal'),
    title: 'Try the goal',
    instructions: tryTheGoal(claim.summary, reason),
    role: verifier.name,
    dependsOn: last ? [last.key] : [],
    writes: false,
    checkpoint: false,
    byEngine: true as const,
  };
  tx.emit({ type: 'steps-added', steps: [step] });
  tx.emit({ type: 'claim-held', claim });
  const coordinator = coordinatorOf(tx.task);
  if (coordinator?.inTurn) tx.emit({ type: 'conversation-finished', ref: coordinator.ref });
}

/** Judges a held request again once the verifier has passed. Returns whether it has. */
export function resumeHeldClaim(tx: Transaction): boolean {
  const { heldClaim: claim, steps, news } = tx.task;
  const isQuiet =
    !coordinatorOf(tx.task)?.inTurn &&
    !news.some(({ urgent }) => urgent) &&
    openDecisions(tx.task).length === 0;
  if (!claim || !isQuiet || !steps.every(isDone)) return false;
  tx.emit({
    type: 'phase-changed',
    phase: { kind: 'checking', call: tx.newId(), claim, again: true },
  });
  return true;
}
