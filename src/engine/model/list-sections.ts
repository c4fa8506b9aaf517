// The parts of a Markdown note that holds a list: its headed sections, and what its author has set aside.

export const fenceMark = /^\s*(```|~~~)/;
export const headingMark = /^(#{1,6})\s+/;

const frontMatter = /^---\n[\w-]+:[^]*?\n---(?:\n|$)/;
const codeOrComment = /^ *(```|~~~)[^]*?^ *\1|^<!--(?:(?!<!--)[^])*?-->/gm;
/** As in 80% or 3/5, but not in a date with its year. */
const share = /(?<![\d/])(\d+(?:\.\d+)?) ?(?:%|\/ ?(\d{1,3})(?![\d/]))/;
const doubtMark = /\?|~~|\[ ?\]|☐/;
const crossMark = /[❌✗✘]/;
const doneWords = /^(done|fixed|resolved|completed?|finished)$/i;
const droppedWords = /^(closed|cancell?ed|(wont|willnot)(do|fix))$/i;

export interface Section {
  /** The text before the first heading has none, and its level is 0. */
  title?: string;
  level: number;
  /** They begin with the heading's own line. */
  lines: string[];
  /** Its heading, or one above it, says that nothing in it is to be done. */
  isClosed: boolean;
}

/** Takes out what a Markdown viewer does not show: front matter, and comments that begin a line. */
export function withoutHidden(text: string): string {
  return text
    .replace(frontMatter, '')
    .replace(codeOrComment, (found, fence?: string) => (fence ? found : ''));
}

/** Whether a heading or a status says that no work is left. A mark that could take that back keeps it open. */
export function saysClosed(label: string): boolean {
  const [, part, whole = '100'] = share.exec(label) ?? [];
  if (Number(part) < Number(whole) || doubtMark.test(label)) return false;
  const words = label.replace(/\[x\]|\P{L}/giu, '');
  return droppedWords.test(words) || (doneWords.test(words) && !crossMark.test(label));
}

export function sectionsOf(text: string): Section[] {
  let current: Section = { level: 0, lines: [], isClosed: false };
  const sections = [current];
  let closedLevel = Infinity;
  let inFence = false;
  for (const line of text.split('\n')) {
    if (fenceMark.test(line)) inFence = !inFence;
    const level = inFence ? undefined : headingMark.exec(line)?.[1]?.length;
    if (level !== undefined) {
      const title = line.replace(headingMark, '').trim();
      if (level <= closedLevel) closedLevel = saysClosed(title) ? level : Infinity;
      current = { title, level, lines: [], isClosed: closedLevel <= level };
      sections.push(current);
    }
    current.lines.push(line);
  }
  return sections;
}

export function bodyOf({ title, lines }: Section): string {
  return lines
    .slice(title === undefined ? 0 : 1)
    .join('\n')
    .trim();
}
