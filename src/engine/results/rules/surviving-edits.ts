import { countBy } from 'lodash-es';
import { editsBetween, splitLines } from '../../base/line-edits';

/**
 * Whether the text `now` keeps at least half of each edit that made `after` from `before`. This counts
 * words, so that to mend or extend a line is not taken for undoing the edit that wrote it.
 */
export function editsSurvive(before: string, after: string, now: string): boolean {
  const original = splitLines(before);
  const edits = editsBetween(original, splitLines(after));
  const [then, present] = [countWords(after), countWords(now)];
  const growthOf = (word: string): number => (present.get(word) ?? 0) - (then.get(word) ?? 0);
  const survives = (was: string, became: string): boolean => {
    const [added, removed] = [wordsGained(was, became), wordsGained(became, was)];
    return added.length > 0
      ? holdsForHalf(added, (word) => growthOf(word) >= 0)
      : holdsForHalf(removed, (word) => growthOf(word) <= 0);
  };
  return edits
    ? edits.every(({ from, to, lines }) =>
        survives(original.slice(from, to).join(''), lines.join('')),
      )
    : survives(before, after);
}

function holdsForHalf(words: string[], holds: (word: string) => boolean): boolean {
  return words.filter(holds).length * 2 >= words.length;
}

function wordsGained(before: string, after: string): string[] {
  const had = countWords(before);
  return [...countWords(after)].flatMap(([word, n]) => (n > (had.get(word) ?? 0) ? word : []));
}

/** A sign such as `!` or `<` counts as a word. */
function countWords(text: string): Map<string, number> {
  return new Map(Object.entries(countBy(text.match(/\w+|\S/g))));
}
