// The items of a list that is marked with bullets, numbers or boxes.
import { fenceMark } from './list-sections';

export const itemStart =
  /^(\s*)(?:(?:[-*+–]|\(?\d{1,3}[.)])(?:\s+|$)|[•‣◦·●○▪■]\s*|\d{1,3}、|(?=\[[ xX]?\]\s))/;
export const rule = /^\s*([-*_])(\s*\1){2,}\s*$/;

interface Item {
  lines: string[];
  /** Where its text begins, and so how far what belongs to it is indented. */
  margin: number;
  isNumberOne: boolean;
}

export function itemsIn(lines: string[]): { items: Item[]; around: string[] } {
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
      current = {
        lines: [line.slice(mark.length)],
        margin: mark.length,
        isNumberOne: /^\D*1\D/.test(mark),
      };
      items.push(current);
      continue;
    }
    // A new sentence below a list of single lines is about all of them.
    const closesList = index === lastItem + 1 && /^\p{Lu}/u.test(line) && items.every(isOneLine);
    const standsApart = rule.test(line) || !lines[index - 1]?.trim() || closesList;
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
