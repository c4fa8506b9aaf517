// A failing check is excused only when it can be shown to have run to its end, and to be no worse than
// on the files that the task began with.

import stripAnsi from 'strip-ansi';
import { digestOf } from '../base/digest';
import { limits } from '../base/limits';
import {
  type Check,
  type Command,
  type CommandOutcome,
  type Doubt,
  noTestsRan,
  type Waiver,
} from '../model/evidence';
import { isReadRunner } from './results/formats';
import { failuresIn, isOfLinters, newFailures, testsRunIn, verdictOf } from './runs';
import { checkersBehind } from './scripts';

/** `news` is what fails now and did not before. It is empty if the output does not say. */
export type Comparison =
  { kind: 'as-before' } | { kind: 'worse'; news: string[] } | { kind: 'unclear'; doubt: Doubt };

type Run = CommandOutcome & Pick<Command, 'programs'>;

/** For a run that has not passed. */
export function compareWithBaseline(run: Run, baseline: CommandOutcome): Comparison {
  if (!run.parts || !baseline.parts) return compareWhole(run, baseline);
  const all = run.parts
    .filter((part) => verdictOf(part) !== 'passed')
    .map((part): Comparison => {
      const before = baseline.parts?.find(({ command }) => command === part.command);
      const programs = checkersBehind(part.command, undefined);
      return before
        ? compareWhole({ ...part, programs }, before)
        : { kind: 'worse', news: problemsIn(part) };
    });
  if (all.some(({ kind }) => kind === 'worse'))
    return { kind: 'worse', news: all.flatMap((each) => (each.kind === 'worse' ? each.news : [])) };
  return all.find(({ kind }) => kind === 'unclear') ?? all[0] ?? unclear('unreadable');
}

function compareWhole(run: Run, baseline: CommandOutcome): Comparison {
  const { results, findings = [], errors = [] } = run;
  const news = newProblems(run, baseline);
  const [now, before] = [failuresIn(run), failuresIn(baseline)];
  const failsOtherwise =
    verdictOf(run) !== verdictOf(baseline) ||
    typeof run.exit !== 'number' ||
    (baseline.results !== undefined && !results) ||
    (results?.failed ?? 0) > (baseline.results?.failed ?? 0);
  // Any program may print a warning with a place in it, and fail for another reason.
  const causes = isOfLinters(run) ? findings : findings.filter((each) => !/warning\b/i.test(each));
  const namesCause = now.length + causes.length > 0 || (errors.length > 0 && results !== undefined);
  if (news.length > 0 || failsOtherwise || (before.length > 0 && !namesCause && !results?.failed))
    return { kind: 'worse', news };
  if (didNotRunTests(run)) return unclear('tests-did-not-run');
  if (!namesCause || (results && results.failed > results.failing.length))
    return unclear('unreadable');
  return run.isIncomplete ? unclear('stops-early') : { kind: 'as-before' };
}

function unclear(doubt: Doubt): Comparison {
  return { kind: 'unclear', doubt };
}

function didNotRunTests(run: Run): boolean {
  if (run.results) return verdictOf(run) === noTestsRan || testsRunIn(run.results) === 0;
  // In a chain, the tests may only not have been reached.
  const { programs = [] } = run;
  return programs.length > 0 && programs.every(isReadRunner);
}

/** All that a run names as wrong. */
export function problemsIn(run: CommandOutcome): string[] {
  return [...failuresIn(run), ...(run.findings ?? []), ...(run.errors ?? [])];
}

function newProblems(run: CommandOutcome, baseline: CommandOutcome): string[] {
  const tests = newFailures(failuresIn(run), failuresIn(baseline));
  const findings = newFailures(run.findings ?? [], baseline.findings ?? []);
  // A test that fails also makes its package fail, which need not be said twice.
  const errors = tests.length > 0 ? [] : newFailures(run.errors ?? [], baseline.errors ?? []);
  return [...tests, ...findings, ...errors];
}

/** A run's lines, without what differs between two runs of the same thing. */
export function steadyLinesOf({
  output,
  directory,
}: Pick<Command, 'output' | 'directory'>): string[] {
  return stripAnsi(output)
    .replaceAll(directory, '.')
    .replace(/\d{4}-\d\d-\d\d[T ][\d:_.]+Z?|\b\d\d:\d\d:\d\d(\.\d+)?/g, '(time)')
    .replace(/\b\d+(\.\d+)? ?(ms|s|secs?|seconds)\b/g, '(duration)')
    .split(/\r?\n/)
    .map((line) => line.trimEnd())
    .filter(Boolean);
}

/** Two runs that print the same have one fingerprint. Output that was too long to keep whole has none. */
export function outputFingerprint(
  run: Pick<Command, 'exit' | 'output' | 'directory'>,
): string | undefined {
  if (Buffer.byteLength(run.output) >= limits.commandOutputBytes - 3) return undefined;
  const text = [run.exit, ...steadyLinesOf(run)].join('\n').replace(/(\.\w+):\d+(:\d+)?/g, '$1');
  return digestOf(text);
}

/** What the user accepts by accepting a check as it is. `vanished` are the failing tests that are gone. */
export function waiverFor(
  { command, folder, doubt, flaky = [] }: Check,
  run: Command,
  vanished: string[] = [],
): Waiver {
  const output =
    doubt === 'unreadable' || doubt === 'stops-early' ? outputFingerprint(run) : undefined;
  return {
    command,
    folder,
    exit: run.exit,
    tests: [...problemsIn(run), ...vanished, ...flaky],
    ...(output && { output }),
  };
}
