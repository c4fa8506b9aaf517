import type { Ports } from '../../../model/ports';
import type { Clash } from '../../state/landing';
import type { Recheck } from '../../state/result';
import { blameConflict, blameFailure } from './blame';
import { type Candidate, type Layer, stack } from './candidates';
import type { Failure, Judge } from './judge';

/** One run finds that twenty results fail, five find the bad one, and one checks the rest. */
const runsForEachBadResult = 7;

export interface Sifted {
  /** The results that pass together, and the checks that show it. */
  layers: Layer[];
  checks: Recheck[];
  clashes: Map<Candidate, Clash>;
}

/** Finds the results that pass together. Of two that clash, the earlier one stays. */
export async function sift(
  ports: Ports,
  judge: Judge,
  start: string,
  candidates: Candidate[],
): Promise<Sifted> {
  const clashes = new Map<Candidate, Clash>();
  let [good, pending, badOnes] = [[] as Layer[], candidates, 0];
  for (;;) {
    const { layers, misfits } = await stack(ports, { start, below: good }, pending);
    const verdict = await judge.verdictOn(layers);
    const found =
      verdict.failure && (await firstFailing(judge, layers, good.length, verdict.failure));
    // A check that no earlier result has brought along may fail without any of them.
    const isUntried =
      found &&
      !layers
        .slice(0, found.index)
        .some(({ candidate }) => candidate.checks.includes(found.failure.command));
    if (isUntried && (await judge.learnBaseline(layers, found.failure.command))) continue;

    const bad = found && layers[found.index]?.candidate;
    // A result that conflicts only with a bad one, or after it, gets another try.
    const settled = bad ? pending.slice(0, pending.indexOf(bad)) : pending;
    for (const [candidate, below] of misfits)
      if (settled.includes(candidate))
        clashes.set(candidate, await blameConflict(ports, { start, below, candidate }));
    if (!found || !bad) return { layers, checks: verdict.failure ? [] : verdict.checks, clashes };

    good = layers.slice(0, found.index);
    pending = pending.slice(settled.length + 1);
    const spareRuns =
      ++badOnes * runsForEachBadResult - judge.runsOfSuite - Math.min(pending.length, 1);
    const scene = { start, below: good, candidate: bad, failure: found.failure, spareRuns };
    clashes.set(bad, await blameFailure(ports, judge, scene));
  }
}

/** The first `passes` layers are known to pass, and all of them to fail. */
async function firstFailing(
  judge: Judge,
  layers: Layer[],
  passes: number,
  failure: Failure,
): Promise<{ index: number; failure: Failure }> {
  if (layers.length - passes <= 1) return { index: layers.length - 1, failure };
  const half = layers.slice(0, Math.floor((passes + layers.length) / 2));
  const verdict = await judge.verdictOn(half);
  return verdict.failure
    ? firstFailing(judge, half, passes, verdict.failure)
    : firstFailing(judge, layers, half.length, failure);
}
