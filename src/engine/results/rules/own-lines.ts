import { applyEdits, editsBetween, splitLines, withLineEndingsOf } from '../../base/line-edits';
import { conflictLabels } from '../../model/trees';

/**
 * While the user settles a file's conflicts, they may write elsewhere in it too. Those lines are not
 * the task's, and Undo must keep them. Returns the `marked` text with only those edits made to it.
 * `sides` are the versions that were merged, since to go back to a line of theirs is to settle the merge.
 */
export function withOwnLines(marked: string, settled: string, sides: string[]): string {
  // An editor may have saved the file with other line endings.
  const linesOf = (text: string): string[] => splitLines(withLineEndingsOf(settled, text));
  const lines = linesOf(marked);
  const edits = editsBetween(lines, splitLines(settled));
  // If the edits cannot be told apart, all count as the user's, so that Undo refuses to drop them.
  if (!edits) return settled;
  const known = new Set([marked, ...sides].flatMap(linesOf));
  const blocks = lines.flatMap((line, from) => {
    if (!line.startsWith(`<<<<<<< ${conflictLabels.ours}`)) return [];
    const length = lines
      .slice(from)
      .findIndex((each) => each.startsWith(`>>>>>>> ${conflictLabels.theirs}`));
    return { from, to: from + length + 1 };
  });
  const own = edits.filter(
    (edit) =>
      (edit.from === edit.to || edit.lines.some((line) => !known.has(line))) &&
      blocks.every(({ from, to }) => edit.to < from || edit.from > to),
  );
  return applyEdits(lines, own);
}
