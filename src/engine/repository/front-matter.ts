// Markdown that begins with YAML between two lines of dashes.

import { isMap, isNode, isScalar, isSeq, parseDocument } from 'yaml';
import * as z from 'zod';
import { messageOf } from '../base/errors';
import { lineAt, withoutMargin } from '../base/prose';
import { isMapping, type Path, type Reading, type Source } from './mistakes';

export interface Markdown extends Source {
  body: string;
  bodyLine: number;
}

export function readMarkdown(file: string, saved: string): Reading<Markdown> {
  const text = saved.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const [opening, margin = ''] = /^(?:\s*\n)?([ \t]*)---[ \t]*(?:\n|$)/.exec(text) ?? [];
  if (opening === undefined)
    return { value: { file, data: {}, lineOf: () => 1, body: text.trim(), bodyLine: 1 } };
  const start = opening.length;
  const mistake = (offset: number, message: string): Reading<never> => ({
    mistakes: [{ file, line: lineAt(text, start + offset), message }],
  });
  const closing = new RegExp(`^(${margin})?---[ \\t]*$`, 'm').exec(text.slice(start));
  if (!closing) return mistake(-1, 'The front matter has no closing line of three dashes.');

  // Every value is read as text, so that 1.10 and "no" stay as they were typed.
  const options = { schema: 'failsafe', prettyErrors: false, logLevel: 'silent' } as const;
  const document = parseDocument(text.slice(start, start + closing.index), options);
  const [error] = document.errors;
  if (error) return mistake(Math.min(error.pos[0], closing.index - 1), yamlAdvice(error));
  const end = start + closing.index + closing[0].length;
  try {
    return {
      value: {
        file,
        data: withoutBlanks(document.toJS() ?? {}),
        lineOf: (path) => lineAt(text, start + offsetOf(document.contents, path)),
        body: withoutMargin(text.slice(end)).trim(),
        bodyLine: lineAt(text, end),
      },
    };
  } catch (cause) {
    return mistake(0, `${messageOf(cause)}. If a value begins with *, put it in quotes.`);
  }
}

function yamlAdvice({ code, message }: { code: string; message: string }): string {
  if (code === 'DUPLICATE_KEY') return 'This key appears twice.';
  if (code === 'TAB_AS_INDENT') return 'Indent with spaces, not tabs.';
  if (code === 'UNEXPECTED_TOKEN')
    return 'This is not valid YAML. If a value begins with { or [, put it in quotes. Also check the indentation.';
  if (code === 'BLOCK_AS_IMPLICIT_KEY')
    return 'If a value contains ": ", put it in quotes. Give keys that belong together the same indentation.';
  return `${message}. If this is meant as text, put it in quotes.`;
}

function offsetOf(node: unknown, [part, ...rest]: Path, fallback = 0): number {
  const pair = isMap(node) && node.items.find(({ key }) => isScalar(key) && key.value === part);
  const [at, child] = pair
    ? [pair.key, pair.value]
    : (Array(2).fill(isSeq(node) && node.items[Number(part)]) as unknown[]);
  return part !== undefined && isNode(at) ? offsetOf(child, rest, at.range?.[0]) : fallback;
}

/** A key with nothing after it has no value. */
function withoutBlanks(data: unknown): unknown {
  if (!isMapping(data)) return data === null || data === '' ? undefined : data;
  return Object.fromEntries(
    Object.entries(data).map(([key, value]) => [key, withoutBlanks(value)]),
  );
}

export const text = z
  .string('The value must be text. If it begins with { or [, or contains ": ", put it in quotes.')
  .trim();

export const flag = z.stringbool('The value must be true or false.').default(false);

/** A single item needs no brackets. */
export function listOf<T>(list: z.ZodType<T>): z.ZodType<T> {
  return z.preprocess((data) => (typeof data === 'string' ? [data] : data), list);
}
