import { diffArrays } from 'diff';
import { intersection, union, zip } from 'lodash-es';
import { paragraphs, shorten } from '../base/prose';
import { steadyLinesOf } from '../evidence/known-failures';
import type { Command } from '../model/evidence';
import { code, table } from './markdown';

const mostRows = 30;
const longestLine = 100;

type Row = { before?: string; now?: string; differs: boolean };

/** Two runs of a check in two columns. Where they are long, the lines that differ come first in the choice. */
export function sideBySide(before: Command, now: Command): string {
  const rows = rowsOf(steadyLinesOf(before), steadyLinesOf(now));
  const differing = rows.filter(({ differs }) => differs);
  const shown = intersection(rows, union(differing, rows.toReversed()).slice(0, mostRows));
  const cell = (line: string | undefined, differs: boolean): string => {
    const text = line?.trim() ? code(shorten(line, longestLine)) : '';
    return differs && text ? `**${text}**` : text;
  };
  if (rows.length === 0) return 'The check printed nothing, before the task or now.';
  return paragraphs(
    differing.length === 0
      ? 'Apart from timings, the check prints the same as before the task.'
      : 'The lines that differ are bold.',
    table(
      ['On the starting files', 'Now'],
      shown.map((row) => [cell(row.before, row.differs), cell(row.now, row.differs)]),
    ),
    rows.length > shown.length && `${rows.length - shown.length} more lines are in its output.`,
  );
}

function rowsOf(before: string[], now: string[]): Row[] {
  const parts = diffArrays(before, now);
  return parts.flatMap(({ added, removed, value }, index): Row[] => {
    if (!added && !removed)
      return value.map((line) => ({ before: line, now: line, differs: false }));
    if (added && parts[index - 1]?.removed) return [];
    const next = parts[index + 1];
    const pairs = added
      ? zip<string, string>([], value)
      : zip(value, next?.added ? next.value : []);
    return pairs.map(([was, is]) => ({ before: was, now: is, differs: true }));
  });
}
