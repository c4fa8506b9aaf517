import stripAnsi from 'strip-ansi';
import { limits } from '../base/limits';
import { bullets, count, dotted, duration, listed, paragraphs, shorten } from '../base/prose';
import { checkText, historyLabels, statusLabels, trialLabels } from '../evidence/checks';
import { latestRunOf, sameCheck } from '../evidence/evidence';
import { beforeAndAfter, exitText, failureOutput, summaryOf, summaryText } from '../evidence/runs';
import type { Check, CheckStatus, Command, RunSummary } from '../model/evidence';
import { resultOf, wasShown } from '../model/queries';
import type { CheckChange, Task } from '../model/task';
import { closingOf } from '../results/state/rounds';
import { code, fence, plain, quoted, section } from './markdown';
import { sideBySide } from './side-by-side';

export interface Linking {
  /** For a page that can open a run's output. Elsewhere such a link would lead nowhere. */
  linked?: boolean;
}

export function checkList(checks: Check[], linking: Linking = {}): string {
  return bullets(checks.map((check) => checkItem(check, linking)));
}

/** A round after Apply starts from files that hold the task's work, so "before" is taken from its first round. */
export function fromTheStart(task: Task, checks: Check[]): Check[] {
  if (!task.worktrees.some(({ appliedRounds }) => appliedRounds.length > 0)) return checks;
  const first = closingOf(task, 0)?.checks ?? [];
  return checks.map((check) => ({
    ...check,
    baseline: first.find((each) => sameCheck(each, check))?.baseline,
  }));
}

function checkItem(check: Check, { linked }: Linking): string {
  const { command, folder, status, detail, required, history, latest } = check;
  const baseline = status === 'cannot-run' ? undefined : check.baseline;
  const link = (text: string, run: RunSummary | undefined): string | undefined =>
    linked && run ? `[${text}](#output-${run.run})` : undefined;
  const notes = [
    required && 'required',
    Boolean(latest?.tests ?? latest?.findings ?? baseline) && beforeAndAfter(check),
    detail &&
      !(baseline && (status === 'failed' || (status === 'accepted' && !check.flaky))) &&
      `${status === 'known' || status === 'skipped' ? 'reason given: ' : ''}${plain(detail)}`,
    history && historyLabels[history],
    latest &&
      !latest.tests &&
      !latest.findings &&
      status !== 'cannot-run' &&
      'judged by its exit status alone',
    link('output', latest),
    baseline?.run !== latest?.run && link('output before', baseline),
  ];
  const head = `**${statusLabels[status]}** ${code(command)}${folder ? ` in ${code(folder)}` : ''}`;
  return [dotted(head, ...notes), ...testLines(check)].join('\n');
}

function testLines({ status, failing = [], newlyFailing = [], latest }: Check): string[] {
  if (status === 'passed' || status === 'stale' || status === 'flaky') return [];
  const shown = failing.slice(0, 20);
  const rest =
    (latest?.tests ? latest.tests.failed + latest.tests.broken : 0) +
    (latest?.findings ?? 0) -
    shown.length;
  return [
    ...shown.map(
      (name) => `  - ${plain(name)}${newlyFailing.includes(name) ? ' · **new failure**' : ''}`,
    ),
    ...(rest > 0
      ? [
          `  - ${shown.length ? `and ${rest} more` : `${count(rest, 'test')} that the output does not name`}`,
        ]
      : []),
  ];
}

/** What a reader of the first line alone must not miss. */
export function checkWarnings({ closing, setup }: Task): string[] {
  const { checks = [], checkChanges = [], wroteNothing } = closing ?? {};
  const those = (status: CheckStatus): Check[] => checks.filter((check) => check.status === status);
  const names = (some: Check[]): string =>
    listed(
      some.map((check) => code(checkText(check))),
      3,
    );
  const unrun = checks.filter(
    ({ source, status }) =>
      source === 'expected' && (status === 'skipped' || status === 'cannot-run'),
  );
  const [known, accepted] = [those('known'), those('accepted')];
  return [
    wroteNothing && 'Nothing was changed, although the task planned to write.',
    ...unrun.map(
      ({ command, detail = '' }) =>
        `The project's tests (${code(command)}) were not run: ${plain(shorten(detail, 300)).replace(/\.?$/, '.')}`,
    ),
    known.length > 0 &&
      `${names(known)} failed before the task and still ${known.length > 1 ? 'fail' : 'fails'}.`,
    accepted.length > 0 && `You accepted the failure of ${names(accepted)}.`,
    checkChanges.length > 0 &&
      'The task changed the checks, and a verifier found that the goal requires that change.',
    checks.length === 0 && !wroteNothing && 'No check was needed.',
    setup.checks?.length === 0 && 'You chose no project checks.',
  ].flatMap((sentence) => sentence || []);
}

/** What the user did about the checks along the way. */
export function checkNotes({ checkEdits, baseline, origin }: Task): string {
  const commands = (texts: string[]): string => listed(texts.map(code));
  return paragraphs(
    baseline === 'skipped' && 'You skipped the run on the starting files.',
    ...checkEdits.map(({ removed, added }) => {
      if (removed.length && added.length)
        return `You changed the check ${commands(removed)} to ${commands(added)}.`;
      if (removed.length + added.length === 0) return 'You changed which checks are required.';
      return `You ${added.length ? 'added' : 'removed'} the check ${commands([...added, ...removed])}.`;
    }),
    origin?.kind === 'run' &&
      checkEdits.length > 0 &&
      'That change applies to this run only. To change later runs, edit the schedule.',
  );
}

export function checkChangeList({ steps }: Task, changes: CheckChange[] = []): string {
  const verifiers = steps.filter(
    (step) => step.status === 'completed' && changes.some((change) => wasShown(step, change)),
  );
  const shown = changes
    .slice(0, 25)
    .map(({ subject, what, hunks }) =>
      paragraphs(`${code(subject)}: ${what}`, hunks && fence(hunks, 'diff')),
    );
  return paragraphs(
    ...shown,
    changes.length > shown.length && `And ${changes.length - shown.length} more.`,
    ...verifiers.map((verifier) =>
      paragraphs(
        `The step “${plain(verifier.title)}” examined ${verifiers.length > 1 ? 'some of ' : ''}these:`,
        quoted(resultOf(verifier)?.summary ?? ''),
      ),
    ),
  );
}

/** For a decision: the checks that it is about, each with what it printed. */
export function failingChecks(task: Task, checks: Check[], linking: Linking): string {
  return paragraphs(
    ...checks.map((check) => {
      const run = latestRunOf(task, check);
      const before = check.baseline && task.commands[check.baseline.run];
      const isComparison = check.doubt === 'unreadable' || check.doubt === 'stops-early';
      if (run && before && isComparison)
        return paragraphs(checkItem(check, linking), sideBySide(before, run));
      const output =
        run && !check.vanished && check.status !== 'flaky' && failureOutput(run, check);
      return paragraphs(checkItem(check, linking), output && fence(output));
    }),
  );
}

export function outputMarkdown(run: Command): string {
  const cut = Buffer.byteLength(run.output) >= limits.commandOutputBytes - 3;
  const facts = dotted(
    summaryText(summaryOf(run)),
    run.results && exitText(run),
    duration(run.durationMs),
    !run.conversation && 'run by Taskwright',
    run.trial && trialLabels[run.trial.files],
    run.reused && 'kept from an earlier run on the same files',
  );
  return paragraphs(
    `# Output of ${code(run.command)}`,
    facts,
    cut &&
      section('Failures', paragraphs(...(run.results?.details ?? []).map((block) => fence(block)))),
    cut &&
      `Only the last ${limits.commandOutputBytes / 1024} KB of the output are kept. The counts cover the whole output.`,
    run.output.trim() ? fence(stripAnsi(run.output)) : 'The command printed nothing.',
  );
}
