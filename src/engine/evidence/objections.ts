import { roleOf } from '../playbooks';
import { resultOf } from '../tasks/queries';
import type { Task } from '../tasks/task';

export interface Objection {
  at: number;
  snapshot: string;
  problem: string;
}

/** What verifiers themselves reported as wrong. One whose provider failed has no snapshot, and no verdict. */
export function objectionsIn(task: Task): Objection[] {
  return task.steps.flatMap((step) => {
    const result = roleOf(task, step)?.verifies ? resultOf(step) : undefined;
    if (result?.outcome !== 'failed' || result.snapshot === undefined) return [];
    const problem = `The ${step.role} found a problem: ${result.summary}`;
    return [{ at: result.at, snapshot: result.snapshot, problem }];
  });
}
