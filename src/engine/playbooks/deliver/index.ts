import { paragraphs } from '../../base/prose';
import type { Playbook } from '../../model/playbook';
import { isDone } from '../../model/queries';
import type { StepSpec, Task } from '../../model/task';
import { section } from '../../reports/markdown';
import { approvalGates, approvedAt, mustBeApproved } from '../approval';
import { fixedStep } from '../fixed-steps';
import { artifactsOf, latestRendered, mustHaveSeenLastChange } from '../gates';
import { revisionBy } from '../reviser';
import { guidance } from './prompts';
import { changeRequest, noun, renderRequest, requestForWorkers, requestOf } from './request';
import { analyst, architect, developer, qa } from './roles';

export const deliver: Playbook = {
  id: 'deliver',
  name: 'Deliver',
  purpose:
    'You approve a change request; it is then built, and QA shows that each criterion is met.',
  roles: [analyst, architect, developer, qa],
  guidance,
  charter: changeRequest,
  fixedSteps,
  revision: revisionBy(developer, qa, requestForWorkers),
  ...approvalGates(noun),
  closingProblems(input) {
    if (approvedAt(input.task) === undefined) return mustBeApproved(noun, input.task);
    return isAssessed(input.task)
      ? mustHaveSeenLastChange(qa, input)
      : ['No qa step has given its verdict on the approved criteria.'];
  },
  outcome(task) {
    const request = requestOf(task);
    if (!request) return '';
    const assessed = isAssessed(task);
    return section(
      `Change request, ${approvedAt(task) === undefined ? 'not approved' : 'approved by you'}`,
      paragraphs(
        renderRequest(assessed ? { ...request, criteria: [] } : request),
        assessed && latestRendered(task, qa),
      ),
    );
  },
};

/** Only for the first approval. After that there is work to take into account, which needs a plan. */
function fixedSteps(task: Task): StepSpec[] {
  const steps = [
    fixedStep(developer, {
      key: 'develop',
      title: 'Build the change',
      instructions: 'Build the whole of the change request.',
      dependsOn: task.steps.flatMap(({ key, status }) => (status === 'completed' ? key : [])),
    }),
    fixedStep(qa, {
      key: 'assure',
      title: 'Test each criterion',
      instructions: 'Test the change.',
      dependsOn: ['develop'],
    }),
  ];
  const isClear = task.steps.every(
    (known) => isDone(known) && !known.writes && steps.every(({ key }) => key !== known.key),
  );
  return approvedAt(task) !== undefined && isClear ? steps : [];
}

function isAssessed(task: Task): boolean {
  const since = approvedAt(task) ?? Infinity;
  return artifactsOf(task, qa).some(({ step }) => (step.startedAt ?? 0) >= since);
}
