import { type Change, pathsOf, type Trees } from '../../model/trees';
import { readForComparing } from '../../tasks/loop/lost-work';
import { mergeHistoryOnto } from '../../tasks/loop/merge-history';
import { editsSurvive } from '../rules/surviving-edits';

/** The files in which a snapshot lacks a part of some changes. Later work on the same lines is no loss. */
export async function lostFrom(
  trees: Trees,
  snapshot: string,
  history: Change[],
): Promise<string[]> {
  if (history.length === 0) return [];
  const { changes, conflicts } = await mergeHistoryOnto(trees, history, snapshot);
  const text = await readForComparing(
    trees,
    conflicts.flatMap(({ kind, base, ours, theirs }) =>
      kind === 'lines' ? [base, ours, theirs] : [],
    ),
  );
  const overwritten = conflicts.filter(
    ({ kind, base, ours, theirs }) =>
      kind !== 'lines' || !editsSurvive(text(base), text(theirs), text(ours)),
  );
  return pathsOf([...changes, ...overwritten]);
}
