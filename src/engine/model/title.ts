import { limits } from '../base/limits';
import { oneLine, shorten } from '../base/prose';
import type { Wording } from './task';

// Western marks end a sentence only before a space, which keeps src/a.ts and 3.14 whole.
const sentenceEnd =
  /[。！？]+[」』”）]*|(?<!\b(?:e\.g|i\.e|vs|cf|p(?=\. ?ej\.)|p\. ?ej|Sra?|Dra?|Mrs?))[.!?]+["'”»)]*(?=\s|$)/iu;
const listOrHeadingMark = /^(?:#{1,6}|[-*>]|\d+[.)])(?:\s+|$)|^```\w*$/;
/** All before the last comma or the like, unless that is inside brackets or quotes. */
const lastClauseEnd = /^((?:[^("`]|\([^()]*\)|"[^"]*"|`[^`]*`)+)[,;:] /;
/** Far more than a title holds. The search for a sentence's end is quadratic in a run of dots. */
const searched = 2000;

export function firstSentenceOf(goal: string): string {
  const lines = goal.split(/[\r\n]+/).map((each) => oneLine(each).replace(listOrHeadingMark, ''));
  const line = (lines.find(Boolean) ?? oneLine(goal)).slice(0, searched);
  const end = sentenceEnd.exec(line);
  const sentence = end ? line.slice(0, end.index + end[0].length) : line;
  return sentence.replace(/(?<=[^.])[.。]$/, '');
}

/** The first sentence of a goal, short enough for a row. */
export function titleFrom(goal: string): string {
  const whole = firstSentenceOf(goal);
  const title = shorten(whole, limits.titleLength);
  const clause = title === whole ? undefined : lastClauseEnd.exec(title)?.[1];
  return clause && clause.length > title.length * 0.6 ? `${clause}…` : title;
}

/** A title that only followed the earlier goal, and was left alone, follows the new one. */
export function retitled<Edited extends Wording>(edited: Edited, earlier?: Wording): Edited {
  const follows = edited.title === earlier?.title && earlier.title === titleFrom(earlier.goal);
  return follows ? { ...edited, title: titleFrom(edited.goal) } : edited;
}
