// The rows of a Markdown table, as the items of a list.
import { maxBy, partition, sumBy } from 'lodash-es';
import { fenceMark, saysClosed } from './list-sections';

const delimiterCell = /^:?-+:?$/;
/** A spreadsheet quotes a cell that has line breaks. */
const quotedCell = /(?<=^|\t)"((?:[^"\t]|"")*)"(?=\t|$)/gm;
const tick = /^\[([ xX]?)\]$/;
/** The headings of a column that says what to do, the likeliest first. */
const taskHeadings = [/^(title|summary)$/i, /^(bug|task|issue|problem|to-? ?do|description)s?$/i];
const stateHeading = /^(status|state|done|fixed)\??$/i;
const doneMark = /^(yes|x|✅|✔\uFE0F?|✓)$/iu;

export interface Tables {
  /** Each row, worded as an item: its main cell, and then the others by name. */
  items: string[];
  around: string[];
  /** A column says what to do, so the rows are hardly just data. */
  holdsTasks: boolean;
}

/** Rewrites cells that were copied from a spreadsheet, with their headings, as a Markdown table. */
export function withTabsAsTable(text: string): string {
  const [headings = [], ...rows] = text
    .replace(quotedCell, (cell, inner: string) =>
      inner.includes('\n') ? inner.replaceAll('""', '"').replaceAll('\n', '<br>') : cell,
    )
    .split('\n')
    .flatMap((line) => (line.trim() ? [line.split('\t')] : []));
  // Above single words, "Bug" is no heading. It says what kind of work the first row is.
  const isHeaded = headings.some(
    (cell, column) =>
      /^status$/i.test(cell.trim()) ||
      (taskHeadings.some((each) => each.test(cell.trim())) && wordsIn(rows, column) > rows.length),
  );
  if (headings.length < 2 || !isHeaded) return text;
  return [headings, headings.map(() => '-'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
}

/** Takes the tables that are not in a code block out of the lines. Beside a table of tasks, one of data stays. */
export function tablesIn(lines: string[]): Tables {
  const blocks = blocksOf(lines);
  const holdsTasks = blocks.some((block) => block.holdsTasks);
  const [taken, left] = partition(
    blocks,
    (block) => block.items && block.holdsTasks === holdsTasks,
  );
  return {
    items: taken.flatMap(({ items = [] }) => items),
    around: left.flatMap((block) => block.lines),
    holdsTasks,
  };
}

/** A table, or one line that is not in a table. */
interface Block {
  lines: string[];
  items?: string[];
  holdsTasks?: boolean;
}

function blocksOf(lines: string[]): Block[] {
  const blocks: Block[] = [];
  let inFence = false;
  for (let index = 0; index < lines.length; index++) {
    const [line = '', next = ''] = lines.slice(index, index + 2);
    if (fenceMark.test(line)) inFence = !inFence;
    if (inFence || !line.includes('|') || !isDelimiterRow(next)) {
      blocks.push({ lines: [line] });
      continue;
    }
    const rowStart = /^\s*\|/.test(line) ? /^\s*\|/ : /\|/;
    const start = index++;
    while (rowStart.test(lines[index + 1] ?? '')) index++;
    blocks.push(tableOf(lines.slice(start, index + 1)));
  }
  return blocks;
}

function tableOf(lines: string[]): Block {
  const [headings = [], , ...rows] = lines.map(cellsOf);
  const ofTasks = taskColumn(headings, rows);
  const lengthOf = (column: number): number => sumBy(rows, (cells) => cells[column]?.length ?? 0);
  const main = ofTasks ?? maxBy([...headings.keys()], lengthOf) ?? 0;
  const items = rows.map((cells) => itemOf(cells, headings, main));
  return { lines, items, holdsTasks: ofTasks !== undefined };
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

/** A task's title comes from this column: one that is headed so and holds words, or else the first of phrases. */
function taskColumn(headings: string[], rows: string[][]): number | undefined {
  const columns = [...headings.keys()];
  const headed = taskHeadings.flatMap((pattern) =>
    columns.filter((column) => pattern.test(headings[column] ?? '') && wordsIn(rows, column) > 0),
  );
  return headed[0] ?? columns.find((column) => wordsIn(rows, column) > 2 * rows.length);
}

/** An id such as B-12 has no word. */
function wordsIn(rows: string[][], column: number): number {
  return sumBy(rows, (cells) => cells[column]?.match(/\p{L}+(?![\p{L}-]*\d)/gu)?.length ?? 0);
}

function itemOf(cells: string[], headings: string[], main: number): string {
  // Under a heading such as "Reproduced", a tick does not say that the row is done.
  const boxColumn = headings.findIndex(
    (name, column) =>
      tick.test(cells[column] ?? '') && (stateHeading.test(name) || !/\p{L}/u.test(name)),
  );
  const box = cells[boxColumn];
  const details = cells.flatMap((cell, column) => {
    if (column === main || column === boxColumn || !cell) return [];
    return headings[column] ? `${headings[column]}: ${cell}` : cell;
  });
  const text = [cells[main] ?? '', details.join('\n')].filter(Boolean).join('\n\n');
  const isDone = cells.some(
    (cell, column) =>
      stateHeading.test(headings[column] ?? '') && (doneMark.test(cell) || saysClosed(cell)),
  );
  return isDone || box ? `${isDone ? '[x]' : box} ${text}` : text;
}
