// The rows of a Markdown table, as the items of a list.
import { maxBy, sumBy } from 'lodash-es';

const delimiterCell = /^:?-+:?$/;
const tick = /^\[([ xX]?)\]$/;

/** Takes every table out of the lines. Each row is worded as an item: its main cell, and then the others by name. */
export function tablesIn(lines: string[]): { items: string[]; around: string[] } {
  const items: string[] = [];
  const around: string[] = [];
  for (let index = 0; index < lines.length; index++) {
    const [line = '', next = ''] = lines.slice(index, index + 2);
    if (!line.includes('|') || !isDelimiterRow(next)) {
      around.push(line);
      continue;
    }
    const rows: string[][] = [];
    for (index += 1; lines[index + 1]?.includes('|'); index++)
      rows.push(cellsOf(lines[index + 1] ?? ''));
    const headings = cellsOf(line);
    const main = mainColumn(headings, rows);
    items.push(...rows.map((cells) => itemOf(cells, headings, main)));
  }
  return { items, around };
}

function isDelimiterRow(line: string): boolean {
  return line.includes('|') && cellsOf(line).every((cell) => delimiterCell.test(cell));
}

function cellsOf(line: string): string[] {
  return line
    .trim()
    .replace(/^\||(?<!\\)\|$/g, '')
    .split(/(?<!\\)\|/)
    .map((cell) =>
      cell
        .replaceAll('\\|', '|')
        .replace(/<br\s*\/?>/gi, '\n')
        .trim(),
    );
}

/** A task's title comes from its first line, so that is the first column of phrases, and not an id or a state. */
function mainColumn(headings: string[], rows: string[][]): number {
  const columns = [...headings.keys()];
  const wordsIn = (column: number): number =>
    sumBy(rows, (cells) => cells[column]?.match(/\p{L}+/gu)?.length ?? 0);
  return (
    columns.find((column) => wordsIn(column) > 2 * rows.length) ??
    maxBy(columns, (column) => sumBy(rows, (cells) => cells[column]?.length ?? 0)) ??
    0
  );
}

function itemOf(cells: string[], headings: string[], main: number): string {
  const box = cells.find((cell) => tick.test(cell));
  const details = cells.flatMap((cell, column) => {
    if (column === main || cell === box || !cell) return [];
    return headings[column] ? `${headings[column]}: ${cell}` : cell;
  });
  const text = [cells[main] ?? '', details.join('\n')].filter(Boolean).join('\n\n');
  return box ? `${box} ${text}` : text;
}
