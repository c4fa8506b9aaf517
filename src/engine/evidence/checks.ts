import path from 'node:path';
import { listed, shorten } from '../base/prose';
import {
  type Check,
  type CheckName,
  type CheckStatus,
  type Command,
  type FolderState,
  noTestsRan,
  type RunSummary,
} from '../model/evidence';
import type { Evidence } from '../model/playbook';
import { usersChecks } from '../model/queries';
import type { CheckChange, NamedCheck, Task } from '../model/task';
import { checkerIn, kindOf } from './commands';
import { dialectIn, evidenceOf, hasCheck, isOutside, sameCheck, uniqueChecks } from './evidence';
import { posixOf } from './powershell';
import {
  exitText,
  failsAsBefore,
  failuresIn,
  newFailures,
  ranAndFailed,
  shrinkage,
  summaryOf,
  vanishedTests,
  type Verdict,
  verdictOf,
} from './runs';
import { maskIn, plainForm, programsIn } from './shell-syntax';

/** In the order in which checks are listed. */
export const statusLabels: Record<CheckStatus, string> = {
  failed: 'failed',
  [noTestsRan]: 'not passed',
  known: 'known failure',
  accepted: 'accepted by you',
  'cannot-run': 'cannot run here',
  skipped: 'skipped',
  pending: 'pending',
  stale: 'stale',
  'not-run': 'not run',
  passed: 'passed',
};

export const historyLabels: Record<NonNullable<Check['history']>, string> = {
  'red-then-green': 'RED observed, then GREEN',
  'failed-at-start': 'already failed before the task changed anything',
};

const mostNamed = 50;

export function checkText({ command, folder }: CheckName): string {
  return folder ? `${command} (in ${folder})` : command;
}

export function checkLine(check: Check): string {
  return `${checkText(check)}: ${statusLabels[check.status]}${check.detail ? ` (${check.detail})` : ''}`;
}

/** Whether the engine runs it. */
export function isUsers({ required, source }: Pick<Check, 'required' | 'source'>): boolean {
  return required || source === 'project';
}

/** It has run on the files as they are, and nothing about it is left open. */
export function holds({ status }: Check): boolean {
  return status === 'passed' || status === 'known' || status === 'accepted';
}

/** Why a command that a model names is no check, if that is so. Naming it does no harm. */
export function whyNoCheck(task: Task, command: string): string | undefined {
  if (command.startsWith('taskwright_')) return 'it is a tool';
  const posix = asSpokenIn(task, command);
  return maskIn(posix) ?? (kindOf(posix) === 'look' ? 'it only looks' : undefined);
}

/** A model's command, in the form that the rules read. */
export function asSpokenIn({ commands }: Task, command: string): string {
  return posixOf({ command, shell: dialectIn(commands) });
}

/** Without those that are no checks. One of the user's counts however it is written. */
export function realChecks(task: Task, named: NamedCheck[]): NamedCheck[] {
  const users = usersChecks(task);
  return named.filter(({ command }) => users.includes(command) || !whyNoCheck(task, command));
}

/** The checks that a step names, as they stand when it reports. */
export function assessNamed(
  task: Task,
  named: NamedCheck[],
  folderState: FolderState,
  directory: string,
): Check[] {
  const real = realChecks(task, named);
  if (real.length === 0) return [];
  const evidence = evidenceOf(task, directory, real);
  return uniqueChecks(
    real.map((each) => assessCheck(evidence, evidence.resolve(each.command), folderState, each)),
  );
}

export interface Account extends Pick<NamedCheck, 'skipped' | 'knownFailure'> {
  /** At closing, only the engine's own run of one of the user's checks counts. */
  closing?: boolean;
}

/** The one place that gives a check its status. */
export function assessCheck(
  evidence: Evidence,
  name: CheckName,
  folderState: FolderState,
  account: Account = {},
): Check {
  const required = hasCheck(evidence.required, name);
  const source = hasCheck(evidence.project, name)
    ? 'project'
    : hasCheck(evidence.expected, name)
      ? 'expected'
      : undefined;
  const users = isUsers({ required, source });
  const runs = evidence.runsOf(name);
  const last =
    users && account.closing ? runs.findLast(({ conversation }) => !conversation) : runs.at(-1);
  const baseline = evidence.baselineOf(name);
  const vanished = last ? vanishedTests(last, baseline, evidence.task.alterations) : [];
  const asBefore =
    last !== undefined &&
    ['failed', noTestsRan].includes(verdictOf(last)) &&
    vanished.length === 0 &&
    failsAsBefore(last, baseline);
  const facts = {
    evidence,
    folderState,
    name,
    required,
    users,
    last,
    baseline,
    vanished,
    asBefore,
    account,
  };
  const [status, detail] = statusOf(facts);

  const summary = (run: Command | undefined): RunSummary | undefined =>
    run && { run: evidence.task.commands.indexOf(run), ...summaryOf(run) };
  const unlessEmpty = (names: string[]): string[] | undefined =>
    names.length
      ? names
          .slice(0, mostNamed)
          .map((each) => each.replace(`${last?.directory ?? ''}${path.sep}`, ''))
      : undefined;
  return {
    command: name.command,
    folder: name.folder,
    status,
    detail,
    required,
    source,
    history: last && describeCheckHistory(facts, last, status),
    asBefore: asBefore || undefined,
    baseline: summary(baseline),
    latest: summary(last),
    failing: last && unlessEmpty(failuresIn(last)),
    newlyFailing:
      last && baseline && unlessEmpty(newFailures(failuresIn(last), failuresIn(baseline))),
    vanished: unlessEmpty(vanished),
  };
}

interface Facts {
  evidence: Evidence;
  folderState: FolderState;
  name: CheckName;
  required: boolean;
  users: boolean;
  last?: Command;
  baseline?: Command;
  vanished: string[];
  asBefore: boolean;
  account: Account;
}

type Status = [status: CheckStatus, detail?: string];

function statusOf(facts: Facts): Status {
  const { evidence, folderState, name, users, last, baseline, vanished } = facts;
  const skipped = users ? undefined : facts.account.skipped;
  if (folderState.running.some(({ command }) => plainForm(command).command === name.command))
    return ['pending', 'it is still running'];
  if (!last && skipped) return ['skipped', skipped];
  if (!last)
    return users
      ? ['pending', 'Taskwright runs it at closing']
      : ['not-run', whyUnseen(evidence, name)];

  const scratch = users || baseline ? undefined : deletedScratchFile(evidence, name);
  if (scratch) return ['cannot-run', `it no longer applies: the task deleted its own ${scratch}`];

  const verdict = verdictOf(last);
  const changed = last.snapshots
    ? changedSince(evidence, last.snapshots.before, folderState, name)
    : [];
  const stale: Status | undefined = changed.length
    ? ['stale', `${listed(changed, 3)} changed since it began`]
    : undefined;
  // A model's failed run stands until it runs it again. The engine runs its own again unasked.
  if (users && stale) return stale;
  if (verdict !== 'passed' || vanished.length > 0) return troubleOf(facts, last, verdict, stale);
  if (skipped) return ['skipped', skipped];
  if (isOutside(name) && !users) return ['not-run', "it ran outside the task's folder"];
  if (!last.snapshots) return ['not-run', 'it ran while Taskwright was not watching the files'];
  return stale ?? ['passed'];
}

/** For a check that has not simply passed: whether that is accounted for. */
function troubleOf(
  facts: Facts,
  last: Command,
  verdict: Verdict,
  stale: Status | undefined,
): Status {
  const { evidence, name, required, users, baseline, vanished, account } = facts;
  const waiver = evidence.task.waivers.findLast((each) => sameCheck(each, name));
  const tests = [...failuresIn(last), ...vanished];
  const covered =
    waiver &&
    newFailures(tests, waiver.tests).length === 0 &&
    (tests.length > 0 || (waiver.tests.length === 0 && waiver.exit === last.exit));
  const gone = `${listed(vanished, 3)} failed on the starting files, and ${vanished.length > 1 ? 'are' : 'is'} now gone or skipped`;
  const what =
    verdict === noTestsRan
      ? `no test ran${vanished.length ? `; ${gone}` : ''}`
      : vanished.length
        ? gone
        : exitText(last);
  if (covered) return ['accepted', what];

  const onceRan = baseline !== undefined && verdictOf(baseline) !== 'missing';
  if (verdict === 'missing' && !onceRan)
    return ['cannot-run', (!users && account.skipped) || 'its program or script does not exist'];
  if (vanished.length > 0) return [noTestsRan, what];
  if (account.knownFailure && !required && facts.asBefore)
    return stale ?? ['known', account.knownFailure];
  if (verdict !== noTestsRan) return ['failed', what];
  const everHadTests = evidence.runsOf(name).some((run) => verdictOf(run) !== noTestsRan);
  return account.skipped && !users && !everHadTests
    ? ['skipped', account.skipped]
    : [noTestsRan, what];
}

/** The files that differ between a snapshot and now, aside from a check's own by-products or else from all. */
export function changedSince(
  evidence: Evidence,
  snapshot: string,
  folderState: FolderState,
  check?: CheckName,
): string[] {
  if (snapshot === folderState.snapshot) return [];
  const isByproduct = (file: string): boolean =>
    check ? evidence.isByproductOf(check, file) : evidence.volatile.has(file);
  return (folderState.differences[snapshot] ?? ['files']).filter((file) => !isByproduct(file));
}

function whyUnseen(evidence: Evidence, name: CheckName): string {
  const isExpected = hasCheck(evidence.expected, name);
  const attempt = evidence.commands.findLast(({ command }) => command.includes(name.command));
  if (!attempt) return isExpected ? 'never seen' : 'claimed, never seen';
  if (attempt.exit === 'denied') return 'it was denied';
  if (attempt.exit === 'not-started') return 'it never started: its folder does not exist';
  return `${isExpected ? '' : 'claimed, but '}seen only in another form or folder: ${shorten(attempt.command, 120)}`;
}

/** A file that the task both made and removed, if the command checks nothing but such files. */
function deletedScratchFile(
  { task, changes }: Evidence,
  { command, folder }: CheckName,
): string | undefined {
  const scratch = [...task.edits, ...task.commands]
    .flatMap((activity) => activity.changes)
    .filter(({ path: file, to }) => to === null && !changes.some((change) => change.path === file))
    .map((change) => change.path);
  const named = programsIn(command)
    .filter((program) => checkerIn(program))
    .map((program) =>
      program.map((word) => path.posix.join(folder, word)).find((file) => scratch.includes(file)),
    );
  return named.every(Boolean) ? named[0] : undefined;
}

function describeCheckHistory(
  { evidence, name, asBefore }: Facts,
  last: Command,
  status: CheckStatus,
): Check['history'] {
  if (status !== 'passed') return status === 'failed' && asBefore ? 'failed-at-start' : undefined;
  const earned = evidence.runsOf(name).some((red) => {
    if (!red.snapshots || !ranAndFailed(red)) return false;
    const between = evidence.changedBetween(red.startedAt, last.startedAt);
    const weakened =
      between.some(({ altersChecks }) => altersChecks) ||
      shrinkage(last.results, red.results) ||
      vanishedTests(last, red, []).length > 0;
    return between.length > 0 && !weakened;
  });
  return earned ? 'red-then-green' : undefined;
}

/** What the task has done to the checks themselves. `checks` are compared with their baselines. */
export function checkChangesIn(evidence: Evidence, checks: Check[]): CheckChange[] {
  const files = evidence.task.alterations.flatMap(({ path: file, to, hunks }): CheckChange[] => {
    const change = evidence.changes.find((each) => each.path === file);
    if (!change || evidence.rewrittenByChecks.has(file)) return [];
    const what = to === null ? 'deleted' : change.from === null ? 'added' : 'changed';
    return [{ key: `${file} ${to}`, subject: file, what, hunks }];
  });
  const counts = checks.flatMap((check): CheckChange[] => {
    const stands =
      check.status === 'passed' ||
      (check.asBefore && check.status !== 'stale' && check.status !== 'accepted');
    const what = stands && shrinkage(check.latest?.tests, check.baseline?.tests);
    return what ? [{ key: checkText(check), subject: checkText(check), what }] : [];
  });
  return [...files, ...counts];
}
