import * as z from 'zod';
import * as prompts from './prompts';
import { paragraphs } from '../../base/prose';
import { commandText, shortText } from '../../base/schemas';
import { assessUsersChecks } from '../../evidence/checks';
import { testingOf } from '../../evidence/proof/testing';
import type { GateInput, Role } from '../../model/playbook';
import { usersChecks } from '../../model/queries';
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

const fix = z.object({
  regressionTest: commandText
    .optional()
    .describe('Only if you ran your test in the shell: that command.'),
  noTestBecause: shortText.optional().describe('Only if there can be no regression test.'),
});

/** Whether Taskwright has its proof already, so that the implementer need not see a test fail too. */
function isTested({ evidence, folderState }: GateInput): boolean {
  return testingOf(evidence, assessUsersChecks(evidence, folderState)).kind === 'tested';
}

function testProblems(
  { regressionTest, noTestBecause }: z.output<typeof fix>,
  input: GateInput,
): string[] {
  if (isTested(input)) return regressionTest ? mustPass(regressionTest, input) : [];
  if (regressionTest) return mustFailThenPass(regressionTest, implementer.name, input);
  return noTestBecause ? [] : [prompts.showWithTest];
}

export const implementer: Role<z.output<typeof fix>> = {
  name: 'implementer',
  duty: prompts.implementerDuty,
  writes: true,
  after: [diagnostician.name],
  context: (task) =>
    paragraphs(
      prompts.implement(usersChecks(task).length > 0),
      `The reproducing command is: ${reproductionOf(task) ?? ''}`,
    ),
  artifact: {
    schema: fix,
    problems: (value, input) => [
      ...new Set([...reproductionProblems(input), ...testProblems(value, input)]),
    ],
    checks: ({ regressionTest }) => (regressionTest ? [regressionTest] : []),
    render({ regressionTest, noTestBecause }) {
      if (regressionTest) return `**Regression test:** ${code(regressionTest)}`;
      // Without either, the report's proof names the test.
      return noTestBecause ? `**No regression test:** ${withCodeSpans(noTestBecause)}` : '';
    },
  },
};
