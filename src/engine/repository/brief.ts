import { isEmpty, mapValues, omitBy } from 'lodash-es';
import { stringify } from 'yaml';
import * as z from 'zod';
import { whenReadyChoices } from '../results/state/arrival';
import { suggestion } from '../base/spelling';
import { inputsIn, inputsOf } from '../model/inputs';
import { type Brief, briefName } from '../tasks/rules/briefs';
import {
  checksSchema,
  draftSchema,
  profileSchema,
  requiredChecksSchema,
} from '../tasks/rules/drafts';
import { flag, listOf, type Markdown, readMarkdown, text } from './front-matter';
import { isMapping, keys, type Mistake, mistakeAt, type Reading, validate, word } from './mistakes';

export const briefFolder = '.taskwright/briefs';

/** Unlike a personal one it may have project checks, since it belongs to one project. */
export interface RepositoryBrief extends Brief {
  file: string;
  checks?: string[];
}

const limit = text
  .transform((typed) => Number(typed.replace(/^\$/, '') || NaN))
  .pipe(z.number('The value must be a number, such as 2.50.').min(0, 'A limit cannot be negative.'))
  .optional();

const input = z.preprocess(
  (data) => (isMapping(data) ? data : { description: data }),
  keys({ default: text.optional(), description: text.optional() }),
);

const schema = keys({
  name: text.pipe(briefName).optional(),
  title: text.pipe(draftSchema.shape.title.unwrap()).optional(),
  notes: text.pipe(draftSchema.shape.notes.unwrap()).optional(),
  inputs: z.record(z.string(), input, 'Write each input as name: description.').optional(),
  checks: listOf(checksSchema).optional(),
  requiredChecks: listOf(requiredChecksSchema).optional(),
  workIn: word('folder', 'worktree').optional(),
  whenReady: word(...whenReadyChoices).optional(),
  startFrom: text.optional(),
  planFirst: flag.unwrap().optional(),
  unattended: flag.unwrap().optional(),
  delegation: word('subagents', 'independent').optional(),
  profiles: z.record(z.string().toLowerCase().max(40), keys(profileSchema.shape)).optional(),
  budget: keys({ requests: limit, minutes: limit, cost: limit }).optional(),
  playbook: text.toLowerCase().optional(),
});

/** By the id of each playbook that a brief may name: its roles, or undefined if any name may be one. */
export type RolesByPlaybook = Map<string, string[] | undefined>;

export function readBrief(
  file: string,
  saved: string,
  playbooks: RolesByPlaybook,
): Reading<RepositoryBrief> {
  const { value: markdown, mistakes: faults } = readMarkdown(file, saved);
  if (!markdown) return { mistakes: faults };
  const { value: fields, mistakes: wrong } = validate(markdown, schema);
  if (!fields) return { mistakes: wrong };
  const name = fields.name ?? file.slice(briefFolder.length + 1).replace(/\.md$/i, '');
  const brief = { ...fields, name, file, goal: markdown.body };
  const mistakes = mistakesIn(brief, markdown, playbooks);
  return mistakes.length > 0 ? { mistakes } : { value: brief };
}

function mistakesIn(
  brief: RepositoryBrief,
  source: Markdown,
  playbooks: RolesByPlaybook,
): Mistake[] {
  const { file, goal, playbook } = brief;
  const used = inputsOf(brief);
  const goalFault = draftSchema.shape.goal.safeParse(goal).error?.issues[0]?.message;
  const inCommands = (['checks', 'requiredChecks'] as const).flatMap((key) =>
    (brief[key] ?? []).flatMap((command, index) =>
      inputsIn(command).map((each) =>
        mistakeAt(
          source,
          [key, index],
          `An input is never put into a command, so {{${each}}} cannot be used here.`,
        ),
      ),
    ),
  );
  const roles = playbooks.get(playbook ?? '');
  const strangeRoles = Object.keys(brief.profiles ?? {}).flatMap((role) =>
    !roles || roles.includes(role)
      ? []
      : mistakeAt(
          source,
          ['profiles', role],
          `The playbook "${playbook}" has no role "${role}". ${suggestion(role, roles)}`,
        ),
  );
  const unused = Object.keys(brief.inputs ?? {})
    .filter((each) => !used.includes(each.toLowerCase()))
    .map((each) =>
      mistakeAt(
        source,
        ['inputs', each],
        `The brief has no {{${each}}}. ${suggestion(each, used)}`,
      ),
    );
  return [
    ...(goalFault
      ? [{ file, line: source.bodyLine, message: `The body is the goal. ${goalFault}` }]
      : []),
    ...(playbook && !playbooks.has(playbook)
      ? [
          mistakeAt(
            source,
            ['playbook'],
            `There is no playbook "${playbook}". ${suggestion(playbook, [...playbooks.keys()])}`,
          ),
        ]
      : []),
    ...strangeRoles,
    ...inCommands,
    ...unused,
  ];
}

export function briefFileFor(name: string): string {
  const stem = name
    .normalize('NFC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, '-')
    .replace(/^-|-$/g, '');
  return `${briefFolder}/${stem || 'brief'}.md`;
}

/** It holds only what was chosen. */
export function briefText({ name, goal, ...fields }: Brief): string {
  const pruned = (value: unknown): unknown =>
    isMapping(value)
      ? omitBy(
          mapValues(value, pruned),
          (each) => typeof each !== 'number' && typeof each !== 'boolean' && isEmpty(each),
        )
      : value;
  return `---\n${stringify(pruned({ name, ...fields, imported: undefined }), { lineWidth: 0 })}---\n\n${goal.trim()}\n`;
}
