// Compares runs without a task's change to runs with it.

import { intersection } from 'lodash-es';
import type { Command, CommandOutcome } from '../../model/evidence';
import type { Showing } from '../../model/proof';
import { leafOf } from '../results/tally';
import { failuresIn, isOfLinters, testsRunIn, verdictOf } from '../runs';
import { describeFailure } from './failure-line';

const mostNamed = 5;

export interface Runs {
  /** Without the change. A failure counts only if all of these have it, and the last is the one shown. */
  without: Command[];
  /** With the change. A pass counts only if all of these have it. The first is of the same command. */
  with: CommandOutcome[];
  /** The task's own test files. */
  testFiles: string[];
  flaky: string[];
}

export type Difference = Omit<Showing, 'check' | 'run'>;

/** What fails without the change and passes with it, if anything does. */
export function differenceIn(runs: Runs): Difference | undefined {
  const last = runs.without.at(-1);
  if (!last || runs.without.some((run) => verdictOf(run) !== 'failed')) return undefined;
  const difference = (
    kind: Showing['kind'],
    names: string[],
    failure: (name: string) => string | undefined,
  ): Difference => ({
    kind,
    count: names.length,
    failures: names.slice(0, mostNamed).map((name) => ({ name, failure: failure(name) })),
  });
  const always = (field: 'failing' | 'broken'): string[] =>
    intersection(...runs.without.map(({ results }) => results?.[field] ?? []));

  const tests = always('failing').filter(
    (name) => !runs.flaky.includes(name) && runs.with.every((run) => passesIn(run, name, last)),
  );
  if (tests.length > 0)
    return difference('tests', withoutParents(tests), (name) => describeFailure(last, name));
  const loadError = (): string | undefined => describeFailure({ ...last, results: undefined });
  const files = always('broken').filter((file) =>
    runs.with.every((run) => loadsIn(run, file, last)),
  );
  if (files.length > 0 && runsMoreTests(runs, last))
    return difference('unloaded', files, loadError);
  if (
    failuresIn(last).length > 0 ||
    runs.with.slice(0, 1).some((run) => verdictOf(run) !== 'passed')
  )
    return undefined;

  const findings = (last.findings ?? []).filter(
    (finding) =>
      !runs.testFiles.some((file) => finding.split(': ', 2).some((place) => file.endsWith(place))),
  );
  const ranTests = runs.with.every(({ results }) => results);
  if (ranTests && !last.results && runs.testFiles.length > 0 && typeof last.exit === 'number')
    return runsMoreTests(runs, last)
      ? difference('unloaded', runs.testFiles, loadError)
      : undefined;
  if (findings.length > 0) return difference('findings', findings, () => undefined);
  // A type checker that only trips over the task's own tests has not run them.
  return last.findings && isOfLinters(last) ? undefined : { kind: 'check', count: 1, failures: [] };
}

/** Whether a run shows that a test passed, which `failed` saw fail. */
export function passesIn(run: CommandOutcome, name: string, failed: CommandOutcome): boolean {
  const { results } = run;
  if (!results || failuresIn(run).includes(name)) return false;
  const leaf = leafOf(name);
  // A hook of Mocha's and a subtest of pytest's are named only when they fail.
  if (results.passing && !/^".*" hook/.test(leaf))
    return results.passing.some(
      (each) => each === leaf || leaf.startsWith(`${each} (`) || leaf.startsWith(`${each} [`),
    );
  const isWhole =
    verdictOf(run) === 'passed' || (!run.isIncomplete && results.failing.length >= results.failed);
  const wasNarrower =
    testsRunIn(failed.results) + (failed.results?.skipped ?? 0) <
    testsRunIn(results) + results.skipped;
  return (
    isWhole &&
    results.passed !== 0 &&
    (wasNarrower || results.skipped <= (failed.results?.skipped ?? 0))
  );
}

function loadsIn({ results }: CommandOutcome, file: string, failed: CommandOutcome): boolean {
  return (
    results !== undefined &&
    !results.broken.includes(file) &&
    !(results.passed !== undefined && results.passed <= (failed.results?.passed ?? 0))
  );
}

/** A test that the change lets load must also be one that every run with the change has run. */
function runsMoreTests(runs: Runs, failed: CommandOutcome): boolean {
  const named = runs.with.flatMap(({ results }) => (results?.passing ? [results.passing] : []));
  const before = failed.results?.passing ?? [];
  return named.length === 0 || intersection(...named).some((name) => !before.includes(name));
}

/** Go also fails the test around a subtest that fails. */
function withoutParents(names: string[]): string[] {
  return names.filter((name) => !names.some((other) => other.startsWith(`${name}/`)));
}
