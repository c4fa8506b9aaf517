import { countBy, intersection } from 'lodash-es';
import { editsBetween, type LineEdit, splitLines } from '../../base/line-edits';

/**
 * Whether the text `now` keeps at least half of each edit that made `after` from `before`. This counts
 * words, so that to mend or extend a line is not taken for undoing the edit that wrote it.
 */
export function editsSurvive(before: string, after: string, now: string): boolean {
  const lines = splitLines(after);
  const [undoings, later] = [before, now].map((text) => editsBetween(lines, splitLines(text)));
  if (!undoings || !later) return false;
  const replacedBy = ({ from, to }: LineEdit): string[] => lines.slice(from, to);
  return undoings.every((undoing) => {
    const near = later.filter(({ from, to }) => from <= undoing.to && to >= undoing.from);
    const [gone, come] = [near.flatMap(replacedBy), near.flatMap((edit) => edit.lines)];
    const added = wordsGained(undoing.lines, replacedBy(undoing));
    const removed = wordsGained(replacedBy(undoing), undoing.lines);
    if (added.length > 0) return isAtMostHalf(wordsGained(come, gone), added);
    if (removed.length > 0) return isAtMostHalf(wordsGained(gone, come), removed);
    // The edit only changed spaces or the order of words.
    return near.length === 0 || !undoing.lines.every((line) => come.includes(line));
  });
}

function isAtMostHalf(taken: string[], words: string[]): boolean {
  return intersection(taken, words).length * 2 <= words.length;
}

/** The words that occur more often in `after`. A sign such as `!` or `<` counts as a word. */
function wordsGained(before: string[], after: string[]): string[] {
  const countWords = (lines: string[]): [string, number][] =>
    Object.entries(countBy(lines.join('').match(/\w+|\S/g)));
  const had = new Map(countWords(before));
  return countWords(after).flatMap(([word, n]) => (n > (had.get(word) ?? 0) ? word : []));
}
