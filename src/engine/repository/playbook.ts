import * as z from 'zod';
import { limits } from '../base/limits';
import { oneLine } from '../base/prose';
import { suggestion } from '../base/spelling';
import { findCycle } from '../model/graph';
import type {
  FieldDefinition,
  PlaybookDefinition,
  RoleDefinition,
} from '../model/playbook-definition';
import { playbooks } from '../playbooks';
import { flag, listOf, type Markdown, readMarkdown, text } from './front-matter';
import {
  isMapping,
  keys,
  type Mistake,
  mistakeAt,
  type Path,
  type Reading,
  validate,
  word,
} from './mistakes';

export const playbookFolder = '.taskwright/playbooks';

const identifier = /^[a-z][\w-]{0,39}$/i;
const identifierRule =
  'A name begins with a letter, and has up to 40 letters, digits, dashes or underscores.';
const line = (most: number): z.ZodType<string> =>
  text.max(most, `The text can have at most ${most} characters.`).transform(oneLine);
const names = listOf(z.array(text, 'Give a name, or a list of them.')).default([]);

/** By name, in the file's order. Each keeps its key as it was typed, to find its line by. */
function named<T extends object>(
  entry: z.ZodType<T>,
  most: number,
  example: string,
): z.ZodType<(T & { name: string })[]> {
  return z
    .record(z.string(), entry, `Put each entry under its name, as in ${example}`)
    .superRefine((all, context) => {
      const typed = Object.keys(all);
      if (typed.length > most) context.addIssue(`There can be at most ${most}.`);
      for (const [index, name] of typed.entries()) {
        const isRepeated = typed.findIndex((each) => same(each, name)) < index;
        const isReserved = name in Object.prototype;
        const message = isRepeated
          ? 'This name appears twice.'
          : isReserved
            ? 'Choose another name.'
            : identifierRule;
        if (isRepeated || isReserved || !identifier.test(name))
          context.addIssue({ code: 'custom', path: [name], message });
      }
    })
    .transform((all) => Object.entries(all).map(([name, value]) => ({ ...value, name })));
}

const field = z.preprocess(
  (data) => (isMapping(data) ? data : { description: data }),
  keys({
    description: line(500).optional(),
    oneOf: listOf(z.array(text.toLowerCase().min(1)).min(1)).optional(),
    optional: flag,
    type: word('text', 'list', 'command').default('text'),
  }),
);
const fields = named(field, limits.playbookFields, '"cause: What went wrong".').default([]);

const gates = {
  continues: text.optional(),
  fresh: flag,
  afterLastChange: flag,
  verifies: flag,
  seenToFail: names,
  seenToPass: names,
  after: names,
};

const role = z.preprocess(
  (data) => (isMapping(data) || Array.isArray(data) ? data : { guidance: data }),
  keys(
    {
      writes: flag,
      optional: flag,
      fields,
      gates: z.preprocess((data) => data ?? {}, keys(gates)),
      guidance: text.max(limits.textLength).default(''),
    },
    { gates: Object.keys(gates) },
  ),
);

const schema = keys({
  name: line(limits.titleLength).optional(),
  purpose: line(200).default('A playbook from this repository.'),
  gates: keys({
    approval: z.preprocess(
      (data) => {
        const isWanted = flag.safeParse(data).data;
        return isWanted === undefined ? data : isWanted ? {} : undefined;
      },
      keys({ fields, question: line(200).default('Approve this proposal?') }).optional(),
    ),
  }).optional(),
  roles: named(role, limits.playbookRoles, '"reviewer:".').refine(
    (all) => all.length > 0,
    'A playbook needs a role.',
  ),
});

const proposal: FieldDefinition = {
  name: 'proposal',
  type: 'text',
  description: 'What will be changed, and why.',
  optional: false,
};

export function playbookIdOf(file: string): string {
  return file
    .slice(playbookFolder.length + 1)
    .replace(/\.md$/i, '')
    .toLowerCase();
}

export function readPlaybook(file: string, saved: string): Reading<PlaybookDefinition> {
  const { value: markdown, mistakes: faults } = readMarkdown(file, saved);
  if (!markdown) return { mistakes: faults };
  const { value, mistakes: wrong } = validate(markdown, schema);
  if (!value) return { mistakes: wrong };
  const id = playbookIdOf(file);
  const { name = id, purpose, roles } = value;
  const wanted = value.gates?.approval;
  const approval = wanted && {
    ...wanted,
    fields: wanted.fields.length ? wanted.fields : [proposal],
  };
  const typed = { id, name, purpose, guidance: markdown.body, roles, approval };
  const mistakes = mistakesIn(typed, markdown);
  return mistakes.length > 0 ? { mistakes } : { value: { ...typed, roles: roles.map(normalized) } };
}

/** Role names in lower case, and fields as they were declared. */
function normalized(role: RoleDefinition): RoleDefinition {
  const { after, continues, verifies, fresh, seenToFail, seenToPass } = role.gates;
  const declared = (wanted: string[]): string[] =>
    role.fields.map(({ name }) => name).filter((name) => wanted.some((each) => same(each, name)));
  const isVerifier = verifies || same(role.name, 'verifier');
  return {
    ...role,
    name: role.name.toLowerCase(),
    gates: {
      ...role.gates,
      after: after.map((each) => each.toLowerCase()),
      continues: continues?.toLowerCase(),
      verifies: isVerifier,
      fresh: fresh || isVerifier,
      seenToFail: declared(seenToFail),
      seenToPass: declared(seenToPass),
    },
  };
}

type Fault = [path: Path, message: string | false | undefined];

function mistakesIn(
  { id, guidance, roles, approval }: PlaybookDefinition,
  source: Markdown,
): Mistake[] {
  const cycle = findCycle(
    roles.map(normalized).map(({ name, gates: { after, continues } }) => ({
      key: name,
      dependsOn: [...after, ...(continues ? [continues] : [])],
    })),
  );
  const first = roles.find(({ name }) => same(name, cycle?.[0] ?? ''))?.name ?? '';
  const faults: Fault[] = [
    [[], !identifier.test(id) && `The file's name is the playbook's id. ${identifierRule}`],
    [
      [],
      playbooks.some((each) => each.id === id) &&
        `"${id}" is built in. Give the file another name.`,
    ],
    [
      [],
      guidance.length > limits.textLength &&
        `The body can have at most ${limits.textLength.toLocaleString('en')} characters.`,
    ],
    [['roles', first, 'gates'], cycle && `These roles wait for each other: ${cycle.join(' → ')}.`],
    [
      ['gates', 'approval'],
      approval &&
        !roles.some(({ writes }) => writes) &&
        'An approval must come before a role that writes, but no role writes.',
    ],
    ...roles.flatMap((each) =>
      faultsOf(each, roles).map(([path, message]): Fault => [
        ['roles', each.name, ...path],
        message,
      ]),
    ),
  ];
  return faults.flatMap(([path, message]) => (message ? mistakeAt(source, path, message) : []));
}

/** What would loosen a closing rule, or could never be met. */
function faultsOf(role: RoleDefinition, all: RoleDefinition[]): Fault[] {
  const { name, writes, fields: own, gates: typed } = role;
  const { verifies, fresh, afterLastChange } = normalized(role).gates;
  const continued = all.find((each) => same(each.name, typed.continues ?? ''));
  const unknown = (noun: string, wanted: string, known: { name: string }[]): string | false =>
    !known.some((each) => same(each.name, wanted)) &&
    `There is no ${noun} "${wanted}". ${suggestion(
      wanted,
      known.map((each) => each.name),
    )}`;
  const commands = own.filter(({ type }) => type === 'command');
  return [
    [
      [],
      Object.keys(role).includes(name) &&
        name !== 'name' &&
        `"${name}" reads as a role. Indent it under the role that it belongs to.`,
    ],
    [
      [],
      ['coordinator', 'reviser'].includes(name.toLowerCase()) &&
        `"${name}" is reserved by Taskwright. Choose another name.`,
    ],
    [
      ['writes'],
      writes &&
        verifies &&
        'A role that verifies cannot write, since it would vouch for its own work.',
    ],
    [
      ['gates', 'afterLastChange'],
      writes && afterLastChange && 'A role that writes cannot come after the last change.',
    ],
    [['gates', 'continues'], typed.continues && unknown('role', typed.continues, all)],
    [
      ['gates', 'continues'],
      continued &&
        fresh &&
        `A role that ${verifies ? 'verifies' : 'is fresh'} cannot continue a conversation.`,
    ],
    [
      ['gates', 'continues'],
      continued &&
        continued.writes !== writes &&
        'Roles that share a conversation must both write, or neither.',
    ],
    ...typed.after.map((each, index): Fault => [
      ['gates', 'after', index],
      unknown('role', each, all),
    ]),
    ...(['seenToFail', 'seenToPass'] as const).flatMap((gate) =>
      typed[gate].map((each, index): Fault => [
        ['gates', gate, index],
        unknown('field of type command named', each, commands),
      ]),
    ),
    [
      ['gates', 'seenToPass'],
      !writes &&
        typed.seenToPass.some((each) => typed.seenToFail.some((other) => same(each, other))) &&
        'Only a role that writes can take a command from failing to passing.',
    ],
    ...own.map(({ name: key, optional }): Fault => [
      ['fields', key, 'optional'],
      optional &&
        [...typed.seenToFail, ...typed.seenToPass].some((each) => same(each, key)) &&
        'A field that a gate depends on cannot be optional, because leaving it out would bypass the gate.',
    ]),
    ...own.map(({ name: key, type, oneOf }): Fault => [
      ['fields', key, 'oneOf'],
      oneOf && type !== 'text' && 'oneOf can be used only with the type text.',
    ]),
  ];
}

function same(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}
