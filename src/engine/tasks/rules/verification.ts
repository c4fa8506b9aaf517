// What Ready needs of verifiers.

import { listed } from '../../base/prose';
import { changedSince } from '../../evidence/checks';
import { type GateInput, type Playbook, roleOf, type TaskWithPlaybook } from '../../model/playbook';
import { resultOf, wasShown } from '../../model/queries';
import type { CheckChange, Risk, Step } from '../../model/task';
import { type Gap, missing } from './check-gaps';

export interface Needs {
  /** The risk items that apply. */
  risk: Risk[];
  /** No test shows the change, so a verifier must have tried the goal. */
  isUntested: boolean;
  checkChanges: CheckChange[];
}

/**
 * A verifier's "failed" stands until the task changes the files, even if its step is retired.
 * An edit of the user's may be the fix or something else, so it counts once a verifier has passed it.
 */
export function verificationGaps(input: GateInput, playbook: Playbook, needs: Needs): Gap[] {
  const { task, evidence, folderState } = input;
  const isAnswered = ({ at, snapshot }: Objection): boolean =>
    changedSince(evidence, snapshot, folderState).length > 0 &&
    (finalVerifiers(input, playbook).length > 0 || evidence.changedBetween(at).length > 0);
  const objection = objectionsIn({ task, playbook }).findLast((each) => !isAnswered(each));
  if (!objection) return verifierGaps(input, playbook, needs);
  const next = needs.isUntested ? 'close again' : 'add a new verifier';
  const remedy = `Retiring it does not settle that. Have a step fix the cause, then ${next}.`;
  return [{ kind: 'failed', subject: 'verifier', problem: objection.problem, remedy }];
}

function verifierGaps(
  input: GateInput,
  playbook: Playbook,
  { risk, isUntested, checkChanges }: Needs,
): Gap[] {
  const { task, evidence } = input;
  const unexamined = unexaminedAmong({ task, playbook }, checkChanges);
  const verifiers = finalVerifiers(input, playbook);
  if (isUntested && (unexamined.length > 0 || !verifiers.some(({ triesGoal }) => triesGoal)))
    return [
      {
        kind: 'untried',
        problem: 'No test shows the change, and no verifier has tried the goal on the final files.',
        remedy: 'Taskwright starts one when you close.',
      },
    ];
  if (unexamined.length === 0 && (risk.length === 0 || verifiers.length > 0)) return [];
  const role = playbook.roles.find(({ verifies }) => verifies)?.name ?? 'verifier';
  const add = `Add a step with role "${role}" and writes: false that depends on the last writing step.`;
  if (unexamined.length > 0) {
    const changes = listed(
      unexamined.map(({ subject, what }) => `${subject} (${what})`),
      5,
    );
    const remedy = `${add} Taskwright shows it these changes. If the goal does not call for them, have a step undo them instead.`;
    return [missing(`Changes to the checks, which no verifier has examined: ${changes}.`, remedy)];
  }
  const reasons = listed(
    risk.map(({ reason }) => reason),
    3,
  );
  const gap = missing(
    `A risk item applies (${reasons}), and no verifier has examined the final files.`,
    add,
  );
  const isSpoiledByUser = completedVerifiers({ task, playbook }).some(
    ({ startedAt = 0 }) => evidence.changedBetween(startedAt).length === 0,
  );
  return [isSpoiledByUser ? { ...gap, kind: 'user-edit' } : gap];
}

/** The verifiers that have passed the files as they are now. */
export function finalVerifiers(
  { task, evidence, folderState }: GateInput,
  playbook: Playbook,
): Step[] {
  return completedVerifiers({ task, playbook }).filter((step) => {
    const snapshot = resultOf(step)?.snapshot;
    return (
      snapshot !== undefined &&
      evidence.changedBetween(step.startedAt ?? 0).length === 0 &&
      changedSince(evidence, snapshot, folderState).length === 0
    );
  });
}

/** No verifier is asked about a change that another has passed. */
export function unexaminedAmong(subject: TaskWithPlaybook, changes: CheckChange[]): CheckChange[] {
  const verifiers = completedVerifiers(subject);
  return changes.filter((change) => !verifiers.some((step) => wasShown(step, change)));
}

function completedVerifiers({ task, playbook }: TaskWithPlaybook): Step[] {
  return task.steps.filter(
    (step) => roleOf(playbook, step)?.verifies && step.status === 'completed',
  );
}

interface Objection {
  at: number;
  snapshot: string;
  problem: string;
}

/** The problems that verifiers reported. A verifier whose provider failed gave no verdict. */
export function objectionsIn({ task, playbook }: TaskWithPlaybook): Objection[] {
  return task.steps.flatMap((step) => {
    const result = roleOf(playbook, step)?.verifies ? resultOf(step) : undefined;
    if (result?.outcome !== 'failed' || result.snapshot === undefined) return [];
    const problem = `The ${step.role} found a problem: ${result.summary}`;
    return [{ at: result.at, snapshot: result.snapshot, problem }];
  });
}
