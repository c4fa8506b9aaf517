import type { ToolReply } from '../runtime/runtime';
import { raiseEngineDecision } from '../tasks/decisions';
import { coordinatorOf, hasWorkLeftToRun, resultOf } from '../tasks/queries';
import type { Task } from '../tasks/task';
import type { Transaction } from '../tasks/transaction';
import { bullets } from '../prose';
import { checkText, exitText } from './checks';
import { Dossier } from './dossier';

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
  if (!mayCorrect(tx.task, subjects)) return handOver(tx, [...failures.values()]);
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
  const closingChecks = task.closing?.checks ?? [];
  for (const check of [...dossier.reported, ...dossier.required, ...closingChecks]) {
    const last = dossier.runsOf(check).at(-1);
    if (!last || last.exit === 0 || last.exit === 'denied' || last.startedAt < lastWrite) continue;
    // A worker's failing run may be a test that it wrote first, on purpose.
    const verifying = !last.conversation || last.conversation === coordinatorOf(task)?.ref;
    if (
      verifying ||
      closingChecks.some((each) => each.status === 'failed' && each.command === check.command)
    ) {
      failures.set(
        checkText(check),
        `The check \`${checkText(check)}\` failed (${exitText(last)}).`,
      );
    }
  }
  for (const step of task.steps) {
    const result = resultOf(step);
    if (step.role === 'verifier' && result?.outcome === 'failed' && result.at >= lastWrite) {
      failures.set('verifier', `The verifier found a problem: ${result.summary}`);
    }
  }
  return failures;
}
