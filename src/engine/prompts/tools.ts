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

const checks = z
  .array(
    z.object({
      command: commandText.describe('The exact command that was run.'),
      skipped: z.string().trim().max(2000).optional().describe('Only if it does not apply: why.'),
      knownFailure: z
        .string()
        .trim()
        .max(2000)
        .optional()
        .describe('Only if it failed the same way before this task: why that may stay.'),
    }),
  )
  .max(100);

const risk = z
  .array(z.object({ item: z.int().min(1).max(6), reason: shortText }))
  .max(50)
  .describe(
    'Each item that applies, or [] for none. 1 irreversible effects or stored data; 2 security; ' +
      '3 changes a contract that others consume (making code keep its contract is not that); ' +
      '4 concurrency or ordering; 5 install, release, CI or dependencies; 6 no test would catch ' +
      'a regression.',
  );

const decision = z
  .object({
    question: filledText('The question').describe(
      'The concrete blocker and exactly what to decide.',
    ),
    options: z
      .array(z.object({ label: shortText, description: longText('A description').optional() }))
      .min(2, 'Offer at least two options.')
      .max(20)
      .describe('The possible answers. Describe the consequence of each.'),
  })
  .describe('Required with outcome "needs-decision".');

const points = z.array(shortText).max(50).optional();
const briefing = z.object({
  summary: filledText('The summary').describe('Where the task stands, in two or three sentences.'),
  achieved: points,
  ongoing: points,
  obstacles: points,
  next: points,
});

const newStep = z.strictObject({
  key: key.describe('A short name that no step of this task has had, such as "fix-total".'),
  title: filledText('A title').overwrite(oneLine).describe('A few words for the user.'),
  instructions: filledText('The instructions').describe(
    'Everything the worker needs: what to do, where, and how to know that it is done.',
  ),
  role: z
    .string()
    .trim()
    .toLowerCase()
    .overwrite((role) => role.replace(/[\s_]+/g, '-'))
    .max(40)
    .optional()
    .describe('Defaults to "worker".'),
  dependsOn: keys.optional().describe('Steps that must complete first. It gets their summaries.'),
  writes: z.boolean().optional().describe('False if it changes no files. Defaults to true.'),
  checkpoint: z.boolean().optional().describe('True to be woken as soon as it settles.'),
  continues: key
    .optional()
    .describe('"coordinator" to do it yourself, or an earlier step whose worker goes on with it.'),
  attachments: z
    .array(z.string().trim())
    .max(limits.attachments)
    .optional()
    .describe("The names of the user's attachments that it needs. Omit it to give all."),
});

export const toolSchemas = {
  taskwright_plan: z.strictObject({
    add: z
      .array(newStep)
      .max(limits.steps, `A task can have at most ${limits.steps} steps.`)
      .optional(),
    retire: z
      .array(z.strictObject({ key, replacedBy: key.optional() }))
      .max(limits.steps)
      .optional()
      .describe('Steps that are no longer wanted. With replacedBy, their dependents move over.'),
    rewire: z
      .array(z.strictObject({ key, dependsOn: keys }))
      .max(limits.steps)
      .optional()
      .describe('The whole new dependency list of steps that have not started.'),
    retry: z
      .array(z.strictObject({ key, note: longText('A note').optional() }))
      .max(limits.steps)
      .optional()
      .describe('Failed, blocked or interrupted steps whose worker should go on where it was.'),
    message: z
      .array(z.strictObject({ key, text: filledText('A message') }))
      .max(limits.steps)
      .optional()
      .describe('Corrections for running steps. A worker reads its own at its next request.'),
    artifact: z
      .record(z.string(), z.unknown())
      .optional()
      .describe('Only when your playbook describes one.'),
    reason: longText('The reason').optional().describe('Why the plan changes.'),
    briefing: briefing.optional(),
  }),
  taskwright_report: z.object({
    outcome: z.enum(['completed', 'failed', 'blocked', 'needs-decision']),
    summary: filledText('The summary').describe(
      'What you did or found. Later steps see only this.',
    ),
    checks: checks.optional().describe('The tests, builds or linters that you ran.'),
    risk: risk.optional(),
    decision: decision.optional(),
    artifact: z
      .record(z.string(), z.unknown())
      .optional()
      .describe('Only when your assignment describes one.'),
  }),
  taskwright_finish: z.object({
    outcome: z.enum(['ready', 'needs-decision']),
    summary: filledText('The summary').describe(
      'What changed, in a sentence or two, for someone who saw none of the work. Any detail goes in later paragraphs.',
    ),
    subject: longText('The subject')
      .optional()
      .describe(
        'If files changed: a commit subject under 72 characters, as "fix: count quantities in the total". Its type is fix, feat, docs, refactor, perf, test or chore.',
      ),
    checks: checks
      .optional()
      .describe('Checks that you ran yourself, and any with knownFailure or skipped.'),
    risk: risk.optional(),
    untested: z
      .string()
      .trim()
      .max(2000)
      .overwrite((reason) => (/^(n\/?a|none|no|null|-+)\.?$/i.test(reason) ? '' : reason))
      .optional()
      .describe('Only if code changed and no test can show that, as in a refactoring: why.'),
    next: longText('What comes next').describe('What the user should do next.'),
    comments: z
      .array(
        z.object({
          comment: z.int(),
          outcome: z.enum(['done', 'answered', 'declined']),
          reply: shortText,
        }),
      )
      .max(limits.comments + 1)
      .optional()
      .describe("Only after the user's review: what became of each comment, by its number."),
    foundNothing: z
      .boolean()
      .optional()
      .describe('Only for a scheduled run: true if there is nothing that the user needs to read.'),
    decision: decision.optional(),
    briefing: briefing.optional(),
  }),
  taskwright_check: z.object({
    startingFiles: z
      .boolean()
      .optional()
      .describe(
        'True to run nothing, and get a folder with the files from before the task, where you can try a failing command of your own.',
      ),
  }),
  taskwright_inspect: z.object({
    key: z.string().trim().optional().describe('A step to read in full. Omit it for the plan.'),
  }),
  taskwright_briefing: briefing,
  taskwright_interrupt: z.object({ key }),
  taskwright_prepare: z.object({
    goal: filledText('The goal'),
    title: z.string().optional(),
    notes: longText('The notes').optional(),
    playbook: z.string().optional().describe('Omit it unless the user named one.'),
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
    'Create or change the plan: add, retire, rewire, retry or message steps. The whole call is applied or ' +
    'none of it. Each step starts by itself once its dependencies have completed.',
  taskwright_report: 'End your step by reporting its outcome. It is your last action.',
  taskwright_finish:
    'Close the task as "ready", or ask the user one concrete question with "needs-decision". ' +
    'Ready needs checks that pass on the final files, and a test that fails without the change.',
  taskwright_check:
    "Run the project's checks (its tests, linter and so on) on the files as they are now, and get " +
    'the failures that are new, and whether a test shows the change. It reruns nothing whose files are unchanged.',
  taskwright_inspect: 'Read the plan with the state of every step, or one step in full.',
  taskwright_briefing: 'Tell the user where the task stands. It asks nothing and stops nothing.',
  taskwright_interrupt: 'Stop the worker of a step that you have retired, if it is still running.',
  taskwright_prepare:
    'Write down follow-up work outside this goal as a separate task. Only the user can start it.',
};

export const toolNames = Object.keys(toolSchemas) as ToolName[];

export function toolDefinitions(): ToolDefinition[] {
  return toolNames.map((name) => ({
    name,
    description: descriptions[name],
    schema: withArtifactAsText(jsonSchemaOf(toolSchemas[name])),
  }));
}

/** Its fields depend on the role, and Gemini leaves an object without declared fields empty. Either form is accepted. */
function withArtifactAsText(schema: ToolDefinition['schema']): ToolDefinition['schema'] {
  const artifact = schema.properties?.artifact;
  if (typeof artifact !== 'object') return schema;
  const description = `A JSON object, as text. ${artifact.description ?? ''}`;
  return {
    ...schema,
    properties: { ...schema.properties, artifact: { type: 'string', description } },
  };
}
