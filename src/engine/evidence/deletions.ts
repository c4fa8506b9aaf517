// Tells a task that deletes a user's uncommitted lines from one that rewrites or moves them.

import { diffArrays } from 'diff';
import { intersection, partition, uniq } from 'lodash-es';
import { splitLines } from '../base/line-edits';
import { stillHolds } from './changes';

export interface Texts {
  /** The file in the user's commit. It is empty if the commit has none. */
  committed: string;
  /** The file with the user's work, and then as the task has left it. */
  before: string;
  now: string;
  /** The lines that the task itself had put in `before`. */
  tasksOwn?: string[];
  /** The lines that the task has added to other files. */
  elsewhere?: string[];
}

export interface Deletion {
  lines: string[];
  /** The file as it is now, with those lines back in their places. */
  restored: string;
}

interface Line {
  text: string;
  key: string;
  isUsers: boolean;
}

/** A stretch of the file. `kept` comes after what was removed and added. */
interface Hunk {
  removed: Line[];
  added: string[];
  kept: string[];
}

const keywords = new Set(
  'export default async function def fn func class const let var pub static return if else for in of new self this'.split(
    ' ',
  ),
);
const declaration =
  /^\s*(?:(?:export|default|async|pub|public|private|static)\s+)*(?:function\*?|def|fn|func|class|struct|interface|enum|type)\s+([\w$]+)|^(?:export\s+)?(?:const|let|var)\s+([\w$]+)/;
/** Past this, comparing each line with each takes too long, and only a line's own hunk is searched. */
const mostCompared = 2000;

export function deletionIn(texts: Texts): Deletion | undefined {
  const { committed, before, now, elsewhere = [] } = texts;
  const lines = usersLinesIn(texts);
  if (!lines.some(({ isUsers, key }) => isUsers && hasWords(key))) {
    // The user's work consists of deletions or spacing, which only a step back to the commit undoes.
    const isUndone = before !== committed && !stillHolds(now, committed, before);
    return isUndone && !texts.tasksOwn?.length ? { lines: [], restored: before } : undefined;
  }
  const hunks = hunksBetween(lines, splitLines(now));
  const known = new Set([...splitLines(committed).map(keyOf), ...lines.map(({ key }) => key)]);
  const added = new Set([...hunks.flatMap((hunk) => hunk.added), ...elsewhere].map(keyOf));
  const isFresh = (key: string): boolean => hasWords(key) && !known.has(key);
  const fresh = [...added].filter(isFresh);
  const isGone = ({ isUsers, key }: Line): boolean => isUsers && hasWords(key) && !added.has(key);

  const deleted: string[] = [];
  const restored = hunks.flatMap(({ removed, added: own, kept }) => {
    const here = own.map(keyOf).filter(isFresh);
    const near = fresh.length > mostCompared ? here.slice(0, mostCompared) : fresh;
    const blocks = deletedBlocks(removed, {
      isGone,
      here,
      near,
      isWholeFile: removed.length === lines.length,
    });
    deleted.push(
      ...blocks
        .flat()
        .filter(isGone)
        .map(({ key }) => key),
    );
    if (blocks.length === 0) return [...own, ...kept];
    const back = here.length === 0 ? removed : blocks.flat().filter(({ isUsers }) => isUsers);
    const tasks = own.filter((line) => here.length > 0 && !isReverted(line, committed, lines));
    const usersTexts = back.map(({ text }) => text);
    return [...(here.length > 0 ? closed(usersTexts, kept) : usersTexts), ...tasks, ...kept];
  });
  return deleted.length > 0 ? { lines: deleted, restored: joined(restored) } : undefined;
}

/** The lines that `after` has and `before` lacks. */
export function addedLines(before: string, after: string): string[] {
  const known = new Set(splitLines(before).map(keyOf));
  return splitLines(after).filter((line) => !known.has(keyOf(line)));
}

function usersLinesIn({ committed, before, tasksOwn = [] }: Texts): Line[] {
  const tasks = new Set(tasksOwn.map(keyOf));
  const asLine = (text: string, isUsers: boolean): Line => ({ text, key: keyOf(text), isUsers });
  const original = splitLines(committed).map((text) => asLine(text, false));
  return hunksBetween(original, splitLines(before)).flatMap(({ added, kept }) => [
    ...added.map((text) => asLine(text, !tasks.has(keyOf(text)))),
    ...kept.map((text) => asLine(text, false)),
  ]);
}

function hunksBetween(from: Line[], to: string[]): Hunk[] {
  const parts = diffArrays(
    from.map(({ key }) => key),
    to.map(keyOf),
    { maxEditLength: mostCompared },
  );
  if (!parts) return [{ removed: from, added: to, kept: [] }];
  const hunks: Hunk[] = [];
  let [old, next] = [0, 0];
  for (const { added, removed, count } of parts) {
    const last = hunks.at(-1);
    const hunk: Hunk = last?.kept.length === 0 ? last : { removed: [], added: [], kept: [] };
    if (hunk !== last) hunks.push(hunk);
    if (removed) hunk.removed = from.slice(old, old + count);
    else hunk[added ? 'added' : 'kept'] = to.slice(next, next + count);
    if (!added) old += count;
    if (!removed) next += count;
  }
  return hunks;
}

interface Surroundings {
  isGone: (line: Line) => boolean;
  /** The new lines in the place of those removed, and all that could be their rewriting. */
  here: string[];
  near: string[];
  isWholeFile: boolean;
}

function deletedBlocks(
  removed: Line[],
  { isGone, here, near, isWholeFile }: Surroundings,
): Line[][] {
  const [gone, others] = partition(removed, isGone);
  if (gone.length === 0) return [];
  // A new line that is no rewriting of a neighbour can stand for one line in other words, or for a block that shares its terms.
  const replaced = others.slice(0, mostCompared).filter(({ key }) => hasWords(key));
  let spare = here.filter((line) => !replaced.some(({ key }) => areAlike(key, line))).length;
  const telling = here.flatMap(wordsOf).filter((word) => word.length > 3);
  return blocksOf(removed).filter((block) => {
    const keys = block.filter(isGone).map(({ key }) => key);
    const reworded = keys.filter((key) => near.some((line) => areAlike(key, line)));
    if (reworded.length * 2 > keys.length || keys.length === 0) return false;
    const name = block.filter(isGone).flatMap(({ text }) => declaredIn(text) ?? [])[0];
    if (name) return !near.some((line) => declaredIn(line) && wordsOf(line).includes(name));
    const related = keys.filter((key) => intersection(wordsOf(key), telling).length > 0);
    const isReplaced =
      spare > 0 && (related.length * 2 > keys.length || keys.length <= (isWholeFile ? 1 : spare));
    if (isReplaced) spare -= Math.min(spare, keys.length);
    return !isReplaced;
  });
}

/** A block begins with a declaration, or at the margin after an empty line. */
function blocksOf(lines: Line[]): Line[][] {
  const blocks: Line[][] = [];
  for (const [index, line] of lines.entries()) {
    const begins = declaredIn(line.text) ?? (lines[index - 1]?.key === '' && /^\S/.test(line.text));
    if (begins || index === 0) blocks.push([]);
    blocks.at(-1)?.push(line);
  }
  return blocks;
}

/** The closing brackets of a block that was removed may seem to have stayed, as those of the task's new block. */
function closed(block: string[], [next, ...rest]: string[]): string[] {
  const [opened, shut] = [/[{[(]/g, /[}\])]/g].map(
    (each) => block.join('').match(each)?.length ?? 0,
  );
  return next !== undefined && !hasWords(next) && opened !== shut
    ? closed([...block, next], rest)
    : block;
}

function isReverted(line: string, committed: string, users: Line[]): boolean {
  const key = keyOf(line);
  return hasWords(key) && committed.includes(key) && !users.some((each) => each.key === key);
}

function areAlike(one: string, other: string): boolean {
  const [these, those] = [wordsOf(one), wordsOf(other)];
  return intersection(these, those).length * 4 >= these.length + those.length && these.length > 0;
}

function wordsOf(line: string): string[] {
  return uniq(line.match(/[\w$\x80-\xff]+/g)).filter((word) => !keywords.has(word));
}

function declaredIn(line: string): string | undefined {
  const [, name, variable] = declaration.exec(line) ?? [];
  return name ?? variable;
}

function hasWords(key: string): boolean {
  return /[\w\x80-\xff]/.test(key);
}

function keyOf(line: string): string {
  return line.trim();
}

/** The last line of a file may lack its line break, and be last no longer. */
function joined(lines: string[]): string {
  return lines
    .map((line, index) => (line.endsWith('\n') || index === lines.length - 1 ? line : `${line}\n`))
    .join('');
}
