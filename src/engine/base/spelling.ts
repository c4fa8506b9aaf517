import { distance } from 'fastest-levenshtein';
import { minBy } from 'lodash-es';
import { listed } from './prose';

/** What to say after a name that is not known: the one that was meant, or else all of them. */
export function suggestion(typed: string, known: readonly string[]): string {
  const plain = (name: string): string =>
    name
      .slice(0, 100)
      .toLowerCase()
      .replace(/[\s_-]/g, '');
  const gap = (name: string): number => distance(plain(typed), plain(name));
  const nearest = minBy(known, gap);
  if (nearest === undefined) return 'There are none.';
  return gap(nearest) <= Math.max(2, nearest.length / 3)
    ? `Did you mean "${nearest}"?`
    : `Choose from: ${listed([...known], 20)}.`;
}
