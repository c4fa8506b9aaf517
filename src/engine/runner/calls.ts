// What a client sends is outside data. Drafts and texts are checked by the rules, which name the field.

import * as z from 'zod';
import type { ProjectApi, UserAction } from '../api/project';
import type { Preferences } from '../api/runner';
import { Refusal } from '../base/errors';
import type { Call, CallName, Hello } from './protocol';

const text = z.string();
/** It becomes a file's name. */
const newId = text.regex(/^[0-9a-z]{12}$/).optional();
const draft = z.unknown();
const revision = z.number();

const on = <Subject extends z.ZodRawShape>(subject: Subject) => {
  return <const Kinds extends string[], Shape extends z.ZodRawShape>(kinds: Kinds, shape: Shape) =>
    z.object({ ...subject, kind: z.literal(kinds), ...shape });
};
const [onTask, onSchedule, onProject] = [on({ task: text }), on({ schedule: text }), on({})];

const answer = z.union([
  z.object({ kind: z.literal('permission'), choice: z.enum(['once', 'always', 'reject']) }),
  z.object({ kind: z.literal('question'), choices: z.array(z.array(text)) }),
]);

const worktree = text.optional();
const scope = z.object({ worktree, sinceReview: z.boolean().optional() }).optional();
const comment = z.object({
  id: text.optional(),
  text,
  worktree,
  path: text,
  version: text.optional(),
  side: z.enum(['before', 'after']).optional(),
  lines: z.tuple([z.int(), z.int()]),
});

const action: z.ZodType<UserAction> = z.union([
  onTask(['pause', 'resume', 'stop', 'retry-halt', 'request-update', 'check-status'], {}),
  onTask(['resend', 'skip-baseline', 'undo', 'redo', 'clean-up'], {}),
  onTask(['start'], { agent: text.optional() }),
  onTask(['message'], { text, step: text.optional(), attachments: z.array(text).optional() }),
  onTask(['retry-step'], { step: text, note: text.optional() }),
  onTask(['skip-step'], { step: text }),
  onTask(['edit'], { draft, revision }),
  onTask(['answer'], { ask: text, answer }),
  onTask(['decide'], { ask: text, option: text, note: text.optional() }),
  onTask(['correct-check'], { from: z.object({ command: text, folder: text }), to: text }),
  onTask(['apply', 'discard', 'merge-by-hand'], { worktree: text }),
  onTask(['mark-reviewed', 'finish-merge', 'cancel-merge', 'check-branch'], {}),
  onTask(['comment'], { comment }),
  onTask(['delete-comment'], { comment: text }),
  onTask(['revise'], { note: text, worktree }),
  onTask(['update'], { worktree }),
  onTask(['take-side'], { path: text, side: z.enum(['ours', 'theirs']) }),
  onTask(['commit'], {
    worktree,
    name: text,
    message: text,
    inclusion: z.enum(['none', 'shared', 'all']).optional(),
  }),
  onTask(['pull-request'], { tip: text, title: text }),
  onTask(['delete'], { withConversations: z.boolean() }),
  onTask(['open-terminal'], { conversation: text }),
  onSchedule(['start', 'pause', 'stop', 'run-now', 'check-run', 'end-run', 'delete'], {}),
  onSchedule(['edit'], { draft, revision }),
  onProject(['create-task'], {
    draft,
    id: newId,
    follows: z.object({ task: text, title: text, worktree }).optional(),
  }),
  onProject(['create-tasks', 'create-schedule'], { draft, id: newId }),
  onProject(['remember-checks'], { checks: z.array(text) }),
  onProject(['run-checks'], { checks: z.array(text).optional() }),
  onProject(['cancel-checks', 'lift-limit', 'clean-up-storage', 'refresh-opencode', 'sign-in'], {}),
  onProject(['note-save'], { file: text }),
  onProject(['save-depth'], { typed: text }),
  onProject(['close-terminal'], { id: text }),
]);

const [none, one, two] = [z.tuple([]), z.tuple([text]), z.tuple([text, text.optional()])];

const argsOf: { [Name in CallName]: z.ZodType<Parameters<ProjectApi[Name]>> } = {
  list: none,
  task: one,
  overview: two,
  document: two,
  transcript: z.tuple([text, text, z.int().positive().optional()]),
  goalsWith: one,
  output: z.tuple([text, z.int()]),
  changes: z.tuple([text, scope]),
  patch: z.tuple([text, scope]),
  file: one,
  previewStart: one,
  storage: none,
  usage: none,
  previewApply: z.tuple([text, text]),
  previewCommit: z.tuple([text, z.object({ worktree, name: text.optional() }).optional()]),
  previewPullRequest: one,
  previewUndo: one,
  schedule: one,
  canUseWorktrees: none,
  checkChoices: none,
  openCode: z.tuple([z.enum(['catalog', 'followable', 'depth'])]),
  act: z.tuple([action]),
};

export const preferencesSchema: z.ZodType<Preferences> = z.object({
  settings: z.record(text, z.unknown()).optional(),
  trust: z.enum(['trusted', 'untrusted']).optional(),
});

export const helloSchema: z.ZodType<Hello> = z.object({
  token: text,
  protocol: z.int(),
  build: z.object({ version: text.regex(/^\d[\w.+-]*$/), builtAt: z.int() }),
  kind: z.enum(['window', 'terminal', 'agent']),
  env: z.record(text, text),
  preferences: preferencesSchema,
  formerStorage: text.optional(),
});

const callSchema = z.object({
  name: z.enum(Object.keys(argsOf) as CallName[]),
  args: z.array(z.unknown()),
  preferences: preferencesSchema.optional(),
});

export function parseCall(message: unknown): Call {
  const call = parse(callSchema, message);
  return { ...call, args: parse<unknown[]>(argsOf[call.name], call.args) };
}

export function parse<T>(schema: z.ZodType<T>, message: unknown): T {
  const parsed = schema.safeParse(message);
  if (parsed.success) return parsed.data;
  throw new Refusal('invalid', 'The runner does not understand that message, and did nothing.');
}

/** The action that a call carries, if it does. */
export function actionOf({ name, args }: Call): UserAction | undefined {
  return name === 'act' ? (args[0] as UserAction) : undefined;
}

/** Whether it changes nothing, and so is open to an agent's shell. */
export function onlyReads({ name }: Call): boolean {
  return !['act', 'previewStart', 'previewCommit', 'openCode'].includes(name);
}

/** Whether it begins work, which should then have the caller's environment. */
export function beginsWork(call: Call): boolean {
  const beginnings = [
    'start',
    'resume',
    'revise',
    'update',
    'run-now',
    'run-checks',
    'refresh-opencode',
    'sign-in',
  ];
  return call.name === 'previewStart' || beginnings.includes(actionOf(call)?.kind ?? '');
}
