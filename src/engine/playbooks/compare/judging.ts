import * as z from 'zod';
import { bullets, numbered, paragraphs } from '../../base/prose';
import { shortText } from '../../base/schemas';
import { checkLine } from '../../evidence/checks';
import type { Role } from '../../model/playbook';
import { resultOf, stepOf } from '../../model/queries';
import type { Step, Task } from '../../model/task';
import { testingLine } from '../../prompts/proof';
import { goalSection } from '../../prompts/sections';
import { withCodeSpans } from '../../reports/markdown';
import { mustCover, numbersOf } from '../gates';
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
            withCodeSpans(
              `${termsOf(task).criteria[criterion - 1] ?? ''}: X ${x}, Y ${y}. ${observation}`,
            ),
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
  const {
    summary = '',
    checks = [],
    patch = '',
    proof,
    checkChanges = [],
  } = resultOf(stepOf(task, key)) ?? {};
  const observed = [
    ...checks.map(checkLine),
    ...(proof?.kind === 'tested' ? [testingLine(proof) ?? ''] : []),
    ...(proof?.kind === 'none' && proof.isUnproven ? ['No test fails without this change.'] : []),
    ...checkChanges.map(
      ({ subject, what }) => `It changes the checks themselves: ${subject} (${what})`,
    ),
  ];
  // An attempt cannot forge the tags that set its own words apart from what was recorded.
  const tagged = (tag: string, text: string): string =>
    `<${tag}>\n${text.replace(/<(?=\/?\s*(attempt|own-account|observed-checks|diff)\b)/gi, '‹')}\n</${tag}>`;
  return [
    `<attempt name="${name}">`,
    tagged('own-account', summary),
    tagged('observed-checks', bullets(observed) || 'None.'),
    tagged('diff', patch || 'No file was changed.'),
    '</attempt>',
  ].join('\n');
}

/** Models call themselves and their makers by names that their ids need not hold. */
const wellKnown =
  'anthropic claude openai chatgpt gpt codex gemini gemma deepmind llama mistral qwen alibaba deepseek grok xai kimi moonshot glm zhipu minimax copilot';

/** Parts of model ids that are also everyday words, and tell nothing alone. */
const everyday =
  'air api base chat cloud code coder fast flash free high instruct large latest lite local low max medium mini model nano next open plus preview pro small test thinking turbo vision';

/** Hides what would tell a judge whose work this is. `models` are "provider/id". */
export function blind(text: string, models: string[], folders: string[]): string {
  const partsOf = (name: string): string[] => name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const wholeNames = models.flatMap((model) => [model, ...model.split('/')]).map(partsOf);
  const words = [
    ...models.flatMap((model) => model.toLowerCase().match(/\p{L}{3,}/gu) ?? []),
    ...wellKnown.split(' '),
  ];
  const names = [...wholeNames.map((parts) => parts.join('[-_./: ]?')), ...words]
    .filter((name) => name && !everyday.split(' ').includes(name))
    .sort((a, b) => b.length - a.length);
  const version = String.raw`(?:[-_. ]?v?\d+\p{L}?)*`;
  const pattern = new RegExp(
    String.raw`(?<![\p{L}\p{N}])(?:${names.join('|')})${version}(?!\p{L})`,
    'giu',
  );
  return folders
    .reduce((rest, folder) => rest.replaceAll(folder, '.'), text)
    .replace(pattern, '[hidden]')
    .replace(/\[hidden\](?:[-_./ ]?\[hidden\])+/g, '[hidden]');
}
