import * as z from 'zod';
import { refuseField } from '../../base/errors';
import { limits } from '../../base/limits';
import { fits, oneLine, paragraphs } from '../../base/prose';
import { longText, parseFields } from '../../base/schemas';
import { splitList } from '../../model/list';
import { type Playbook, worksApart } from '../../model/playbook';
import { missingFrom, resolveProfiles, withCoordinator } from '../../model/profiles';
import type { Catalog } from '../../model/runtime';
import type { Defaults, RepositoryConfig } from '../../model/settings';
import type { Quote, Setup, Wording } from '../../model/task';
import { retitled, titleFrom } from '../../model/title';
import { whenReadyChoices } from '../../results/state/arrival';
import { withInputs } from './inputs';

/** An empty field means that nothing was chosen. */
const choice = z
  .string()
  .trim()
  .max(300)
  .transform((value) => value || undefined);

export const profileSchema = z.strictObject({
  agent: choice.optional(),
  model: choice
    .refine((model) => !model || /^[^/\s]+\/\S/.test(model), 'Write a model as "provider/id".')
    .optional(),
  variant: choice.optional(),
});

export const profilesSchema = z.record(z.string().trim().toLowerCase().max(40), profileSchema);

const limit = z.number('A limit must be a number.').min(0, 'A limit cannot be negative.');
const budgetSchema = z.object({ cost: limit, requests: limit, minutes: limit });

function commandsSchema(noun: string): z.ZodType<string[], string[]> {
  return z
    .array(z.string().trim().max(2000, `A ${noun} can have at most 2,000 characters.`))
    .max(limits.checks, `A task can have at most ${limits.checks} ${noun}s.`)
    .transform((commands) => [...new Set(commands.filter(Boolean))]);
}

export const requiredChecksSchema = commandsSchema('required check');
export const checksSchema = commandsSchema('project check');

export const allowWriteSchema = z
  .array(
    z.string('A path must be a string in double quotes.').trim().min(1, 'A path cannot be empty.'),
    'The value must be a list, such as ["~/.local/share/my-tool"].',
  )
  .max(limits.allowedPaths, `At most ${limits.allowedPaths} paths can be allowed.`);

export const attachmentsSchema = z
  .array(z.string('An attachment is the path of a file.').min(1, 'An attachment needs a path.'))
  .max(limits.attachments, `A task can have at most ${limits.attachments} attachments.`);

const wordingSchema = z.object({
  goal: longText('The goal').refine((goal) => goal.trim() !== '', 'Say what the task should do.'),
  title: longText('The title')
    .transform(oneLine)
    .refine(
      (title) => fits(title, limits.titleLength),
      `The title can have at most ${limits.titleLength} characters.`,
    )
    .optional(),
  notes: longText('The notes').optional(),
});

export const draftSchema = wordingSchema.extend({
  playbook: z.string().optional(),
  checks: checksSchema.optional(),
  requiredChecks: requiredChecksSchema.optional(),
  profiles: profilesSchema.optional(),
  delegation: z.enum(['subagents', 'independent']).optional(),
  workIn: z.enum(['folder', 'worktree']).optional(),
  whenReady: z.enum(whenReadyChoices, `Choose one of: ${whenReadyChoices.join(', ')}.`).optional(),
  startFrom: choice
    .transform((value) => (value && /^(files|head)$/i.test(value) ? value.toLowerCase() : value))
    .optional(),
  budget: budgetSchema.partial().optional(),
  planFirst: z.boolean().optional(),
  unattended: z.boolean().optional(),
  attachments: attachmentsSchema.optional(),
  quotes: z
    .array(z.object({ source: z.string().max(2000), text: longText('A quoted text') }))
    .max(limits.quotes, `A task can quote at most ${limits.quotes} texts.`)
    .optional(),
});

/** With `inputs`, each {{name}} in the draft's texts is filled in. */
export type Draft = z.input<typeof draftSchema> & { inputs?: Record<string, string> };

/** Where the fields that a draft leaves out come from. */
export interface DraftSources {
  defaults: Defaults &
    Partial<Omit<RepositoryConfig, 'requiredChecks'> & Pick<Setup, 'configUnread'>>;
  /** Whether this folder's tasks work in a worktree when nobody says where. */
  usesWorktrees: boolean;
  /** Refuses an unknown id. Without an id, returns the default playbook. */
  findPlaybook: (id?: string) => Playbook;
}

/** For an edit, `earlier` is the wording before it. */
export function parseWording(input: unknown, earlier?: Wording): Wording {
  const { goal, title, notes = '' } = parseFields(wordingSchema, input);
  return retitled({ goal, title: title || titleFrom(goal), notes }, earlier);
}

/** `attachments` are the paths of the user's own files. */
export function attachmentsAndQuotesIn(input: unknown): { attachments: string[]; quotes: Quote[] } {
  const schema = draftSchema.pick({ attachments: true, quotes: true });
  const { attachments = [], quotes = [] } = parseFields(schema, input);
  return { attachments, quotes };
}

const ambiguityTexts = {
  table:
    'It is not clear whether the tasks are the rows of the table or the text around it. Keep one as the goal, and give the other as notes.',
  headings:
    'It is not clear whether the tasks are the headings or the numbered items under them. Mark each task with "-", and indent what belongs to it.',
};

/** Splits a draft whose goal is a list into one draft for each item. */
export function draftsOfList(input: unknown): Draft[] {
  const draft = parseFields(draftSchema, withInputs(input));
  const { goals, context, ambiguity } = splitList(draft.goal);
  if (ambiguity) refuseField('goal', ambiguityTexts[ambiguity], 'ambiguous-list');
  if (goals.length === 0)
    refuseField('goal', 'The list has no item that is still to do.', 'empty-list');
  if (goals.length > limits.listedTasks)
    refuseField(
      'goal',
      `One list can make at most ${limits.listedTasks} tasks, and this has ${goals.length}.`,
      'long-list',
    );
  const notes = paragraphs(context, draft.notes);
  return goals.map((goal) => ({ ...draft, goal, notes, title: undefined }));
}

/** Fills in all that a draft leaves out, so that a later change of defaults does not affect it. */
export function resolveDraft(input: unknown, sources: DraftSources): Wording & { setup: Setup } {
  const { defaults, findPlaybook } = sources;
  const draft = parseFields(draftSchema, withInputs(input));
  const playbook = findPlaybook(draft.playbook);
  const layers = [draft.profiles, defaults.playbookProfiles[playbook.id], defaults.profiles];
  const roles = withCoordinator(playbook.roles);
  for (const name of playbook.freeRoles ? layers.flatMap((layer = {}) => Object.keys(layer)) : []) {
    if (!roles.some((role) => role.name === name)) roles.push({ name });
  }
  const profiles = resolveProfiles(roles, layers);
  const checks = draft.checks ?? defaults.checks;
  const { error } = playbook.advice?.(profiles) ?? {};
  if (error) refuseField('playbook', error);
  const { startFrom } = draft;
  return {
    ...parseWording(draft),
    setup: {
      playbook: playbook.id,
      ...(playbook.definition && { definition: playbook.definition }),
      profiles,
      ...placeOf(draft, playbook, sources),
      ...(startFrom && { startFrom }),
      ...(draft.planFirst && { planFirst: true }),
      ...((draft.unattended ?? defaults.unattended) && { unattended: true }),
      ...(defaults.sandbox && { sandbox: defaults.sandbox }),
      delegation: draft.delegation ?? defaults.delegation,
      requiredChecks: [...new Set([...defaults.requiredChecks, ...(draft.requiredChecks ?? [])])],
      ...(checks && { checks }),
      ...(defaults.worktree && { worktree: defaults.worktree }),
      ...(defaults.configUnread && { configUnread: true }),
      budget: {
        cost: draft.budget?.cost ?? defaults.budget.cost,
        requests: draft.budget?.requests ?? defaults.budget.requests,
        minutes: draft.budget?.minutes ?? defaults.budget.minutes,
      },
    },
  };
}

/**
 * Whoever asks for a worktree keeps its result for review. Whoever says nothing gets a worktree too,
 * and finds the result in their folder. `whenReady` overrides both.
 */
function placeOf(
  draft: Pick<Draft, 'workIn' | 'whenReady' | 'startFrom'>,
  playbook: Playbook,
  { defaults, usesWorktrees }: Pick<DraftSources, 'defaults' | 'usesWorktrees'>,
): Pick<Setup, 'workIn' | 'whenReady'> {
  const needsWorktree = draft.whenReady !== undefined && draft.whenReady !== 'apply';
  if (worksApart(playbook) && (draft.whenReady ?? 'keep') !== 'keep')
    refuseField(
      'whenReady',
      `A ${playbook.name} task has several results, so you choose which to take.`,
      'several-results',
    );
  const usual = worksApart(playbook) ? 'folder' : defaults.workIn;
  const isImplied = revisionOf(draft) ?? (needsWorktree && !worksApart(playbook));
  const asked = draft.workIn ?? (isImplied ? 'worktree' : usual);
  if (asked === 'worktree' || (!asked && usesWorktrees)) {
    const whenReady = draft.whenReady ?? defaults.whenReady ?? (asked ? 'keep' : 'apply');
    return { workIn: 'worktree', whenReady: worksApart(playbook) ? 'keep' : whenReady };
  }
  if (revisionOf(draft))
    refuseField('startFrom', 'Only a task in a separate worktree can start from a commit.');
  if (needsWorktree && !worksApart(playbook))
    refuseField(
      'whenReady',
      `A task in your folder leaves its result there, so "${draft.whenReady}" needs a worktree.`,
      'needs-worktree',
    );
  return { workIn: 'folder' };
}

export const needsGit =
  'A separate worktree needs a git repository, and this folder is not in one. Run "git init" there, or work in this folder.';

export function revisionOf({ startFrom }: Pick<Setup, 'startFrom'>): string | undefined {
  return startFrom === 'files' ? undefined : startFrom === 'head' ? 'HEAD' : startFrom;
}

export function requireInCatalog(setup: Setup, catalog: Catalog): void {
  const problem = catalogProblem(setup, catalog);
  if (problem) refuseField('profiles', problem);
}

export function catalogProblem({ profiles }: Setup, catalog: Catalog): string | undefined {
  for (const [role, profile] of Object.entries(profiles)) {
    const missing = missingFrom(catalog, profile);
    if (missing)
      return `${missing} Taskwright never substitutes another agent or model for the one chosen for the ${role}.`;
  }
  return undefined;
}
