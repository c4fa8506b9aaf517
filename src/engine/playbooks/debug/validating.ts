import * as z from 'zod';
import { bullets } from '../../prose';
import { code, plain } from '../../reports/markdown';
import { commandText, shortText } from '../../tasks/text';
import { mustPass } from '../gates';
import type { Role } from '../playbook';
import * as prompts from './prompts';
import { resolver } from './reviewing';

const kinds = { typeCheck: 'Type check', lint: 'Lint', tests: 'Tests', build: 'Build' } as const;

const run = z
  .object({
    command: commandText.optional().describe('Exactly as you ran it.'),
    notConfigured: shortText.optional().describe('If the project has none: where you looked.'),
  })
  .refine(
    ({ command, notConfigured }) => command ?? notConfigured,
    'Give command, or notConfigured.',
  );
const validation = z.object({ typeCheck: run, lint: run, tests: run, build: run });
type Validation = z.output<typeof validation>;

function commandsIn(value: Validation): string[] {
  return Object.values(value).flatMap(({ command }) => command ?? []);
}

export const validator: Role<Validation> = {
  name: 'validator',
  duty: prompts.validate,
  writes: false,
  conversation: 'fresh',
  verifies: true,
  after: [resolver.name],
  artifact: {
    schema: validation,
    checks: commandsIn,
    problems: (value, scene) =>
      commandsIn(value).flatMap((command) => {
        const { dossier, step } = scene;
        const ownRun = dossier
          .runsOf(dossier.resolve(command))
          .some((each) => each.step === step.key);
        return ownRun ? mustPass(command, scene) : `You have not run \`${command}\` yourself.`;
      }),
    render: (value) =>
      bullets(
        Object.entries(kinds).map(([kind, name]) => {
          const { command, notConfigured = '' } = value[kind as keyof Validation];
          return `${name}: ${command ? `${code(command)} passed` : `not configured (${plain(notConfigured)})`}`;
        }),
      ),
  },
};
