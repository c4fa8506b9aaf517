import * as z from 'zod';
import { numbered, paragraphs } from '../../base/prose';
import { shortText } from '../../base/schemas';
import type { Charter } from '../../model/playbook';
import type { Task } from '../../model/task';
import { withCodeSpans } from '../../reports/markdown';
import { askForApproval } from '../approval';

const schema = z.object({
  problem: shortText,
  approach: shortText,
  criteria: z.array(shortText).min(1).max(30).describe('Acceptance criteria that can be observed.'),
});
type ChangeRequest = z.output<typeof schema>;

export const noun = 'change request';

export const changeRequest: Charter<ChangeRequest> = {
  schema,
  adopt: (request, task) =>
    askForApproval(noun, task, {
      question: 'Approve this change request?',
      why: renderRequest(request),
      next: 'The developers start on it.',
    }),
};

export function requestOf({ charter }: Task): ChangeRequest | undefined {
  return charter?.value as ChangeRequest | undefined;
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
