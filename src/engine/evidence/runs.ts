// What one run of a check says, and how it compares with the same check's baseline.

import { cloneDeepWith, escapeRegExp } from 'lodash-es';
import stripAnsi from 'strip-ansi';
import { tail } from '../base/limits';
import { count } from '../base/prose';
import {
  type Alteration,
  type Check,
  type Command,
  type CommandOutcome,
  noTestsRan,
  type Reading,
  type RunSummary,
  type TestResults,
} from '../model/evidence';
import { isBuild, isLinter } from './commands';
import { couldNotRun } from './commands';
import { leafOf, nesting } from './results/tally';

/** The names of passing tests are kept up to this length. Past it, the counts must tell what became of a test. */
const roomForPasses = 48_000;

/** A `missing` run found no program to run, and a `cut` one was interrupted. */
export type Verdict = 'passed' | 'failed' | typeof noTestsRan | 'missing' | 'cut';

export function verdictOf(run: CommandOutcome): Verdict {
  const { exit, results } = run;
  if (exit === 'interrupted') return 'cut';
  if (couldNotRun(run)) return 'missing';
  // A script can swallow its runner's exit status.
  if (results && (results.failed > 0 || results.broken.length > 0)) return 'failed';
  // 1, 4 and 5 are how runners that object to an empty run say so.
  if (results?.passed === 0 && [0, 1, 4, 5].includes(exit as number)) return noTestsRan;
  return exit === 0 ? 'passed' : 'failed';
}

/** Whether all that a command is known to run is linters and compilers. */
export function isOfLinters({ programs = [] }: Pick<Command, 'programs'>): boolean {
  const isOne = (words: string[]): boolean => isLinter(words) || isBuild(words);
  return programs.length > 0 && programs.every((program) => isOne(program.split(' ')));
}

export function ranAndFailed(run: CommandOutcome): boolean {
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

/** How many tests passed or failed. One stands for any number where the output does not count those that pass. */
export function testsRunIn(results: TestResults | undefined): number {
  return results ? (results.passed ?? 1) + results.failed : 0;
}

/** Whether a failure may be down to another check that ran beside it. A linter's findings never are. */
export function mayBeCrowdedOut(run: CommandOutcome): boolean {
  return run.wasCrowded === true && verdictOf(run) === 'failed' && !isOnlyFindings(run);
}

export function isOnlyFindings({ findings, results }: CommandOutcome): boolean {
  return findings !== undefined && results === undefined;
}

/** The tests and test files that failed in the baseline, and that the run shows neither to fail nor to pass. */
export function vanishedTests(
  run: Command,
  baseline: Command | undefined,
  alterations: Alteration[],
): string[] {
  const [now, before] = [run.results, baseline?.results];
  // A crash or an early stop says nothing of single tests, and blocks by itself, as does a new failure.
  const blocksAnyway =
    verdictOf(run) === 'failed' &&
    (run.isIncomplete === true ||
      failuresIn(run).length === 0 ||
      newFailures(failuresIn(run), failuresIn(baseline ?? run)).length > 0);
  if (!before || blocksAnyway) return [];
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
  const { exit, results, findings } = run;
  const { passed, failed = 0, skipped = 0, broken = [] } = results ?? {};
  return {
    exit,
    tests: results && { passed, failed, skipped, broken: broken.length },
    findings: findings?.length,
  };
}

/** Such as "41 passed, 2 failed", or without counts "exit 1". */
export function summaryText({ exit, tests, findings }: Omit<RunSummary, 'run'>): string {
  if (!tests) return findings ? count(findings, 'finding') : exitText({ exit });
  const { passed, failed, skipped, broken } = tests;
  const counts = [
    passed && `${passed} passed`,
    failed && `${failed} failed`,
    skipped && `${skipped} skipped`,
    broken && `${count(broken, 'file')} not loaded`,
    findings && count(findings, 'finding'),
    exit !== 0 && !failed && !broken && !findings && exitText({ exit }),
  ];
  return counts.filter(Boolean).join(', ') || (passed === 0 ? '0 tests' : exitText({ exit }));
}

export function beforeAndAfter({ baseline, latest }: Check): string | undefined {
  const runs = baseline?.run === latest?.run ? [latest] : [baseline, latest];
  return latest && runs.flatMap((run) => (run ? summaryText(run) : [])).join(' → ');
}

/** Makes the paths in names relative, so that runs in two worktrees can be compared. */
export function withRelativeNames<Run extends Reading>(run: Run, directory: string): Run {
  const relative = (value: unknown, field?: string | number): unknown =>
    typeof value === 'string' && field !== 'output' && field !== 'command'
      ? value.replaceAll(`${directory}/`, '').replaceAll(`${directory}\\`, '')
      : undefined;
  return cloneDeepWith(run, relative) as Run;
}

/** What a task's record keeps of a run. `earlier` are the task's runs so far. */
export function trimmed(run: CommandOutcome, earlier: Command[]): CommandOutcome {
  const { exit, output, results, findings, errors, isIncomplete, wasCrowded, parts } = run;
  return {
    exit,
    output: tail(output),
    results: results && trimmedResults(results, earlier),
    ...(verdictOf(run) !== 'passed' && { findings, errors, isIncomplete, wasCrowded }),
    ...(run.refusedWrites && { refusedWrites: run.refusedWrites }),
    parts: parts?.map((part) => ({
      ...trimmed(part, earlier),
      command: part.command,
      output: part.output.slice(-1000),
    })),
  };
}

function trimmedResults(results: TestResults, earlier: Command[]): TestResults {
  const failedBefore = new Set(earlier.flatMap((run) => run.results?.failing ?? []).map(leafOf));
  // Failures that are new come first, since theirs is the output that a model needs.
  const explained = [...results.broken, ...results.failing]
    .map(leafOf)
    .sort((a, b) => Number(failedBefore.has(a)) - Number(failedBefore.has(b)))
    .slice(0, 5);
  return {
    ...results,
    passing: (results.passing?.join().length ?? 0) <= roomForPasses ? results.passing : undefined,
    details: [...new Set(explained.flatMap((name) => detailOf(results, name) ?? []))],
  };
}

export function detailOf({ details }: TestResults, name: string): string | undefined {
  const blocks = details.filter((block) =>
    block.split('\n', 4).some((line) => line.includes(leafOf(name))),
  );
  const headedBy = (names: string[]): string | undefined =>
    blocks.findLast(
      (block) =>
        names.every((each) => block.split('\n', 1)[0]?.includes(each)) && block.includes('\n'),
    );
  // Two suites may each have a test of that name.
  return headedBy(name.split(nesting).slice(-2)) ?? headedBy([leafOf(name)]) ?? blocks.at(-1);
}

/** What the runner said of these tests, or else the end of its output. */
export function failureOutput(
  { results, output, findings = [], errors = [] }: CommandOutcome,
  { failing = [] }: Pick<Check, 'failing'>,
): string {
  const blocks = failing.flatMap((name) =>
    findings.includes(name) || errors.includes(name)
      ? name
      : ((results && detailOf(results, name)) ?? []),
  );
  const lines = stripAnsi(output)
    .split(/\r?\n/)
    .filter((line) => line.trim());
  return (blocks.length ? [...new Set(blocks)].join('\n') : lines.slice(-12).join('\n')).slice(
    -3000,
  );
}
