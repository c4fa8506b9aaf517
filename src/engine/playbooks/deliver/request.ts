import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { numbered, paragraphs } from '../../base/prose';
import { shortText } from '../../base/schemas';
import type { Charter } from '../../model/playbook';
import { approvalOf, isDone } from '../../model/queries';
import type { Task } from '../../model/task';
import { withCodeSpans } from '../../reports/markdown';

const schema = z.object({
  problem: shortText,
  approach: shortText,
  criteria: z.array(shortText).min(1).max(30).describe('Acceptance criteria that can be observed.'),
});
type ChangeRequest = z.output<typeof schema>;

const approve = { label: 'Approve', description: 'The developers start on it.' };
const decline = {
  label: 'Ask for changes',
  description: 'Say what to change, and the coordinator writes a new request.',
};

export const changeRequest: Charter<ChangeRequest> = {
  schema,
  adopt(request, task) {
    if (task.steps.some((step) => step.writes && !isDone(step))) {
      throw new Refusal(
        'not-allowed',
        'Writing steps are under way for the approved change request. Retire them before you replace it.',
      );
    }
    const why = renderRequest(request);
    return { approval: { question: 'Approve this change request?', why, approve, decline } };
  },
};

export function requestOf({ charter }: Task): ChangeRequest | undefined {
  return charter?.value as ChangeRequest | undefined;
}

export function approvedAt(task: Task): number | undefined {
  const approval = approvalOf(task);
  return approval?.granted ? approval.at : undefined;
}

export function renderRequest({ problem, approach, criteria }: ChangeRequest): string {
  return paragraphs(
    `**Problem:** ${withCodeSpans(problem)}`,
    `**Approach:** ${withCodeSpans(approach)}`,
    criteria.length > 0 && `**Acceptance criteria**\n\n${numbered(criteria.map(withCodeSpans))}`,
  );
}

export function requestForWorkers(task: Task): string {
  const { problem = '', approach = '', criteria = [] } = requestOf(task) ?? {};
  return `<change-request>\nProblem: ${problem}\nApproach: ${approach}\nAcceptance criteria:\n${numbered(criteria)}\n</change-request>`;
}
