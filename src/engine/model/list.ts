// A goal that is a list of goals.
import { sumBy } from 'lodash-es';
import stripAnsi from 'strip-ansi';
import { withoutMargin } from '../base/prose';
import { fenceMark, tablesIn, withTabsAsTable } from './list-table';

export interface GoalList {
  goals: string[];
  /** What stands around the items, which each task gets as notes. */
  context: string;
  /** How many items were ticked off, and so left out. */
  done: number;
  /** It is marked as a list and has little else, so it is hardly one goal with several parts. */
  isPlainlyList: boolean;
  /** The tasks could be a table's rows, or the items or lines around it. */
  isAmbiguous?: true;
}

const itemStart =
  /^(\s*)(?:(?:[-*+–]|\(?\d{1,3}[.)])(?:\s+|$)|[•‣◦·]\s*|\d{1,3}、|(?=\[[ xX]?\]\s))/;
const box = /^\[([ xX]?)\](?:\s+|$)/;
const openInnerBox = /\n\s*(?:[-*+]|\d{1,3}[.)])?\s*\[ ?\]\s/;
const heading = /^#{1,6}\s/;
const rule = /^\s*([-*_])(\s*\1){2,}\s*$/;

interface Item {
  lines: string[];
  /** Where its text begins, and so how far what belongs to it is indented. */
  margin: number;
}

export function splitList(typed: string): GoalList {
  const text = withTabsAsTable(unquoted(withoutMargin(stripAnsi(typed).replace(/^\uFEFF/, ''))));
  const marked = itemsIn(text.split('\n'));
  const tables = tablesIn(marked.around);
  const isMarked = marked.items.length > 0;
  const isTable = !isMarked && tables.around.length < marked.around.length;
  if (!isTable && !isMarked)
    return { goals: unmarkedItems(text), context: '', done: 0, isPlainlyList: false };
  // A table that may be mere data is the list only if the text around it could not be one.
  const prose = tables.around.filter((line) => !isLayout(line));
  if (tables.holdsTasks ? isMarked : isTable && prose.length > 1)
    return { goals: [], context: '', done: 0, isPlainlyList: false, isAmbiguous: true };
  const { around } = isTable ? tables : marked;
  const written = isTable ? tables.items : marked.items.map(({ lines }) => lines.join('\n').trim());

  return {
    goals: written.flatMap((item) => (isDone(item) ? [] : item.replace(box, '').trim() || [])),
    context: around
      .join('\n')
      .replace(/\n{3,}/g, '\n\n')
      .trim(),
    done: sumBy(written, (item) => Number(isDone(item))),
    isPlainlyList: around.every(isLayout),
  };
}

/** Without any mark of a list, each paragraph is an item, or each line if there is only one. */
function unmarkedItems(text: string): string[] {
  const parts = text.trim().split(/\n\s*\n/.test(text.trim()) ? /\n\s*\n/ : '\n');
  return parts.map((part) => part.trim()).filter(Boolean);
}

function isLayout(line: string): boolean {
  return !line.trim() || heading.test(line) || rule.test(line);
}

/** A mail quotes with ">". That is taken off where all the text, or all the list, is quoted. */
function unquoted(text: string): string {
  const lines = text.split('\n');
  const bare = lines.map((line) => line.replace(/^(?:\s*>)+ ?/, ''));
  const hasList = (some: string[]): boolean =>
    some.some((line) => itemStart.test(line) || line.trimStart().startsWith('|'));
  const isAllQuoted = lines.every((line, index) => line !== bare[index] || !line.trim());
  return isAllQuoted || (hasList(bare) && !hasList(lines)) ? bare.join('\n') : text;
}

/** Ticked or struck through, with nothing left open under it. */
function isDone(item: string): boolean {
  const isTicked = /x/i.test(box.exec(item)?.[1] ?? '');
  const isStruck = /^~~[^~\n]+~~ *(\n|$)/.test(item.replace(box, ''));
  return (isTicked || isStruck) && !openInnerBox.test(item);
}

function itemsIn(lines: string[]): { items: Item[]; around: string[] } {
  const items: Item[] = [];
  const around: string[] = [];
  let current: Item | undefined;
  let outermost = Infinity;
  let inFence = false;
  const lastItem = lines.findLastIndex((line) => itemStart.test(line));
  for (const [index, line] of lines.entries()) {
    const indent = /^\s*/.exec(line.replaceAll('\t', '    '))?.[0].length ?? 0;
    const [mark] = (!inFence && !rule.test(line) && itemStart.exec(line)) || [];
    // One stray space does not make an item part of the one above.
    if (mark !== undefined && indent <= outermost + 1) {
      outermost = Math.min(outermost, indent);
      current = { lines: [line.slice(mark.length)], margin: mark.length };
      items.push(current);
      continue;
    }
    // A new sentence below a list of single lines is about all of them.
    const closesList = index === lastItem + 1 && /^\p{Lu}/u.test(line) && items.every(isOneLine);
    const standsApart =
      heading.test(line) || rule.test(line) || !lines[index - 1]?.trim() || closesList;
    const isFence = fenceMark.test(line);
    if (!inFence && !isFence && line.trim() && indent <= outermost && standsApart)
      current = undefined;
    if (isFence) inFence = !inFence;
    if (current) current.lines.push(line.replace(new RegExp(`^\\s{0,${current.margin}}`), ''));
    else around.push(line);
  }
  return { items, around };
}

function isOneLine({ lines }: Item): boolean {
  return !lines.join('\n').trim().includes('\n');
}
