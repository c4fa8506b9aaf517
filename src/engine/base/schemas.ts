import * as z from 'zod';
import { Refusal } from './errors';
import { limits } from './limits';

export function longText(name: string): z.ZodString {
  const limit = limits.textLength.toLocaleString('en');
  return z
    .string(`${name} must be text.`)
    .max(limits.textLength, `${name} can have at most ${limit} characters.`);
}

export function filledText(name: string): z.ZodString {
  return longText(name).regex(/\S/, `${name} must not be empty.`);
}

export const shortText = z.string().trim().min(1).max(2000);
export const commandText = z.string().trim().min(1).max(10_000);

export function parseFields<T>(schema: z.ZodType<T>, input: unknown): T {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const fields: Record<string, string> = {};
  for (const { path, message } of parsed.error.issues) {
    // Zod's own messages do not say which value they are about.
    const named = message.endsWith('.') ? message : `${path.join('.') || 'The draft'}: ${message}.`;
    fields[String(path[0] ?? 'goal')] ??= named;
  }
  throw new Refusal('invalid', Object.values(fields).join(' '), { fields });
}

export function jsonSchemaOf(schema: z.ZodType): z.core.JSONSchema.JSONSchema {
  const json = z.toJSONSchema(schema, {
    io: 'input',
    override({ jsonSchema }) {
      // OpenCode 2 drops forbidden keys in silence, and some providers reject these keywords.
      // The engine checks them all, and can say what is wrong.
      delete jsonSchema.additionalProperties;
      delete jsonSchema.propertyNames;
      delete jsonSchema.pattern;
      delete jsonSchema.maxLength;
      delete jsonSchema.maxItems;
      // These say nothing that a model needs, and are sent with every request.
      delete jsonSchema.minLength;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  delete json.$schema;
  return json;
}
