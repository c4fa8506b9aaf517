// A goal that is a list of goals.
import { countBy, partition, range, sumBy } from 'lodash-es';
import stripAnsi from 'strip-ansi';
import { withoutMargin } from '../base/prose';
import { itemsIn, itemStart, rule } from './list-items';
import { bodyOf, headingMark, type Section, sectionsOf, withoutHidden } from './list-sections';
import { tablesIn, withTabsAsTable } from './list-table';

export interface GoalList {
  goals: string[];
  /** What stands around the items, which each task gets as notes. */
  context: string;
  /** How many items were marked as done, and so left out. */
  done: number;
  /** It is marked as a list and has little else, so it is hardly one goal with several parts. */
  isPlainlyList: boolean;
  /** What could hold the tasks as well as the other text could. There are then no goals. */
  ambiguity?: 'table' | 'headings';
}

const box = /^\[([ xX]?)\](?:\s+|$)/;
const openInnerBox = /\n\s*(?:[-*+]|\d{1,3}[.)])?\s*\[ ?\]\s/;

export function splitList(typed: string): GoalList {
  const bare = withoutHidden(unquoted(withoutMargin(stripAnsi(typed).replace(/^\uFEFF/, ''))));
  const [closed, open] = partition(sectionsOf(withTabsAsTable(bare)), 'isClosed');
  const list = listIn(open);
  const { goals, done } = listIn(closed);
  return { ...list, done: list.done + goals.length + done };
}

function listIn(sections: Section[]): GoalList {
  const parts = sections.map(({ title, lines }) => ({ title, ...itemsIn(lines) }));
  const groups = parts.filter(({ items }) => items.length > 0);
  const outside = parts.flatMap(({ around }) => around);
  const tables = tablesIn(outside);
  if (groups.length > 0) {
    if (tables.holdsTasks) return ambiguous('table');
    // Numbers that start again under each heading may be the steps to see a bug.
    if (groups.filter(({ items }) => items[0]?.isNumberOne).length > 1)
      return ambiguous('headings');
    const written = groups.flatMap(({ title, items }) =>
      items.map(({ lines }) => {
        const text = lines.join('\n').trim();
        const namesGroup = title && groups.length > 1 && text.replace(box, '');
        return namesGroup ? `${text}\n\nListed under: ${title}` : text;
      }),
    );
    return listOf(written, outside);
  }
  if (tables.around.length === outside.length) return unmarkedList(sections);
  // A table that may be mere data is the list only if the text around it could not be one.
  const prose = tables.around.filter((line) => !isLayout(line));
  return tables.holdsTasks || prose.length < 2
    ? listOf(tables.items, tables.around)
    : ambiguous('table');
}

function ambiguous(ambiguity: GoalList['ambiguity']): GoalList {
  return { goals: [], context: '', done: 0, isPlainlyList: false, ambiguity };
}

function listOf(written: string[], around: string[]): GoalList {
  return {
    goals: written.flatMap((item) => (isDone(item) ? [] : item.replace(box, '').trim() || [])),
    context: tidied(around),
    done: sumBy(written, (item) => Number(isDone(item))),
    isPlainlyList: around.every(isLayout),
  };
}

/** The highest headings of which there are several are a task each. A single one only heads the list. */
function unmarkedList(sections: Section[]): GoalList {
  const list = { done: 0, isPlainlyList: false };
  const counts = countBy(sections, 'level');
  const level = range(1, 7).find((each) => (counts[each] ?? 0) > 1);
  if (level === undefined) {
    const headings = sections.filter((each) => each.level > 0).map(({ lines }) => lines[0] ?? '');
    const goals = unmarkedItems(sections.map(bodyOf).join('\n\n'));
    return { ...list, goals, context: tidied(headings) };
  }
  const around: string[] = [];
  const tasks: string[][] = [];
  let current = around;
  for (const section of sections) {
    if (section.level < level) current = around;
    if (section.level === level) {
      current = [section.title ?? '', '', bodyOf(section)];
      tasks.push(current);
    } else current.push('', ...section.lines);
  }
  return { ...list, goals: tasks.map(tidied), context: tidied(around) };
}

function tidied(lines: string[]): string {
  return lines
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}

/** Without any mark of a list, each paragraph is an item, or each line if there is only one. */
function unmarkedItems(text: string): string[] {
  const parts = text.trim().split(/\n\s*\n/.test(text.trim()) ? /\n\s*\n/ : '\n');
  return parts.map((part) => part.trim()).filter(Boolean);
}

function isLayout(line: string): boolean {
  return !line.trim() || headingMark.test(line) || rule.test(line);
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
