import * as z from 'zod';
import { numbered, paragraphs } from '../../base/prose';
import { commandText, shortText } from '../../base/schemas';
import type { Role } from '../../model/playbook';
import { code, withCodeSpans } from '../../reports/markdown';
import { mustCover, mustPass, numbersOf } from '../gates';
import * as prompts from './prompts';
import { requestForWorkers, requestOf } from './request';

export const analyst: Role = { name: 'analyst', duty: prompts.analyse, writes: false };
export const architect: Role = { name: 'architect', duty: prompts.design, writes: false };

export const developer: Role = {
  name: 'developer',
  duty: prompts.develop,
  writes: true,
  context: requestForWorkers,
};

const assessment = z.object({
  verdict: z.enum(['pass', 'fail']),
  criteria: z.array(
    z.object({
      criterion: z.int().describe('Its number.'),
      met: z.boolean(),
      evidence: shortText.describe('What you saw.'),
      command: commandText.optional().describe('The command that shows it, exactly as you ran it.'),
    }),
  ),
});
type Assessment = z.output<typeof assessment>;

function commandsIn({ criteria }: Assessment): string[] {
  return [...new Set(criteria.flatMap(({ met, command }) => (met && command) || []))];
}

export const qa: Role<Assessment> = {
  name: 'qa',
  duty: prompts.assure,
  writes: false,
  conversation: 'fresh',
  verifies: true,
  after: [developer.name],
  context: requestForWorkers,
  artifact: {
    schema: assessment,
    checks: commandsIn,
    problems: (value, input) => [
      ...mustCover(
        'criterion',
        numbersOf(requestOf(input.task)?.criteria ?? []),
        value.criteria.map(({ criterion }) => criterion),
      ),
      ...commandsIn(value).flatMap((command) => mustPass(command, input)),
      ...(value.verdict === 'pass' && value.criteria.every(({ met }) => met)
        ? []
        : [
            '"completed" needs the verdict "pass" and every criterion met. Otherwise report "failed".',
          ]),
    ],
    render: ({ verdict, criteria }, task) =>
      paragraphs(
        `**QA's verdict: ${verdict}**`,
        numbered(
          (requestOf(task)?.criteria ?? []).map((text, index) => {
            const found = criteria.find(({ criterion }) => criterion === index + 1);
            if (!found) return `${withCodeSpans(text)} · **not examined**`;
            const shown = found.command ? ` (${code(found.command)})` : '';
            return `${withCodeSpans(text)} · **${found.met ? 'met' : 'not met'}:** ${withCodeSpans(found.evidence)}${shown}`;
          }),
        ),
      ),
  },
};
