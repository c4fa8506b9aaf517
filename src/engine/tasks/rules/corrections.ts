import { recordedFolderState } from '../../evidence/check-list';
import { assessCheck, checkText, whyNoCheck } from '../../evidence/checks';
import {
  checkNameOf,
  evidenceOf,
  hasCheck,
  latestRunOf,
  uniqueChecks,
} from '../../evidence/evidence';
import { mayBeCrowdedOut, verdictOf } from '../../evidence/runs';
import type { Check, CheckName, Command } from '../../model/evidence';
import type { Evidence, TaskWithPlaybook } from '../../model/playbook';
import { coordinatorOf, hasWorkLeftToRun, resultOf } from '../../model/queries';
import type { Task } from '../../model/task';
import type { Gap } from './check-gaps';
import { foreseeClosing } from './ready';
import { objectionsIn } from './verification';

/** A task gets one correction, and a second only for a blocker that the first did not fix. */
export function mayCorrect(task: Task, failures: string[]): boolean {
  const [first, second] = task.retryCounts.corrections;
  return !first || (!second && failures.some((failure) => first.includes(failure)));
}

/** What has failed since the last writing step began. */
export function failedVerification(
  subject: TaskWithPlaybook,
): Pick<Gap, 'subject' | 'problem' | 'failing'>[] {
  const { task } = subject;
  const lastWrite = Math.max(
    0,
    ...task.steps.filter(({ writes }) => writes).map(({ startedAt = 0 }) => startedAt),
  );
  if (lastWrite === 0 || hasWorkLeftToRun(task)) return [];

  const evidence = evidenceOf(task);
  const coordinator = coordinatorOf(task)?.ref;
  const failedSteps = task.steps.flatMap((step) => {
    const result = resultOf(step);
    return result?.outcome === 'failed' ? result.checks : [];
  });
  const heldAgainst = [...(task.closing?.checks ?? []), ...failedSteps].filter(
    ({ status }) => status === 'failed',
  );
  const counts = (check: Check): boolean => {
    const last = latestRunOf(task, check);
    if (
      check.status !== 'failed' ||
      !last ||
      !hasFailed(last) ||
      mayBeCrowdedOut(last) ||
      last.startedAt < lastWrite
    )
      return false;
    if (hasCheck(heldAgainst, check)) return true;
    // A worker's failing run may be a test that it wrote first, on purpose, and an old failure is no fault of the work.
    return (
      (!last.conversation || ranByCoordinator(last, coordinator)) && !check.asBefore && !check.doubt
    );
  };
  const unnamed = unnamedChecks(evidence, coordinator).map((name) =>
    assessCheck(evidence, name, recordedFolderState(task)),
  );
  const checks = uniqueChecks([...foreseeClosing(subject).closing.checks, ...unnamed]).filter(
    counts,
  );
  return [
    ...checks.map((check) => ({
      subject: checkText(check),
      failing: check,
      problem: `The check \`${checkText(check)}\` failed (${check.detail ?? ''}).`,
    })),
    ...objectionsIn(subject)
      .filter(({ at }) => at >= lastWrite)
      .slice(-1)
      .map(({ problem }) => ({ subject: 'verifier', problem })),
  ];
}

/** While the coordinator does a step itself, it counts as a worker. */
function ranByCoordinator(
  { conversation, step }: Command,
  coordinator: string | undefined,
): boolean {
  return conversation === coordinator && step === undefined;
}

/** A command that a pause or a restart cut has not passed, but there is nothing to correct. */
function hasFailed(run: Command): boolean {
  return verdictOf(run) === 'failed';
}

/** A command that fails for the coordinator after two changes in a row counts as a check. */
function unnamedChecks(evidence: Evidence, coordinator: string | undefined): CheckName[] {
  return evidence.commands
    .filter(
      (run) =>
        ranByCoordinator(run, coordinator) &&
        hasFailed(run) &&
        !whyNoCheck(evidence.task, run.command),
    )
    .filter((run) => {
      const last = evidence.lastRunOf(checkNameOf(run));
      return (
        evidence.changedBetween(0, run.startedAt).length > 0 &&
        evidence.changedBetween(run.startedAt, last?.startedAt).length > 0
      );
    })
    .map(checkNameOf);
}
