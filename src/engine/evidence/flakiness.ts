// What several runs of one check on the same files say together.

import { uniq } from 'lodash-es';
import type { Command } from '../model/evidence';
import type { Comparison } from './known-failures';
import { failuresIn, isOnlyFindings, mayBeCrowdedOut, ranAndFailed, verdictOf } from './runs';

const contention = /EADDRINUSE|EBUSY|EEXIST|already (in use|used|exists)|\block(ed|file)?\b/i;

/**
 * `series` is oldest first. `kind` is how its last run compares with the baseline. A failure beside
 * another check is run again alone, and with `repeats` so is any that is new.
 */
export function needsRepeat(
  series: Command[],
  { kind, repeats }: { kind?: Comparison['kind']; repeats: boolean },
): boolean {
  const [previous, last] = [series.at(-2), series.at(-1)];
  if (!last) return false;
  // A failure that shows no sign of a clash may have been chance, which one pass does not rule out.
  if (verdictOf(last) === 'passed')
    return previous !== undefined && mayBeCrowdedOut(previous) && !contention.test(previous.output);
  if (kind === 'as-before' || isOnlyFindings(last)) return false;
  return (
    mayBeCrowdedOut(last) ||
    (repeats && ranAndFailed(last) && kind !== 'unclear' && series.length === 1)
  );
}

/** The tests that both failed and passed. It is empty if the check did so as a whole, and absent if nothing did. */
export function flakyIn(series: Command[]): string[] | undefined {
  const failed = series.filter((run) => ranAndFailed(run) && !mayBeCrowdedOut(run));
  const isWhole = (run: Command): boolean =>
    verdictOf(run) === 'passed' ||
    (run.results !== undefined && !run.isIncomplete && run.results.broken.length === 0);
  const tests = uniq(failed.flatMap(failuresIn)).filter((test) =>
    series.some((run) => isWhole(run) && !failuresIn(run).includes(test)),
  );
  const passedToo = failed.length > 0 && series.some((run) => verdictOf(run) === 'passed');
  return tests.length > 0 || passedToo ? tests : undefined;
}
