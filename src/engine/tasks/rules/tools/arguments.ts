import { isEmpty, isNil } from 'lodash-es';
import type * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { Refusal } from '../../../base/errors';
import { bullets } from '../../../base/prose';
import { jsonSchemaOf } from '../../../base/schemas';

type Shape = z.core.JSONSchema.JSONSchema;

const shapes = new WeakMap<z.ZodType, Shape>();
const mostProblems = 12;

/** Parses what a model sent, forgiving the slips whose meaning is plain. */
export function parseArguments<T>(schema: z.ZodType<T>, input: unknown, name = 'The arguments'): T {
  const shape = shapes.get(schema) ?? jsonSchemaOf(schema);
  shapes.set(schema, shape);
  const parsed = schema.safeParse(repair(input ?? {}, shape), { reportInput: true });
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues
    .slice(0, mostProblems)
    .map((issue) => [toDotPath(issue.path), explain(issue, shape)].filter(Boolean).join(': '));
  throw new Refusal(
    'invalid',
    `${name} did not fit, and nothing was done. Fix this and call again:\n${bullets(problems)}`,
  );
}

function explain(issue: z.core.$ZodIssue, shape: Shape): string {
  if (issue.code === 'invalid_type' && issue.input === undefined) return 'It is missing.';
  if (issue.code !== 'unrecognized_keys') return issue.message;
  const { properties = {} } = issue.path.reduce<Shape>(
    (outer, key) =>
      ((typeof key === 'number' ? outer.items : outer.properties?.[String(key)]) ?? {}) as Shape,
    shape,
  );
  return `${issue.message}. The keys are: ${Object.keys(properties).join(', ')}.`;
}

function repair(value: unknown, shape: Shape): unknown {
  if (typeof value === 'string' && shape.type !== 'string') value = unquote(value);
  if (shape.type === 'array') {
    if (typeof value === 'string' && /^(none)?$/i.test(value.trim())) return [];
    const items: unknown[] = Array.isArray(value) ? value : [value];
    const filled = items.filter((item) => !isBlank(item));
    return filled.map((item) => repair(item, shape.items as Shape));
  }
  if (shape.properties) return repairObject(value, shape);
  if (shape.enum && typeof value === 'string') {
    return (
      shape.enum.find((option) => normalizeWord(String(option)) === normalizeWord(value)) ?? value
    );
  }
  return shape.type === 'string' && typeof value === 'number' ? String(value) : value;
}

function repairObject(value: unknown, { properties = {}, required = [] }: Shape): unknown {
  const [onlyField, ...otherFields] = required;
  if (typeof value === 'string' && onlyField && otherFields.length === 0) {
    return { [onlyField]: value };
  }
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(
    Object.entries(value as Record<string, unknown>).flatMap(([given, field]) => {
      const name = Object.keys(properties).find(
        (known) => normalizeWord(known) === normalizeWord(given),
      );
      if (!name) return [[given, field]];
      const shape = properties[name] as Shape;
      const leftOut = isNil(field) || (!required.includes(name) && isFiller(field, shape));
      return leftOut ? [] : [[name, repair(field, shape)]];
    }),
  );
}

/**
 * Some models fill every optional field, with whatever stands for nothing. An empty list, a false
 * and a zero are answers where that is the field's type, and anywhere in an artifact.
 */
function isFiller(value: unknown, { type, properties }: Shape): boolean {
  if (type === 'string' || properties) return value === 'false' || isBlank(value);
  return type === 'object' ? isEmpty(value) : value === '';
}

function isBlank(value: unknown): boolean {
  if (typeof value === 'object' && value !== null) return Object.values(value).every(isBlank);
  return typeof value === 'string' ? value.trim() === '' : !value;
}

/** Models often send a list, an object, a number or a boolean as its JSON text. */
function unquote(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function normalizeWord(word: string): string {
  return word.toLowerCase().replace(/[-_ ]/g, '');
}
