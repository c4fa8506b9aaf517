import * as z from 'zod';
import * as prompts from './prompts';
import { paragraphs } from '../../base/prose';
import { commandText, shortText } from '../../base/schemas';
import type { GateInput, Role } from '../../model/playbook';
import type { Task } from '../../model/task';
import { code, labelled, withCodeSpans } from '../../reports/markdown';
import { artifactsOf, mustFail, mustFailThenPass, mustPass } from '../gates';

const diagnosis = z.object({
  reproduction: commandText.describe('The command that you saw fail, exactly as you ran it.'),
  cause: shortText.describe('The confirmed cause, with file and line.'),
  rejected: z.array(z.object({ hypothesis: shortText, reason: shortText })).max(50),
});

export const diagnostician: Role<z.output<typeof diagnosis>> = {
  name: 'diagnostician',
  duty: prompts.diagnose,
  writes: false,
  artifact: {
    schema: diagnosis,
    problems: ({ reproduction }, input) => mustFail(reproduction, input),
    render: ({ reproduction, cause, rejected }) =>
      paragraphs(
        `**Cause:** ${withCodeSpans(cause)}`,
        `**Reproduced by** ${code(reproduction)}, which Taskwright saw fail.`,
        labelled(
          'Ruled out',
          rejected.map(({ hypothesis, reason }) => withCodeSpans(`${hypothesis}: ${reason}`)),
        ),
      ),
  },
};

function reproductionOf(task: Task): string | undefined {
  return artifactsOf(task, diagnostician).at(-1)?.value.reproduction;
}

export function reproduceAgain(task: Task): string {
  return `${prompts.reproduceAgain} ${reproductionOf(task) ?? ''}`;
}

export function reproductionProblems(input: GateInput): string[] {
  const reproduction = reproductionOf(input.task);
  return reproduction ? mustPass(reproduction, input) : [];
}

const fix = z
  .object({
    regressionTest: commandText.optional().describe('The command that runs your test.'),
    noTestBecause: shortText.optional().describe('Only if there can be no regression test.'),
  })
  .refine(
    ({ regressionTest, noTestBecause }) => regressionTest ?? noTestBecause,
    'Give regressionTest, or noTestBecause.',
  );

export const implementer: Role<z.output<typeof fix>> = {
  name: 'implementer',
  duty: prompts.implement,
  writes: true,
  after: [diagnostician.name],
  context: (task) => `The reproducing command is: ${reproductionOf(task) ?? ''}`,
  artifact: {
    schema: fix,
    problems: ({ regressionTest }, input) => [
      ...new Set([
        ...reproductionProblems(input),
        ...(regressionTest ? mustFailThenPass(regressionTest, implementer.name, input) : []),
      ]),
    ],
    checks: ({ regressionTest }) => (regressionTest ? [regressionTest] : []),
    render: ({ regressionTest, noTestBecause = '' }) =>
      regressionTest
        ? `**Regression test:** ${code(regressionTest)}, which Taskwright saw fail and then pass.`
        : `**No regression test:** ${withCodeSpans(noTestBecause)}`,
  },
};
