// The hunks of a task's code, each of which can be taken out by itself.

import { applyEdits, editsBetween, type LineEdit, splitLines } from '../../base/line-edits';
import type { ChangedPart } from '../../model/proof';

const saysNothing = /^\s*($|\/\/|\/\*|\*( |\/|$)|#( |$)|<!--|"""|''')/;

export interface Hunk {
  lines: ChangedPart['lines'];
  /** The file without this hunk, or nothing where there would be no file. */
  without?: string;
}

/** A hunk of comments and blank lines is no part. A file that is new, deleted or not text is one. */
export function hunksIn(before: string | undefined, after: string | undefined): Hunk[] {
  const [was, is] = [splitLines(before ?? ''), splitLines(after ?? '')];
  const isText = before !== undefined && after !== undefined && !(before + after).includes('\0');
  const edits = isText ? editsBetween(is, was) : undefined;
  if (!edits) return [{ lines: [1, Math.max(1, is.length)], without: before }];
  const saysSomething = ({ from, to, lines }: LineEdit): boolean =>
    [...is.slice(from, to), ...lines].some((line) => !saysNothing.test(line));
  return joinAcrossBraces(edits, is)
    .filter(saysSomething)
    .map((edit) => ({
      lines: [
        Math.min(edit.from + 1, Math.max(1, is.length)),
        Math.max(Math.min(edit.from + 1, is.length), edit.to, 1),
      ],
      without: applyEdits(is, [edit]),
    }));
}

/** A diff may cut one change in two at a line such as `}`, and neither half would compile without the other. */
function joinAcrossBraces(edits: LineEdit[], lines: string[]): LineEdit[] {
  const joined: LineEdit[] = [];
  for (const edit of edits) {
    const last = joined.at(-1);
    const between = last ? lines.slice(last.to, edit.from) : [];
    if (!last || between.some((line) => /\w/.test(line)) || !between.some((line) => line.trim()))
      joined.push(edit);
    else
      joined[joined.length - 1] = {
        from: last.from,
        to: edit.to,
        lines: [...last.lines, ...between, ...edit.lines],
      };
  }
  return joined;
}
