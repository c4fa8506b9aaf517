import { limits } from '../limits';
import { shorten } from '../prose';

// Western marks end a sentence only before a space, which keeps src/a.ts and 3.14 whole.
const sentenceEnd =
  /[。！？]+[」』”）]*|(?<!\b(?:e\.g|i\.e|vs|cf|p\. ?ej|Sra?|Dra?|Mrs?))[.!?]+["'”»)]*(?=\s|$)/iu;
const listOrHeadingMark = /^(?:#{1,6}|[-*>]|\d+[.)])\s+/;

/** The first sentence of a goal, short enough for a row. */
export function titleFrom(goal: string): string {
  const line = (/\S.*/.exec(goal)?.[0] ?? '').replace(listOrHeadingMark, '');
  const end = sentenceEnd.exec(line);
  const sentence = end ? line.slice(0, end.index + end[0].length) : line;
  return shorten(sentence.replace(/(?<=[^.])[.。]$/, ''), limits.titleLength);
}
