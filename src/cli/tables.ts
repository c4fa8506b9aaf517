import stripAnsi from 'strip-ansi';
import { fits, shorten } from '../engine/api/text';
import type { Terminal } from './terminal';

/** Aligned under a heading for a person, and separated by tabs for a program. */
export function table(
  { isForPerson, resultColors }: Terminal,
  heading: string[] | undefined,
  rows: string[][],
): string {
  if (!isForPerson) return rows.map((row) => row.join('\t')).join('\n');
  return aligned(heading ? [heading.map((each) => resultColors.dim(each)), ...rows] : rows);
}

/** With fewer columns than this, each title gets a line of its own. */
const minTitleColumns = 24;

/** A table whose last column is a title that may be cut to fit the terminal. */
export function titledTable(terminal: Terminal, heading: string[], rows: string[][]): string {
  const { columns } = terminal.stdout;
  if (!terminal.isForPerson || !columns) return table(terminal, heading, rows);
  const leads = aligned([heading, ...rows].map((row) => [...row.slice(0, -1), '|']));
  const room = columns - stripAnsi(leads).indexOf('|');
  const fitted = (title: string, most: number): string =>
    fits(stripAnsi(title), most) ? title : shorten(stripAnsi(title), most);
  if (room >= minTitleColumns)
    return table(
      terminal,
      heading,
      rows.map((row) => row.with(-1, fitted(row.at(-1) ?? '', room))),
    );
  const [first, ...lines] = table(
    terminal,
    heading.slice(0, -1),
    rows.map((row) => row.slice(0, -1)),
  ).split('\n');
  const below = (index: number): string => `  ${fitted(rows[index]?.at(-1) ?? '', columns - 2)}`;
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
