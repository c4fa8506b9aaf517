import * as z from 'zod';
import { checkLine } from '../../evidence/checks';
import { bullets, numbered, paragraphs } from '../../prose';
import { plain } from '../../reports/markdown';
import { goalSection } from '../../tasks/prompts/sections';
import { resultOf, stepOf } from '../../tasks/queries';
import type { Step, Task } from '../../tasks/task';
import { shortText } from '../../tasks/text';
import { mustCover, numbersOf } from '../gates';
import type { Role } from '../playbook';
import { blind } from './blinding';
import { modelOf, rounds, type Side, sides, termsOf } from './contest';

const score = z.number().min(0).max(10);

const judgement = z.object({
  scores: z.array(
    z.object({
      criterion: z.int().describe('Its number.'),
      x: score,
      y: score,
      observation: shortText,
    }),
  ),
  verdict: z.enum(['X', 'Y', 'equivalent', 'inconclusive']),
});
export type Judgement = z.output<typeof judgement>;

export const judge: Role<Judgement> = {
  name: 'judge',
  standIn: 'coordinator',
  writes: false,
  sealed: true,
  context: exhibits,
  artifact: {
    schema: judgement,
    problems: (value, { task }) => [
      ...mustCover(
        'criterion',
        numbersOf(termsOf(task).criteria),
        value.scores.map(({ criterion }) => criterion),
      ),
      ...contradictions(value),
    ],
    render: ({ scores, verdict }, task) =>
      paragraphs(
        `**Verdict: ${verdict}.** X is the model that was shown first.`,
        bullets(
          scores.map(({ criterion, x, y, observation }) =>
            plain(`${termsOf(task).criteria[criterion - 1] ?? ''}: X ${x}, Y ${y}. ${observation}`),
          ),
        ),
      ),
  },
};

function contradictions({ scores, verdict }: Judgement): string[] {
  const total = (side: 'x' | 'y'): number => scores.reduce((sum, each) => sum + each[side], 0);
  const lead = total('x') - total('y');
  const follows = {
    X: lead > 0,
    Y: lead < 0,
    equivalent: Math.abs(lead) <= scores.length,
    inconclusive: true,
  };
  return follows[verdict]
    ? []
    : [
        `The verdict "${verdict}" contradicts your scores, which total ${total('x')} for X and ${total('y')} for Y. Correct whichever is wrong.`,
      ];
}

function exhibits(task: Task, { key }: Step): string {
  const round = rounds.find((each) => each.key === key);
  const { criteria, instructions } = termsOf(task);
  const text = paragraphs(
    goalSection(task),
    `<instructions-to-both>\n${instructions}\n</instructions-to-both>`,
    `The criteria:\n${numbered(criteria)}`,
    round && attempt(task, round.x, 'X'),
    round && attempt(task, round.y, 'Y'),
  );
  const places = task.worktrees.flatMap(({ directory, id }) => [directory, id]);
  return blind(
    text,
    sides.map((side) => modelOf(task, side)),
    places,
  );
}

function attempt(task: Task, { key }: Side, name: string): string {
  const { summary = '', checks = [], patch = '' } = resultOf(stepOf(task, key)) ?? {};
  // An attempt cannot forge the tags that set its own words apart from what was recorded.
  const tagged = (tag: string, text: string): string =>
    `<${tag}>\n${text.replace(/<(?=\/?\s*(attempt|own-account|observed-checks|diff)\b)/gi, '‹')}\n</${tag}>`;
  return [
    `<attempt name="${name}">`,
    tagged('own-account', summary),
    tagged('observed-checks', bullets(checks.map(checkLine)) || 'None.'),
    tagged('diff', patch || 'No file was changed.'),
    '</attempt>',
  ].join('\n');
}
