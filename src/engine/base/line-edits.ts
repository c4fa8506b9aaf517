import { diffArrays } from 'diff';
import { isEqual, uniqWith } from 'lodash-es';

/** `lines` take the place of the original's lines from `from` up to `to`. */
export interface LineEdit {
  from: number;
  to: number;
  lines: string[];
}

/** Each line keeps its line break. */
export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** A `model` that mixes its line endings leaves the text as it is, so that no line changes unasked. */
export function withLineEndingsOf(model: string, text: string): string {
  if (!model.includes('\r\n')) return text.replaceAll('\r\n', '\n');
  return /(?<!\r)\n/.test(model) ? text : text.replace(/\r?\n/g, '\r\n');
}

/** Returns `undefined` for a file that has changed beyond recognition. */
export function editsBetween(original: string[], changed: string[]): LineEdit[] | undefined {
  const parts = diffArrays(original, changed, { maxEditLength: 2000 });
  const edits: LineEdit[] = [];
  let at = 0;
  for (const { added, removed, value } of parts ?? []) {
    if ((added || removed) && edits.at(-1)?.to !== at) edits.push({ from: at, to: at, lines: [] });
    if (!added) at += value.length;
    const edit = edits.at(-1);
    if (edit && added) edit.lines = edit.lines.concat(value);
    if (edit && removed) edit.to = at;
  }
  return parts && edits;
}

/** The edits must be in order, and must not overlap. */
export function applyEdits(original: string[], edits: LineEdit[]): string {
  const parts = edits.flatMap(({ from, lines }, index) =>
    original.slice(edits[index - 1]?.to, from).concat(lines),
  );
  return parts.concat(original.slice(edits.at(-1)?.to)).join('');
}

/**
 * Merges two versions of a text, or returns `undefined` if they conflict. Unlike git, it accepts
 * edits to neighbouring lines, as long as each side has only rewritten lines of its own.
 */
export function mergeLines(base: string, ours: string, theirs: string): string | undefined {
  const original = splitLines(base);
  const [one, other] = [ours, theirs].map((text) => editsBetween(original, splitLines(text)));
  if (!one || !other) return undefined;
  const edits = uniqWith([...one, ...other], isEqual).sort((a, b) => a.from - b.from);
  const rewrites = ({ from, to, lines }: LineEdit): boolean => to > from && lines.length > 0;
  const clashes = edits.some((edit, index) => {
    const last = edits[index - 1];
    if (!last || edit.from > last.to) return false;
    return edit.from < last.to || !rewrites(edit) || !rewrites(last);
  });
  return clashes ? undefined : applyEdits(original, edits);
}
