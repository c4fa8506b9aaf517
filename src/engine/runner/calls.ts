// What a client sends is outside data, so it is checked here against the table in `api/actions`.

import * as z from 'zod';
import { actionRow, queries } from '../api/actions';
import { type Row, text } from '../api/actions/declare';
import type { Preferences } from '../api/runner';
import { Refusal } from '../base/errors';
import type { Call, CallName, Hello } from './protocol';

export const preferencesSchema: z.ZodType<Preferences> = z.object({
  settings: z.record(text, z.unknown()).optional(),
  configured: z.record(text, z.unknown()).optional(),
  trust: z.enum(['trusted', 'untrusted']).optional(),
});

export const helloSchema: z.ZodType<Hello> = z.object({
  token: text,
  protocol: z.int(),
  build: z.object({ version: text.regex(/^\d[\w.+-]*$/), builtAt: z.int() }),
  kind: z.enum(['window', 'terminal', 'agent']),
  isMcp: z.literal(true).optional(),
  env: z.record(text, text),
  preferences: preferencesSchema,
  formerStorage: text.optional(),
});

const callSchema = z.object({
  name: z.enum(['act', ...Object.keys(queries)] as CallName[]),
  args: z.array(z.unknown()),
  preferences: preferencesSchema.optional(),
});
const actionSchema = z.looseObject({ kind: text });

export function parseCall(message: unknown): Call {
  const call = parse(callSchema, message);
  return { ...call, args: parse(rowOf(call).args, call.args) };
}

/** The row of the table that a call is for. */
export function rowOf({ name, args }: Call): Row {
  return name === 'act' ? actionRow(parse(actionSchema, args[0])) : queries[name];
}

export function parse<T>(schema: z.ZodType<T>, message: unknown): T {
  const parsed = schema.safeParse(message);
  if (parsed.success) return parsed.data;
  throw new Refusal('invalid', 'The runner does not understand that message, and did nothing.');
}
