// Checks what a file says against a schema, and puts each mistake on its line.

import * as z from 'zod';
import { shorten } from '../base/prose';
import { suggestion } from '../base/spelling';

export interface Mistake {
  /** From the project's folder. */
  file: string;
  /** From 1. */
  line: number;
  message: string;
}

export type Reading<T> =
  { value: T; mistakes?: undefined } | { value?: undefined; mistakes: Mistake[] };

export type Path = (string | number)[];

/** A file whose syntax has been read. */
export interface Source {
  file: string;
  data: unknown;
  /** Of a key or an item, or else of the nearest that holds it. */
  lineOf(path: Path): number;
}

export function validate<T>(source: Source, schema: z.ZodType<T>): Reading<T> {
  const parsed = schema.safeParse(source.data);
  if (parsed.success) return { value: parsed.data };
  const mistakes = parsed.error.issues.map(({ path, message }) => {
    const key = path.findLast((part) => typeof part === 'string');
    const namesIt = key === undefined || message.includes(`"${shorten(key, 40)}"`);
    return mistakeAt(source, path as Path, namesIt ? message : `${key}: ${message}`);
  });
  return { mistakes };
}

export function mistakeAt(source: Source, path: Path, message: string): Mistake {
  return {
    file: source.file,
    line: source.lineOf(path),
    message: message.replace(/([^.?])$/, '$1.'),
  };
}

export function mistakeText({ file, line, message }: Mistake): string {
  return `${file}, line ${line}: ${message}`;
}

/** An object with only these keys. A misspelt one would drop its setting in silence. `inner` has those of its parts. */
export function keys<Shape extends z.ZodRawShape>(
  shape: Shape,
  inner: Record<string, string[]> = {},
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const known = Object.keys(shape);
  const adviceFor = (key: string): string => {
    const [home] = Object.entries(inner).find(([, names]) => names.includes(key)) ?? [];
    if (home) return `This key belongs under "${home}".`;
    const isProse = key.split(' ').length > 2;
    return isProse ? 'If a value contains a comma, put it in quotes.' : suggestion(key, known);
  };
  return z.preprocess(
    (data, context) => {
      for (const key of isMapping(data) ? Object.keys(data) : []) {
        const message = `"${shorten(key, 40)}" is not known here. ${adviceFor(key)}`;
        if (!known.includes(key)) context.addIssue({ code: 'custom', path: [key], message });
      }
      return data;
    },
    z.object(shape, `The value must be a map of keys, such as ${known.at(-1)}.`),
  );
}

export function isMapping(data: unknown): data is Record<string, unknown> {
  return typeof data === 'object' && data !== null && !Array.isArray(data);
}

/** One of some words, in any letter case. */
export function word<const Word extends string>(...words: Word[]): z.ZodType<Word> {
  return z
    .string(`The value must be one of ${words.join(', ')}.`)
    .trim()
    .toLowerCase()
    .pipe(
      z.enum(words, {
        error: ({ input }) =>
          `"${shorten(String(input), 40)}" is not known. ${suggestion(String(input), words)}`,
      }),
    );
}
