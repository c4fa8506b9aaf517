import { pickBy } from 'lodash-es';
import * as z from 'zod';
import { limits } from '../base/limits';
import { oneLine } from '../base/prose';
import { commandText, filledText, jsonSchemaOf, longText, shortText } from '../base/schemas';

const key = z
  .string()
  .trim()
  .regex(
    /^[^\s"`]{1,64}$/u,
    'A key is 1 to 64 characters without spaces or quotes, such as "fix-total".',
  );
const keys = z.array(key).max(limits.steps);

const reason = z.string().trim().max(2000).optional();

const checks = z
  .array(z.object({ command: commandText, skipped: reason, knownFailure: reason }))
  .max(100)
  .describe(
    'Checks run in the shell. skipped: why it does not apply. knownFailure: why an old failure may stay.',
  );

const risk = z.array(z.object({ item: z.int().min(1).max(6), reason: shortText })).max(50);
const riskItems =
  '[] unless: 1 irreversible or stored data, 2 security, 3 changes a contract that others use (a bug fix does not), ' +
  '4 concurrency, 5 install, release, CI or dependencies, 6 no test would catch a regression.';

const decision = z
  .object({
    question: filledText('The question'),
    options: z
      .array(z.object({ label: shortText, description: longText('A description').optional() }))
      .min(2, 'Offer at least two options.')
      .max(20),
  })
  .describe('With "needs-decision".');

const points = z.array(shortText).max(50).optional();
const briefing = z.object({
  summary: filledText('The summary'),
  achieved: points,
  ongoing: points,
  obstacles: points,
  next: points,
});

const newStep = z.strictObject({
  key,
  title: filledText('A title').overwrite(oneLine),
  instructions: filledText('The instructions').describe(
    'The worker sees only these, the goal and the summaries of dependsOn.',
  ),
  role: z
    .string()
    .trim()
    .toLowerCase()
    .overwrite((role) => role.replace(/[\s_]+/g, '-'))
    .max(40)
    .optional()
    .describe('Default "worker".'),
  dependsOn: keys.optional(),
  writes: z.boolean().optional().describe('Default true.'),
  checkpoint: z.boolean().optional().describe('Wake me when it ends.'),
  continues: key.optional().describe('A step whose worker goes on, or "coordinator".'),
  attachments: z
    .array(z.string().trim())
    .max(limits.attachments)
    .optional()
    .describe('Default all.'),
});

const artifact = z.record(z.string(), z.unknown()).optional();

// Every word here is sent with each request. So a field for a rare case has no description, and the
// message that calls for it explains it.
export const toolSchemas = {
  taskwright_plan: z.strictObject({
    add: z
      .array(newStep)
      .max(limits.steps, `A task can have at most ${limits.steps} steps.`)
      .optional(),
    retire: z
      .array(z.strictObject({ key, replacedBy: key.optional() }))
      .max(limits.steps)
      .optional(),
    rewire: z
      .array(z.strictObject({ key, dependsOn: keys }))
      .max(limits.steps)
      .optional()
      .describe('Replaces all dependencies of a waiting step.'),
    retry: z
      .array(z.strictObject({ key, note: longText('A note').optional() }))
      .max(limits.steps)
      .optional(),
    message: z
      .array(z.strictObject({ key, text: filledText('A message') }))
      .max(limits.steps)
      .optional(),
    artifact,
    reason: longText('The reason').optional(),
    briefing: briefing.optional(),
  }),
  taskwright_report: z.object({
    outcome: z.enum(['completed', 'failed', 'blocked', 'needs-decision']),
    summary: filledText('The summary'),
    checks: checks.optional(),
    risk: risk.describe(riskItems).optional(),
    decision: decision.optional(),
    artifact,
  }),
  taskwright_finish: z.object({
    outcome: z.enum(['ready', 'needs-decision']),
    summary: filledText('The summary').describe(
      'What changed, in a sentence or two, for someone who saw none of it.',
    ),
    subject: longText('The subject')
      .optional()
      .describe('If files changed: a commit subject, as "fix: count units".'),
    checks: checks.optional(),
    risk: risk.describe(`Required if files changed. ${riskItems}`).optional(),
    untested: z
      .string()
      .trim()
      .max(2000)
      .overwrite((why) => (/^(n\/?a|none|no|null|-+)\.?$/i.test(why) ? '' : why))
      .optional()
      .describe('Why no test can show a change to code, as in a refactoring.'),
    next: longText('What comes next').describe("The user's next step."),
    comments: z
      .array(
        z.object({
          comment: z.int(),
          outcome: z.enum(['done', 'answered', 'declined']),
          reply: shortText,
        }),
      )
      .max(limits.comments + 1)
      .optional(),
    foundNothing: z.boolean().optional(),
    decision: decision.optional(),
    briefing: briefing.optional(),
  }),
  taskwright_check: z.object({
    startingFiles: z
      .boolean()
      .optional()
      .describe('Run nothing, and get a folder with the old code.'),
  }),
  taskwright_inspect: z.object({ key: z.string().trim().optional() }),
  taskwright_briefing: briefing,
  taskwright_interrupt: z.object({ key }),
  taskwright_prepare: z.object({
    goal: filledText('The goal'),
    title: z.string().optional(),
    notes: longText('The notes').optional(),
    playbook: z.string().optional().describe('Only if the user named one.'),
  }),
};

export type ToolName = keyof typeof toolSchemas;
export type ToolArguments<Name extends ToolName> = z.output<(typeof toolSchemas)[Name]>;

export interface ToolDefinition {
  name: string;
  description: string;
  schema: z.core.JSONSchema.JSONSchema;
}

const descriptions: Record<ToolName, string> = {
  taskwright_plan:
    'Add steps, each with a new short key, or change them. retry is for a failed step, message for a running one.',
  taskwright_report: 'End a step that was assigned to you.',
  taskwright_finish: 'Close the task, or ask the user to decide something.',
  taskwright_check: "Run the project's checks, and see which failures are new.",
  taskwright_inspect: 'Read the plan, or one step.',
  taskwright_briefing: 'Answer the user, or give the update that they asked for.',
  taskwright_interrupt: "Stop a retired step's worker.",
  taskwright_prepare: 'Propose follow-up work as a separate task.',
};

/** An artifact's fields depend on the role, and Gemini leaves an object without declared fields empty. */
const artifactAsText = {
  type: 'string',
  description: 'JSON, if you are given its schema.',
} as const;

/** The fields that a model is shown in a shorter form, or not at all. The engine accepts both forms. */
const shownAs: Partial<Record<ToolName, Record<string, ToolDefinition['schema'] | undefined>>> = {
  taskwright_plan: {
    artifact: artifactAsText,
    reason: undefined,
    briefing: { type: 'string', description: 'The plan in a sentence, for the user.' },
  },
  taskwright_report: { artifact: artifactAsText },
  taskwright_finish: { briefing: undefined },
};

export const toolNames = Object.keys(toolSchemas) as ToolName[];

export function toolDefinitions(): ToolDefinition[] {
  return toolNames.map((name) => {
    const schema = jsonSchemaOf(toolSchemas[name]);
    const properties = pickBy(
      { ...schema.properties, ...shownAs[name] },
      (each) => each !== undefined,
    );
    return { name, description: descriptions[name], schema: { ...schema, properties } };
  });
}
