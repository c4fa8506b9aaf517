import { applyEdits, editsBetween, splitLines } from '../../base/line-edits';
import { conflictLabels } from '../../model/trees';

/**
 * While the user settles a file's conflicts, they may write elsewhere in it too. Those lines are not
 * the task's, and Undo must keep them. Returns the `marked` text with only those edits made to it.
 * `sides` are the versions that were merged, since to go back to a line of theirs is to settle the merge.
 */
export function withOwnLines(marked: string, settled: string, sides: string[]): string {
  const lines = splitLines(marked);
  const known = new Set([marked, ...sides].flatMap(splitLines));
  const blocks = lines.flatMap((line, from) => {
    if (!line.startsWith(`<<<<<<< ${conflictLabels.ours}`)) return [];
    const length = lines
      .slice(from)
      .findIndex((each) => each.startsWith(`>>>>>>> ${conflictLabels.theirs}`));
    return { from, to: from + length + 1 };
  });
  const own = (editsBetween(lines, splitLines(settled)) ?? []).filter(
    (edit) =>
      (edit.from === edit.to || edit.lines.some((line) => !known.has(line))) &&
      blocks.every(({ from, to }) => edit.to < from || edit.from > to),
  );
  return applyEdits(lines, own);
}
