import * as z from 'zod';
import { assessCheck, maskedProblems } from '../../evidence/checks';
import { paragraphs } from '../../prose';
import { labelled } from '../../reports/lists';
import { code, plain } from '../../reports/markdown';
import type { Task } from '../../tasks/task';
import { commandText, shortText } from '../../tasks/text';
import { mustPass } from '../gates';
import { artifactsOf, type Role, type Scene } from '../playbook';
import * as prompts from './prompts';

/** The shell's own statuses for a command that it could not run. */
const neverRan = [126, 127];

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
    problems({ reproduction }, { dossier }) {
      const masked = maskedProblems([{ command: reproduction }]);
      const exit = dossier.lastRunOf(dossier.resolve(reproduction))?.exit;
      const failed = typeof exit === 'number' && exit !== 0 && !neverRan.includes(exit);
      if (masked.length || failed) return masked;
      return [
        `Taskwright has not seen \`${reproduction}\` run and fail. Run exactly that command. It must exit with an error because of the bug.`,
      ];
    },
    render: ({ reproduction, cause, rejected }) =>
      paragraphs(
        `**Cause:** ${plain(cause)}`,
        `**Reproduced by** ${code(reproduction)}, which Taskwright saw fail.`,
        labelled(
          'Ruled out',
          rejected.map(({ hypothesis, reason }) => plain(`${hypothesis}: ${reason}`)),
        ),
      ),
  },
};

function reproductionOf(task: Task): string | undefined {
  return artifactsOf(task, diagnostician).at(-1)?.value.reproduction;
}

export function reproductionProblems(scene: Scene): string[] {
  const reproduction = reproductionOf(scene.task);
  return reproduction ? mustPass(reproduction, scene) : [];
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
    problems: ({ regressionTest }, scene) => [
      ...new Set([
        ...reproductionProblems(scene),
        ...(regressionTest ? redThenGreen(regressionTest, scene) : []),
      ]),
    ],
    checks: ({ regressionTest }) => (regressionTest ? [regressionTest] : []),
    render: ({ regressionTest, noTestBecause = '' }) =>
      regressionTest
        ? `**Regression test:** ${code(regressionTest)}, which Taskwright saw fail and then pass.`
        : `**No regression test:** ${plain(noTestBecause)}`,
  },
};

function redThenGreen(command: string, scene: Scene): string[] {
  const { dossier, proof } = scene;
  const failing = mustPass(command, scene);
  const { history } = assessCheck(dossier, dossier.resolve(command), proof);
  if (failing.length || history === 'red-then-green') return failing;
  return [
    `Taskwright never saw \`${command}\` fail before the fix, so it proves nothing. Undo the fix, run it and see it fail, then restore the fix and run it again.`,
  ];
}
