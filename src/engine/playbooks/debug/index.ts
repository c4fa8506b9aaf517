import { count, paragraphs } from '../../base/prose';
import { ancestors } from '../../model/graph';
import type { Playbook, Role } from '../../model/playbook';
import type { Task } from '../../model/task';
import { section } from '../../reports/markdown';
import { latestRendered, mustHaveCompleted, mustHaveSeenLastChange } from '../gates';
import { revisionBy } from '../reviser';
import { diagnostician, implementer, reproduceAgain, reproductionProblems } from './fixing';
import { guidance } from './prompts';
import {
  reviewList,
  seriousFindings,
  openFindings,
  resolver,
  reviewers,
  validator,
} from './reviewing';
import { steps } from './steps';

const roles = [diagnostician, implementer, ...reviewers, resolver, validator];

export const debug: Playbook = {
  id: 'debug',
  name: 'Debug',
  purpose: 'Reproduce a bug, fix it with a regression test, review the fix twice and validate it.',
  roles,
  guidance,
  fixedSteps: () => steps,
  revision: revisionBy(implementer, validator, reproduceAgain),
  planProblems: reviewsInSequence,
  closingProblems(input) {
    const open = openFindings(input.task).length;
    return [
      ...mustHaveCompleted(roles, input),
      ...unreviewedFix(input.task),
      ...mustHaveSeenLastChange(validator, input),
      ...reproductionProblems(input),
      ...(open ? [`No resolver has addressed or deferred ${count(open, 'finding')}.`] : []),
    ];
  },
  outcome: (task) =>
    paragraphs(
      section(
        'Diagnosis and fix',
        paragraphs(latestRendered(task, diagnostician), latestRendered(task, implementer)),
      ),
      section('Reviews', reviewList(task)),
      section('Validation', latestRendered(task, validator)),
    ),
  caveats: seriousFindings,
};

function reviewsInSequence({ steps }: Task): string[] {
  const waiting = steps.filter(
    ({ role, status }) => status === 'pending' && reviewers.some(({ name }) => name === role),
  );
  return waiting.flatMap(({ key, role }) => {
    const earlier = ancestors(steps, key);
    return waiting
      .filter((other) => other.role !== role && earlier.has(other.key))
      .map((other) => `The reviews run in parallel, so "${key}" cannot depend on "${other.key}".`);
  });
}

function unreviewedFix(task: Task): string[] {
  const lastStart = ({ name }: Role): number =>
    Math.max(
      ...task.steps
        .filter(({ role, status }) => role === name && status === 'completed')
        .map(({ startedAt = 0 }) => startedAt),
    );
  const outdated = reviewers.some((reviewer) => {
    const reviewed = lastStart(reviewer);
    return Number.isFinite(reviewed) && reviewed < lastStart(implementer);
  });
  return outdated ? ['The latest fix has not had both reviews. Add new reviewers after it.'] : [];
}
