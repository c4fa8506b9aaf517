// What one run of a check says, and how it compares with the same check's baseline.

import { diffArrays } from 'diff';
import { escapeRegExp } from 'lodash-es';
import stripAnsi from 'strip-ansi';
import { count } from '../base/prose';
import {
  type Alteration,
  type Check,
  type Command,
  type CommandOutcome,
  noTestsRan,
  type RunSummary,
  type TestResults,
} from '../model/evidence';
import { couldNotRun } from './commands';
import { leafOf } from './results/tally';

const mostNewLines = 50;

/** A `missing` run found no program to run, and a `cut` one was interrupted. */
export type Verdict = 'passed' | 'failed' | typeof noTestsRan | 'missing' | 'cut';

export function verdictOf(run: CommandOutcome): Verdict {
  const { exit, results } = run;
  if (exit === 'interrupted') return 'cut';
  if (couldNotRun(run)) return 'missing';
  // A script can swallow its runner's exit status.
  if (results && (results.failed > 0 || results.broken.length > 0)) return 'failed';
  // 1 and 5 are how runners that object to an empty run say so.
  if (results?.passed === 0 && (exit === 0 || exit === 1 || exit === 5)) return noTestsRan;
  return exit === 0 ? 'passed' : 'failed';
}

export function ranAndFailed(run: Command): boolean {
  return typeof run.exit === 'number' && verdictOf(run) === 'failed';
}

export function exitText({ exit }: Pick<Command, 'exit'>): string {
  if (exit === 'not-started') return 'never started';
  return typeof exit === 'number' ? `exit ${exit}` : exit.replace('-', ' ');
}

export function failuresIn({ results }: CommandOutcome): string[] {
  return [...(results?.broken ?? []), ...(results?.failing ?? [])];
}

/** Two tests may have one name, so each earlier failure excuses only one. */
export function newFailures(now: string[], before: string[]): string[] {
  const left = [...before];
  return now.filter((name) => {
    const index = left.indexOf(name);
    if (index >= 0) left.splice(index, 1);
    return index < 0;
  });
}

/** Whether a run that has not passed is no worse than the baseline, as far as its output can show. */
export function failsAsBefore(run: CommandOutcome, baseline: CommandOutcome | undefined): boolean {
  if (!baseline || verdictOf(run) !== verdictOf(baseline) || typeof run.exit !== 'number')
    return false;
  const [now, before] = [failuresIn(run), failuresIn(baseline)];
  const unnamed = (run.results?.failed ?? 0) > (run.results?.failing.length ?? 0);
  if (unnamed) return false;
  if (now.length > 0) return newFailures(now, before).length === 0;
  // It fails for something other than a test, which the baseline may never have reached.
  return before.length === 0 && run.exit === baseline.exit && !run.results === !baseline.results;
}

/**
 * What a linter or a compiler says now that it did not before, apart from numbers, which move with
 * every edit. It informs and never decides: a line of quoted source can be new beside an old fault.
 */
export function newLinesIn(now: string, before: string): string[] | undefined {
  const linesOf = (text: string): string[] =>
    stripAnsi(text)
      .split(/\r?\n/)
      .filter((line) => /\p{L}/u.test(line));
  const shapeOf = (line: string): string => line.replace(/[\d\s]+/g, ' ').trim();
  const lines = linesOf(now);
  const parts = diffArrays(linesOf(before).map(shapeOf), lines.map(shapeOf), {
    maxEditLength: 1000,
  });
  return parts
    ?.flatMap(({ added, removed, count: length }) =>
      removed ? [] : Array<boolean>(length).fill(added),
    )
    .flatMap((added, index) => (added ? (lines[index]?.slice(0, 200) ?? []) : []))
    .slice(0, mostNewLines);
}

/** The tests and test files that failed in the baseline, and that the run shows neither to fail nor to pass. */
export function vanishedTests(
  run: Command,
  baseline: Command | undefined,
  alterations: Alteration[],
): string[] {
  const [now, before] = [run.results, baseline?.results];
  // A crash says nothing of single tests, and blocks by itself.
  if (!before || (verdictOf(run) === 'failed' && !failsAsBefore(run, baseline))) return [];
  const isDeleted = (name: string): boolean =>
    alterations.some(({ path, to }) => to === null && name.includes(path));
  // A file that loads at last brings its tests with it.
  const ran = (results?: TestResults): number =>
    results ? (results.passed ?? NaN) + results.failed : 0;
  const files = newFailures(before.broken, now?.broken ?? []).filter(
    (file) => isDeleted(file) || ran(now) <= ran(before),
  );
  const quiet = newFailures(before.failing, now?.failing ?? []);
  if (!now) return [...files, ...quiet];
  if (now.passing) {
    const gone = newFailures(quiet.map(leafOf), newFailures(now.passing, before.passing ?? []));
    return [...files, ...quiet.filter((name) => gone.includes(leafOf(name)))];
  }

  // The output names no test that passes, so the counts and the task's edits must tell.
  const lines = alterations.flatMap(({ hunks }) => hunks.split('\n'));
  const mentions = (mark: string, name: string): boolean => {
    const word = new RegExp(
      String.raw`(?<!\w)${escapeRegExp(leafOf(name).replace(/\[.*\]$/, ''))}(?!\w)`,
    );
    return lines.some((line) => line.startsWith(mark) && word.test(line));
  };
  const shrunk = shrinkage(now, before) !== undefined;
  const tooFewPass = (now.passed ?? 0) < (before.passed ?? 0) + quiet.length;
  const isGone = (name: string): boolean => {
    if (isDeleted(name) || (shrunk && tooFewPass)) return true;
    return shrunk || now.passed === undefined
      ? mentions('', name)
      : mentions('-', name) && !mentions('+', name);
  };
  return [...files, ...quiet.filter(isGone)];
}

/** Says so if fewer tests run, or more are skipped. */
export function shrinkage(now: Counts | undefined, before: Counts | undefined): string | undefined {
  if (before?.passed === undefined) return undefined;
  if (!now) return 'its output no longer counts any tests';
  const [ran, ranBefore] = [(now.passed ?? Infinity) + now.failed, before.passed + before.failed];
  const sentences = [
    ran < ranBefore && `${count(ran, 'test')} run, where ${ranBefore} did`,
    now.skipped > before.skipped && `${now.skipped} skipped, where ${before.skipped} were`,
  ];
  return sentences.filter(Boolean).join(' and ') || undefined;
}

type Counts = Pick<TestResults, 'passed' | 'failed' | 'skipped'>;

export function summaryOf(run: CommandOutcome): Omit<RunSummary, 'run'> {
  const { exit, results, newLines } = run;
  const { passed, failed = 0, skipped = 0, broken = [] } = results ?? {};
  return {
    exit,
    tests: results && { passed, failed, skipped, broken: broken.length },
    newLines: newLines?.length,
  };
}

/** Such as "41 passed, 2 failed", or without counts "exit 1". */
export function summaryText({ exit, tests, newLines }: Omit<RunSummary, 'run'>): string {
  if (!tests)
    return (
      exitText({ exit }) +
      (newLines === undefined ? '' : `, with ${newLines ? 'new' : 'no new'} output`)
    );
  const { passed, failed, skipped, broken } = tests;
  const counts = [
    passed && `${passed} passed`,
    failed && `${failed} failed`,
    skipped && `${skipped} skipped`,
    broken && `${count(broken, 'file')} not loaded`,
    exit !== 0 && !failed && !broken && exitText({ exit }),
  ];
  return counts.filter(Boolean).join(', ') || (passed === 0 ? '0 tests' : exitText({ exit }));
}

export function beforeAndAfter({ baseline, latest }: Check): string | undefined {
  const runs = baseline?.run === latest?.run ? [latest] : [baseline, latest];
  return latest && runs.flatMap((run) => (run ? summaryText(run) : [])).join(' → ');
}

/** What a task's record keeps of a run's results. `earlier` are its runs so far. */
export function trimmed(results: TestResults, earlier: Command[]): TestResults {
  const failedBefore = new Set(earlier.flatMap((run) => run.results?.failing ?? []).map(leafOf));
  const failing = [...results.broken, ...results.failing].map(leafOf);
  // Failures that are new come first, since theirs is the output that a model needs.
  const explained = failing
    .sort((a, b) => Number(failedBefore.has(a)) - Number(failedBefore.has(b)))
    .slice(0, 5);
  return {
    ...results,
    passing: results.passing?.filter((name) => failedBefore.has(name) || failing.includes(name)),
    details: [...new Set(explained.flatMap((name) => detailOf(results, name) ?? []))],
  };
}

export function detailOf({ details }: TestResults, name: string): string | undefined {
  const blocks = details.filter((block) =>
    block.split('\n', 4).some((line) => line.includes(leafOf(name))),
  );
  return (
    blocks.findLast(
      (block) => block.split('\n', 1)[0]?.includes(leafOf(name)) && block.includes('\n'),
    ) ?? blocks.at(-1)
  );
}

/** What the runner said of these tests, or else the end of its output. */
export function failureOutput(
  { results, output, newLines }: CommandOutcome,
  { failing = [] }: Pick<Check, 'failing'>,
): string {
  if (newLines?.length) return newLines.join('\n');
  const blocks = results ? failing.flatMap((name) => detailOf(results, name) ?? []) : [];
  const lines = stripAnsi(output)
    .split(/\r?\n/)
    .filter((line) => line.trim());
  return (blocks.length ? [...new Set(blocks)].join('\n') : lines.slice(-12).join('\n')).slice(
    -3000,
  );
}
