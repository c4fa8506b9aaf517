import type { ToolReply } from '../runtime/runtime';
import { raiseEngineDecision, reviseClosing } from './decisions';
import { coordinatorOf, hasWorkLeftToRun, resultOf } from './queries';
import type { Task } from './task';
import type { Transaction } from './transaction';
import { bullets } from '../prose';
import { checkText, exitText } from '../evidence/checks';
import { type CheckName, checkNameOf, Dossier, sameCheck } from '../evidence/dossier';
import { objectionsIn } from '../evidence/objections';
import type { Command } from '../evidence/records';

/** One correction, and a second only for a blocker that the first did not fix. */
export function mayCorrect(task: Task, failures: string[]): boolean {
  const [first, second] = task.patience.corrections;
  return !first || (!second && failures.some((failure) => first.includes(failure)));
}

/**
 * Called when the coordinator asks for more writing. That is a correction if its verification has
 * failed, whether or not it asked for Ready. Returns the refusal when no correction is left.
 */
export function admitCorrection(tx: Transaction): ToolReply | undefined {
  const failures = failedVerification(tx.task);
  if (failures.size === 0) return undefined;
  const subjects = [...failures.keys()];
  if (!mayCorrect(tx.task, subjects)) {
    reviseClosing(tx);
    return handOver(tx, [...failures.values()]);
  }
  tx.setPatience({
    corrections: [...tx.task.patience.corrections, subjects],
    refusals: 0,
    fewestGaps: undefined,
  });
  return undefined;
}

export function handOver(tx: Transaction, blockers: string[]): ToolReply {
  raiseEngineDecision(tx, 'blockers', blockers);
  return {
    ok: false,
    text: `The task is not Ready:\n${bullets(blockers)}\n\nThe user now decides how it goes on. Do nothing more, and end your turn.`,
  };
}

/** What has failed since the last writing step began, as a sentence by subject. */
function failedVerification(task: Task): Map<string, string> {
  const failures = new Map<string, string>();
  const lastWrite = Math.max(
    0,
    ...task.steps.filter(({ writes }) => writes).map(({ startedAt = 0 }) => startedAt),
  );
  if (lastWrite === 0 || hasWorkLeftToRun(task)) return failures;

  const dossier = new Dossier(task);
  const coordinator = coordinatorOf(task)?.ref;
  const closingChecks = task.closing?.checks ?? [];
  const failedSteps = task.steps.flatMap((step) => {
    const result = resultOf(step);
    return result?.outcome === 'failed' ? result.checks : [];
  });
  const heldAgainst = [...closingChecks, ...failedSteps].filter(
    ({ status }) => status === 'failed',
  );
  const known = [...dossier.reported, ...dossier.required, ...closingChecks];
  for (const check of [...known, ...unnamedChecks(dossier, coordinator)]) {
    const last = dossier.lastRunOf(check);
    if (!last || !hasFailed(last) || last.startedAt < lastWrite) continue;
    // A worker's failing run may be a test that it wrote first, on purpose.
    const verifying = !last.conversation || last.conversation === coordinator;
    if (verifying || heldAgainst.some((each) => sameCheck(each, check))) {
      failures.set(
        checkText(check),
        `The check \`${checkText(check)}\` failed (${exitText(last)}).`,
      );
    }
  }
  for (const { at, problem } of objectionsIn(task)) {
    if (at >= lastWrite) failures.set('verifier', problem);
  }
  return failures;
}

/** A command that a pause or a restart cut has not passed, but there is nothing to correct. */
function hasFailed({ exit }: Command): boolean {
  return exit !== 0 && exit !== 'denied' && exit !== 'interrupted';
}

/** What fails for the coordinator after one change and again after the next is a check in all but name. */
function unnamedChecks(dossier: Dossier, coordinator: string | undefined): CheckName[] {
  return dossier.commands
    .filter((run) => run.conversation === coordinator && hasFailed(run))
    .filter((run) => {
      const last = dossier.lastRunOf(checkNameOf(run));
      return (
        dossier.changedBetween(0, run.startedAt).length > 0 &&
        dossier.changedBetween(run.startedAt, last?.startedAt).length > 0
      );
    })
    .map(checkNameOf);
}
