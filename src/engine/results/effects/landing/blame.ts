// Finds which of the results before it a left-out one clashes with.

import { intersection, sortBy, uniq } from 'lodash-es';
import { isTestSource } from '../../../evidence/commands';
import { leafOf } from '../../../evidence/results/tally';
import { failuresIn, verdictOf } from '../../../evidence/runs';
import type { Ports } from '../../../model/ports';
import { type Conflict, pathsOf } from '../../../model/trees';
import type { Clash, Rivals } from '../../state/landing';
import { type Candidate, type Layer, stack } from './candidates';
import type { Failure, Judge } from './judge';

const mostExcerptLines = 30;

interface Scene {
  start: string;
  /** The results that were merged before the candidate. */
  below: Layer[];
  candidate: Candidate;
}

export async function blameConflict(
  ports: Ports,
  { start, below, candidate }: Scene,
): Promise<Clash> {
  const { conflicts } = await candidate.mergeOnto(below.at(-1)?.files ?? start);
  const paths = pathsOf(conflicts);
  const conflictsOn = async (files: string): Promise<string[]> =>
    intersection(paths, pathsOf((await candidate.mergeOnto(files)).conflicts));
  const ofStart = await conflictsOn(start);
  const explained = new Set(ofStart);
  const rivals: Layer[] = [];
  for (const layer of below) {
    const fresh = explained.size < paths.length ? await conflictsOn(layer.files) : [];
    if (fresh.some((path) => !explained.has(path))) rivals.push(layer);
    for (const path of fresh) explained.add(path);
  }
  const excerpt = await markedLinesOf(ports, conflicts);
  return { kind: 'conflict', rivals: named(rivals, ofStart.length > 0), paths, excerpt };
}

/** The first block of conflict markers, with a line around it. */
async function markedLinesOf({ trees }: Ports, conflicts: Conflict[]): Promise<string | undefined> {
  const {
    path,
    base = null,
    ours = null,
    theirs = null,
  } = conflicts.find(({ kind }) => kind === 'lines') ?? {};
  if (!path) return undefined;
  const labels = { ours: 'Without this result', theirs: 'This result' };
  const { changes } = await trees.merge(
    [{ path, from: base, to: theirs }],
    new Map([[path, ours]]),
    { labels },
  );
  const marked = changes[0]?.to ?? null;
  const text = (await trees.read([marked])).get(marked)?.toString() ?? '';
  const [block] = /(^.*\r?\n)?^<{7} [^]*?^>{7} .*/m.exec(text) ?? [];
  const lines = block?.split(/\r?\n/).slice(0, mostExcerptLines);
  return lines && [`${path}:`, ...lines.map((line) => line.slice(0, 200))].join('\n');
}

/**
 * A failing test names its owner. Otherwise this bisects again, with only the test's own file where
 * the check can be narrowed, and else with at most `spareRuns` runs of the whole checks.
 */
export async function blameFailure(
  ports: Ports,
  judge: Judge,
  { start, below, candidate, failure, spareRuns }: Scene & { failure: Failure; spareRuns: number },
): Promise<Clash> {
  const tests = failure.tests.map(leafOf);
  const isOwner = ({ ownTests }: Candidate): boolean => intersection(ownTests, tests).length > 0;
  const owners = below.filter((layer) => isOwner(layer.candidate));
  if (owners.length > 0) return { kind: 'check', ...failure, rivals: named(owners, false) };

  const mentioned = [...failure.tests, failure.excerpt].join('\n').match(/[\w./@-]+\.\w+/g) ?? [];
  const files = uniq(isOwner(candidate) ? pathsOf(candidate.changes) : mentioned).filter(
    isTestSource,
  );
  const withFirst = async (count: number): Promise<Layer[]> =>
    (await stack(ports, { start, below: below.slice(0, count) }, [candidate])).layers;
  const failsNarrowed = async (count: number): Promise<boolean> => {
    const run = await judge.runOnly(await withFirst(count), failure.command, files);
    const failing = run && verdictOf(run) !== 'passed' ? failuresIn(run).map(leafOf) : [];
    return intersection(failing, tests).length > 0;
  };
  // With the first `passes` results it passes, and with the first `fails` it fails. -1 is its own starting files.
  let [passes, fails] = [candidate.worktree?.state.base?.copied === start ? 0 : -1, below.length];
  const canNarrow =
    fails - passes > 1 && files.length > 0 && !failure.isUnrun && (await failsNarrowed(fails));
  const mostRuns = judge.runsOfSuite + spareRuns;
  while (fails - passes > 1 && (canNarrow || judge.runsOfSuite < mostRuns)) {
    const middle = Math.floor((passes + fails) / 2);
    const isFailing = canNarrow
      ? await failsNarrowed(middle)
      : (await judge.verdictOn(await withFirst(middle))).failure !== undefined;
    if (isFailing) fails = middle;
    else passes = middle;
  }
  const near = [...pathsOf(candidate.changes), ...mentioned];
  const suspects = sortBy(
    below.slice(Math.max(0, passes), fails),
    ({ changes }) => intersection(pathsOf(changes), near).length === 0,
  );
  const rivals = named(suspects, passes < 0 || suspects.length === 0);
  return {
    kind: 'check',
    ...failure,
    rivals: fails - passes > 1 ? { ...rivals, isOneOf: true } : rivals,
  };
}

function named(layers: Layer[], withStart: boolean): Rivals {
  const tasks = layers.map(({ candidate: { task } }) => ({ id: task.id, title: task.title }));
  return withStart ? { tasks, start: true } : { tasks };
}
