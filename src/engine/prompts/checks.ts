import { intersection } from 'lodash-es';
import { limits } from '../base/limits';
import { bullets, listed, oneLine, paragraphs } from '../base/prose';
import { recordedFolderState } from '../evidence/check-list';
import { assessUsersChecks, checkLine, checkText } from '../evidence/checks';
import { evidenceOf, latestRunOf } from '../evidence/evidence';
import { problemsIn } from '../evidence/known-failures';
import { testingOf } from '../evidence/proof/testing';
import { beforeAndAfter, failureOutput, isOnlyFindings } from '../evidence/runs';
import { type Check, type FolderState, noTestsRan } from '../model/evidence';
import { usersChecks } from '../model/queries';
import type { ToolReply } from '../model/runtime';
import type { CheckChange, Task } from '../model/task';
import { laneAt } from '../results/state/lanes';
import { testingLine, testRule } from './proof';
import { writesRefused } from './sandbox';

const aboutOldFailures =
  'Fix an old failure only if the goal asks for that. Never weaken a test or a check to get past one.';

/** How closing would go now. */
export interface Outlook {
  checks: Check[];
  isTested: boolean;
  /** What Ready still needs, each with what to do about it. */
  needs: string[];
}

/** The answer of `taskwright_check`: new failures with their output, then known ones, counts, and whether the change is tested, unless it is for a worker that only reads. */
export function checkDigest(
  task: Task,
  directory: string,
  folderState: FolderState,
  { forReader = false } = {},
): Omit<ToolReply, 'ok'> {
  const evidence = evidenceOf(task, directory);
  const checks = assessUsersChecks(evidence, folderState, { closing: true });
  if (checks.length === 0) return { text: withoutChecks(task), failing: true };

  const entries = checks.map((check) => {
    const run = latestRunOf(task, check);
    const baseline = evidence.baselineOf(check);
    const open = run !== undefined && ['failed', noTestsRan, 'cannot-run'].includes(check.status);
    const before = baseline ? problemsIn(baseline) : [];
    return { check, run: open ? run : undefined, old: check.asBefore ?? check.doubt, before };
  });
  const fresh = entries.flatMap(({ check, run, old }) => {
    if (!run || old) return [];
    const names = (check.baseline ? check.newlyFailing : check.failing) ?? [];
    const heading = `${check.baseline ? 'NEW FAILURE' : 'FAILURE'} in \`${checkText(check)}\`: ${names.length ? listed(names, 8) : (check.detail ?? '')}`;
    return [[heading, ...failureOutput(run, { failing: names }).split('\n')]];
  });
  const known = entries.flatMap(({ check, run, old, before }) => {
    const names = run ? intersection(problemsIn(run), before) : [];
    if (!run || (!old && names.length === 0)) return [];
    const note = check.required
      ? ' (required, so it must pass)'
      : check.doubt
        ? ' (unless it is fixed, the user must decide on it)'
        : '';
    const what = names.length > 0 ? `: ${listed(names, 8)}` : '. Its output ends:';
    const output = isOnlyFindings(run) ? [] : failureOutput(run, { failing: names }).split('\n');
    return [
      [`Failed on the starting files too, in \`${checkText(check)}\`${note}${what}`, ...output],
    ];
  });
  const refusals = entries.flatMap(({ run }) => run?.refusedWrites ?? []);
  const advice = [
    ...(known.length > 0 ? [aboutOldFailures] : []),
    ...(refusals.length > 0 ? writesRefused(refusals) : []),
  ];
  const counts = checks.slice(0, 20).map(statusLine);
  if (checks.length > 20) counts.push(`and ${checks.length - 20} more checks`);
  const testing =
    fresh.length === 0 &&
    !forReader &&
    !laneAt(task, directory) &&
    testingLine(testingOf(evidence, checks));
  if (testing) counts.push(testing);

  const room = limits.digestLines - counts.length - advice.length;
  const forKnown = fresh.length
    ? Math.min(known.length, room / 2)
    : Math.min(room, 20 * known.length);
  const text = [...within(fresh, room - forKnown), ...within(known, forKnown), ...advice, ...counts]
    .map((line) => line.slice(0, 600))
    .join('\n');
  return { text, failing: fresh.length > 0 || checks.some(({ status }) => status === 'flaky') };
}

/** Shares the lines out, and gives each block its first one at least. */
function within(blocks: string[][], lines: number): string[] {
  const each = Math.max(1, Math.floor(lines / blocks.length));
  return blocks.flatMap((block) => block.slice(0, each)).slice(0, lines);
}

function withoutChecks({ testCommand }: Task): string {
  return `Taskwright has no checks to run for this task. Run ${testCommand ? `\`${testCommand}\`` : "the project's tests"} yourself, bare.`;
}

export function statusLine(check: Check): string {
  const counts = check.latest?.tests || check.baseline ? beforeAndAfter(check) : undefined;
  return oneLine(`${checkLine(check)}${counts ? ` [${counts}]` : ''}`);
}

/** For the coordinator's first message. */
export function checksSection(task: Task): string {
  const { checks = [], requiredChecks } = task.setup;
  const own = task.testCommand ? `\`${task.testCommand}\`` : 'a check (tests, a build or a linter)';
  if (usersChecks(task).length === 0) {
    return `If files change, run ${own} yourself after the last change, bare: "| tail", "|| true" or "; echo" hides its exit status. Never weaken a check. Changes to prose and images alone need none.

${testRule(task)}`;
  }
  return paragraphs(
    `These checks must pass, old failures aside. Run them with taskwright_check, not in the shell, and never weaken one:\n${bullets([...checks.filter((each) => !requiredChecks.includes(each)), ...requiredChecks.map((each) => `${each} (required: it must pass, whatever it did before)`)])}`,
    testRule(task),
    evidenceOf(task).expected.length > 0 &&
      `If files change, also have ${own} run after the last change.`,
  );
}

/** For a verifier. */
export function checkResultsSection(task: Task): string | undefined {
  if (usersChecks(task).length === 0) return undefined;
  return paragraphs(
    "## How the project's checks stand",
    'Taskwright runs these itself. Those that it has run count as they are, so do not run them again. If one of them has not run, call taskwright_check.',
    checkDigest(task, task.directory, recordedFolderState(task), { forReader: true }).text,
  );
}

/** For a verifier. */
export function checkChangesSection(changes: CheckChange[]): string | undefined {
  if (changes.length === 0) return undefined;
  const shown = changes.map(
    ({ subject, what, hunks }, index) =>
      `<change of=${JSON.stringify(subject)}>\n${what}${hunks && index < 25 ? `\n${hunks}` : ''}\n</change>`,
  );
  return paragraphs(
    '## Changes to the checks',
    'This task changed the checks themselves, so their passing may mean less than it did. Decide for each change whether the goal calls for it. Report "completed" only if it calls for them all. If one only gets a check to pass, or you cannot tell, report "failed" and name it.',
    ...shown,
  );
}
