import { bullets, count, paragraphs } from '../../base/prose';
import type { Playbook, Role } from '../../model/playbook';
import { findStep, openDecisions, resultOf } from '../../model/queries';
import type { Task } from '../../model/task';
import { fence, plain, section } from '../../reports/markdown';
import { fixedStep } from '../fixed-steps';
import { artifactsOf, latestRendered, mustChangeNothing, mustHaveCompleted } from '../gates';
import { guidance } from './prompts';
import { decider, mapper, prototyper, researcher } from './roles';

const mostDiffLines = 60;

export const explore: Playbook = {
  id: 'explore',
  name: 'Explore',
  purpose:
    'Find the route to a goal without building it. You make the decisions; your files stay as they are.',
  roles: [mapper, researcher, prototyper, decider],
  guidance,
  fixedSteps: () => [
    fixedStep(mapper, {
      key: 'map',
      title: 'Map the ground',
      instructions: 'Make the first map.',
      checkpoint: true,
    }),
  ],
  changesNothing: () => true,
  planProblems: (after, before) =>
    openDecisions(before).flatMap(({ asker }) => {
      const step = asker.kind === 'step' ? findStep(after, asker.key) : undefined;
      return step?.role === decider.name && step.status === 'retired'
        ? `"${step.key}" has put its question to the user, so it cannot be retired. Wait for their answer.`
        : [];
    }),
  closingProblems(input) {
    const open = artifactsOf(input.task, mapper).at(-1)?.value.open ?? [];
    return [
      ...mustHaveCompleted(open.length ? [mapper, decider] : [mapper], input),
      ...mustChangeNothing(input),
    ];
  },
  outcome: (task) =>
    paragraphs(
      section('Map', latestRendered(task, mapper)),
      section('Facts', resultList(task, researcher)),
      section('Prototypes', resultList(task, prototyper)),
      section('Decisions', decisionList(task)),
    ),
};

/** A prototype is thrown away, so its diff here is all that is left of it. */
function resultList(task: Task, role: Role): string {
  return paragraphs(
    ...artifactsOf(task, role).map(({ step, value }) => {
      const lines = (resultOf(step)?.patch ?? '').trimEnd().split('\n');
      const rest = lines.length - mostDiffLines;
      return paragraphs(
        `### ${plain(step.title)}`,
        role.artifact?.render(value, task),
        lines.length > 1 && fence(lines.slice(0, mostDiffLines).join('\n'), 'diff'),
        rest > 0 && `The step in the overview has ${count(rest, 'more line')}.`,
      );
    }),
  );
}

function decisionList({ decisions }: Task): string {
  return bullets(
    decisions.flatMap(({ asker, question, status }) => {
      if (asker.kind === 'engine' || status.kind === 'withdrawn') return [];
      const answer =
        status.kind === 'settled'
          ? `You chose **${plain(status.label)}**.`
          : 'This question waits for your answer.';
      return `${plain(question)} ${answer}`;
    }),
  );
}
