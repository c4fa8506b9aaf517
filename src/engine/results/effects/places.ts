import { Refusal } from '../../base/errors';
import { limits } from '../../base/limits';
import { count } from '../../base/prose';
import type { Trees } from '../../model/trees';
import type { Place } from '../state/result';
import { contentOf } from './changes';

/** Adds the code that a comment is about. Refuses lines that the file does not have. */
export async function placeIn(trees: Trees, where: Omit<Place, 'code'>): Promise<Place> {
  const all = (await contentOf(trees, where.version)).toString().split(/\r?\n/);
  const [first, last] = where.lines;
  // An editor shows a line after the last line break, and offers to comment on that too.
  const written = all.length - (all.at(-1) === '' ? 1 : 0);
  if (!(first >= 1 && first <= last && last <= all.length))
    throw new Refusal(
      'invalid',
      `${where.path} has ${count(written, 'line')}, so no comment was made.`,
    );
  const quoted = all.slice(first - 1, Math.min(last, first - 1 + limits.commentedLines));
  return { ...where, code: quoted.map((line) => line.slice(0, 500)).join('\n') };
}
