// The gate by which nothing is written until the user has approved the coordinator's charter.

import { Refusal } from '../base/errors';
import type { Approval, Playbook } from '../model/playbook';
import { approvalOf, isDone } from '../model/queries';
import type { Task } from '../model/task';

export function approvedAt(task: Task): number | undefined {
  const approval = approvalOf(task);
  return approval?.granted ? approval.at : undefined;
}

/** `noun` is what the playbook calls its charter. */
export function mustBeApproved(noun: string, task: Task): string[] {
  return approvedAt(task) === undefined
    ? [`The user has not approved a ${noun} under Needs you.`]
    : [];
}

export function approvalGates(noun: string): Pick<Playbook, 'changesNothing' | 'planProblems'> {
  return {
    changesNothing: ({ decisions }) =>
      !decisions.some(({ status }) => status.kind === 'settled' && status.option === 'approve'),
    planProblems: (task) =>
      (isWriting(task) ? mustBeApproved(noun, task) : []).map(
        (problem) =>
          `${problem} Send it as the artifact, without writing steps, and add those once it is approved.`,
      ),
  };
}

export function askForApproval(
  noun: string,
  task: Task,
  { question, why, next }: { question: string; why: string; next: string },
): { approval: Approval } {
  if (isWriting(task))
    throw new Refusal(
      'not-allowed',
      `Writing steps are under way for the approved ${noun}. Retire them before you replace it.`,
    );
  const approve = { label: 'Approve', description: next };
  const decline = {
    label: 'Ask for changes',
    description: `Say what to change, and the coordinator writes a new ${noun}.`,
  };
  return { approval: { question, why, approve, decline } };
}

function isWriting({ steps }: Task): boolean {
  return steps.some((step) => step.writes && !isDone(step));
}
