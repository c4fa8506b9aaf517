// The two streams: progress and questions on standard error, the result on standard output.

import { createColors } from 'picocolors';
import stripAnsi from 'strip-ansi';
import { fits, shorten } from '../engine/api/text';

export type Colors = ReturnType<typeof createColors>;

const { env, stdin, stdout, stderr } = process;
const unattended = !['', '0', 'false'].includes(env.CI ?? '');
const capable = !unattended && env.TERM !== 'dumb';

/** Whether there is somebody to put a question to. */
export const canAsk = capable && stdin.isTTY && stderr.isTTY;
/** Whether the result is for a person's eyes. Otherwise it is for a program, and is left as it is. */
export const isForEyes = capable && stdout.isTTY === true;
export const canRedraw = isForEyes && stderr.isTTY;

export const resultColors = createColors(isForEyes && !env.NO_COLOR);
export const colors = createColors(canRedraw && !env.NO_COLOR);

/** Control characters, and those that reorder a line. */
const unseen = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Text from a user or a model, without what a terminal would act on. */
export function safe(text: string): string {
  return stripAnsi(text).replace(unseen, '');
}

/** For what the user is asked to allow, of which nothing may be hidden. */
export function spelledOut(text: string): string {
  return text.replace(unseen, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function say(line = ''): void {
  stderr.write(`${line}\n`);
}

export function warn(message: string): void {
  say(`${colors.yellow('!')} ${safe(message)}`);
}

export function print(text: string): void {
  if (text) stdout.write(`${text.trimEnd()}\n`);
}

/** JSON escapes only some of those characters, and `jq -r` would bring them all back. */
export function printJson(value: unknown): void {
  const cleaned = (_: string, each: unknown): unknown =>
    typeof each === 'string' ? safe(each) : each;
  print(JSON.stringify(value, cleaned, isForEyes ? 2 : undefined));
}

/** Aligned under a heading for a person, and separated by tabs for a program. */
export function table(heading: string[] | undefined, rows: string[][]): string {
  if (!isForEyes) return rows.map((row) => row.join('\t')).join('\n');
  return aligned(heading ? [heading.map((each) => resultColors.dim(each)), ...rows] : rows);
}

/** With less room than this, each title gets a line of its own. */
const leastTitle = 24;

/** The same, where the last column is a title that may be cut to fit the terminal. */
export function titledTable(heading: string[], rows: string[][]): string {
  if (!isForEyes || !stdout.columns) return table(heading, rows);
  const leads = aligned([heading, ...rows].map((row) => [...row.slice(0, -1), '|']));
  const room = stdout.columns - stripAnsi(leads).indexOf('|');
  const fitted = (title: string, most: number): string =>
    fits(stripAnsi(title), most) ? title : shorten(stripAnsi(title), most);
  if (room >= leastTitle)
    return table(
      heading,
      rows.map((row) => row.with(-1, fitted(row.at(-1) ?? '', room))),
    );
  const [first, ...lines] = table(
    heading.slice(0, -1),
    rows.map((row) => row.slice(0, -1)),
  ).split('\n');
  const below = (index: number): string =>
    `  ${fitted(rows[index]?.at(-1) ?? '', stdout.columns - 2)}`;
  return [first, ...lines.flatMap((each, index) => [each, below(index)])].join('\n');
}

export function aligned(all: string[][]): string {
  const lengthOf = (cell = ''): number => stripAnsi(cell).length;
  const widths = all[0]?.map((_, column) =>
    all.reduce((most, row) => Math.max(most, lengthOf(row[column])), 0),
  );
  const padded = (cell: string, column: number): string =>
    cell + ' '.repeat((widths?.[column] ?? 0) - lengthOf(cell));
  return all.map((row) => row.map(padded).join('  ').trimEnd()).join('\n');
}
