import path from 'node:path';
import { difference, union, uniq } from 'lodash-es';
import { listed, shorten } from '../base/prose';
import {
  type Check,
  type CheckName,
  type CheckStatus,
  type Command,
  type Doubt,
  type Flake,
  type FolderState,
  noTestsRan,
  type RunSummary,
  type TrialFiles,
  type Waiver,
} from '../model/evidence';
import type { Evidence } from '../model/playbook';
import { usersChecks } from '../model/queries';
import type { NamedCheck, Task } from '../model/task';
import { checkerIn, kindOf } from './commands';
import {
  dialectIn,
  evidenceOf,
  hasCheck,
  isOutside,
  nameIn,
  sameCheck,
  uniqueChecks,
  wroteNothing,
} from './evidence';
import {
  type Comparison,
  compareWithBaseline,
  outputFingerprint,
  problemsIn,
} from './known-failures';
import { posixOf } from './powershell';
import {
  exitText,
  failuresIn,
  mayBeCrowdedOut,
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
  flaky: 'flaky',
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

export const trialLabels: Record<TrialFiles, string> = {
  starting: 'on the starting files',
  'without-change': 'without the change',
  'with-change': 'with the change',
  'original-tests': 'with the original tests',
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

/** The check has passed, or fails for reasons that are not the task's or that the user will judge. */
export function runsAsBefore(check: Check): boolean {
  return (
    holds(check) ||
    (check.status !== 'stale' && (check.asBefore === true || check.doubt !== undefined))
  );
}

/** Why a command that a model names is no check, if that is so. Naming it does no harm. */
export function whyNoCheck(task: Task, command: string): string | undefined {
  if (command.startsWith('taskwright_')) return 'it is a tool';
  const posix = asSpokenIn(task, command);
  return (
    maskIn(posix) ?? (kindOf(posix) === 'look' ? 'it only reads, and checks nothing' : undefined)
  );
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
  const vanished = last ? vanishedTests(last, baseline, evidence.alterations) : [];
  const comparison = last && vanished.length === 0 ? comparisonOf(evidence, name, last) : undefined;
  const asBefore = comparison?.kind === 'as-before';
  const news = comparison?.kind === 'worse' ? comparison.news : [];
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
    news,
    account,
  };
  const [status, detail] = statusOf(facts);

  const summary = (run: Command | undefined): RunSummary | undefined =>
    run && { run: evidence.task.commands.indexOf(run), ...summaryOf(run) };
  const unlessEmpty = (names: string[]): string[] | undefined =>
    names.length ? names.slice(0, mostNamed) : undefined;
  const doubt = comparison?.kind === 'unclear' && !required ? comparison.doubt : undefined;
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
    failing: last && unlessEmpty(union(news, failuresIn(last), last.findings)),
    newlyFailing: unlessEmpty(news),
    vanished: unlessEmpty(vanished),
    doubt,
    excuse: doubt && account.knownFailure,
    flaky: unlessEmpty(uniq(flakesOf(evidence, name).flatMap(({ tests }) => tests))),
  };
}

/** How a run that has not passed stands against its baseline, with what the task's own story rules out. */
export function comparisonOf(
  evidence: Evidence,
  name: CheckName,
  run: Command,
): Comparison | undefined {
  if (!['failed', noTestsRan].includes(verdictOf(run))) return undefined;
  const { origin } = evidence.task;
  const baseline = evidence.baselineOf(name);
  const unclear = (doubt: Doubt): Comparison => ({ kind: 'unclear', doubt });
  if (wroteNothing(evidence)) return unclear('nothing-changed');
  if (!baseline) return undefined;
  const comparison: Comparison =
    evidence.touched.length === 0 && baseline === run
      ? { kind: 'as-before' }
      : compareWithBaseline(run, baseline);
  if (comparison.kind === 'worse') return comparison;
  if (run.refusedWrites) return unclear('refused-write');
  const causes = origin?.kind === 'run' ? (origin.failedChecks ?? []) : [];
  if (causes.some((text) => sameCheck(nameIn(evidence.directory, text), name)))
    return unclear('started-the-run');
  if (comparison.kind !== 'as-before') return comparison;
  if (baseline.trial?.isTainted) return unclear('other-dependencies');
  return baseline.trial?.lacksEditsIn ? unclear('overlapping-edits') : comparison;
}

export function flakesOf({ task, directory }: Evidence, name: CheckName): Flake[] {
  return task.flakes.filter((each) => each.directory === directory && sameCheck(each, name));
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
  news: string[];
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
      ? ['pending', 'Taskwright runs it when the task finishes']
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
  const flakiness = flakinessOf(facts, last, verdict);
  if (flakiness) return flakiness;
  if (verdict !== 'passed' || vanished.length > 0) return troubleOf(facts, last, verdict, stale);
  if (skipped) return ['skipped', skipped];
  if (isOutside(name) && !users) return ['not-run', "it ran outside the task's folder"];
  if (!last.snapshots) return ['not-run', 'it ran while Taskwright was not watching the files'];
  return stale ?? ['passed', crowdingBefore(evidence, name, last)];
}

/** The status of a check whose only new trouble is a test that both fails and passes. */
function flakinessOf(
  { evidence, name, baseline, news, required }: Facts,
  last: Command,
  verdict: Verdict,
): Status | undefined {
  const flakes = flakesOf(evidence, name).filter(
    ({ at, atStart, tests }) =>
      (atStart && tests.length > 0) || evidence.changedBetween(at).length === 0,
  );
  const tests = flakes.flatMap((flake) => flake.tests);
  const failing = baseline ? news : failuresIn(last);
  const isExplained =
    verdict === 'passed' ||
    (failing.length > 0
      ? difference(failing, tests).length === 0
      : flakes.some((flake) => flake.tests.length === 0));
  if (flakes.length === 0 || !isExplained) return undefined;
  const fresh = flakes.filter(({ atStart }) => !atStart);
  const names = uniq((fresh.length > 0 ? fresh : flakes).flatMap((flake) => flake.tests));
  const what = `${listed(names, 3) || 'it'} both failed and passed on the same files`;
  if (fresh.length === 0)
    return verdict === 'passed' || required || last.isIncomplete
      ? undefined
      : ['known', `${what}, and does so on the starting files too`];
  const waiver = waiverOf(evidence, name);
  return [waiver && difference(names, waiver.tests).length === 0 ? 'accepted' : 'flaky', what];
}

function crowdingBefore(evidence: Evidence, name: CheckName, last: Command): string | undefined {
  const crowded = evidence
    .runsOf(name)
    .findLast(
      (run) =>
        !run.conversation &&
        mayBeCrowdedOut(run) &&
        evidence.changedBetween(run.startedAt, last.startedAt).length === 0,
    );
  return (
    crowded &&
    `${listed(failuresIn(crowded), 3) || 'it'} failed while another check ran beside it, and passed alone`
  );
}

function waiverOf({ task }: Evidence, name: CheckName): Waiver | undefined {
  return task.waivers.findLast((each) => sameCheck(each, name));
}

function isWaived(waiver: Waiver | undefined, run: Command, vanished: string[]): boolean {
  if (!waiver || (waiver.output !== undefined && waiver.output !== outputFingerprint(run)))
    return false;
  const problems = [...problemsIn(run), ...vanished];
  return (
    newFailures(problems, waiver.tests).length === 0 &&
    (problems.length > 0 || (waiver.tests.length === 0 && waiver.exit === run.exit))
  );
}

/** For a check that has not simply passed: whether that is accounted for. */
function troubleOf(
  facts: Facts,
  last: Command,
  verdict: Verdict,
  stale: Status | undefined,
): Status {
  const { evidence, name, required, users, baseline, vanished, account } = facts;
  const gone = `${listed(vanished, 3)} failed on the starting files, and ${vanished.length > 1 ? 'are' : 'is'} now gone or skipped`;
  const what =
    verdict === noTestsRan
      ? `no test ran${vanished.length ? `; ${gone}` : ''}`
      : vanished.length
        ? gone
        : exitText(last);
  if (isWaived(waiverOf(evidence, name), last, vanished)) return ['accepted', what];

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
  if (!attempt) return isExpected ? 'never seen' : 'claimed, but never seen to run';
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
  { evidence, name, baseline }: Facts,
  last: Command,
  status: CheckStatus,
): Check['history'] {
  const failedAlike = baseline && comparisonOf(evidence, name, last)?.kind !== 'worse';
  if (status !== 'passed')
    return status === 'failed' && failedAlike ? 'failed-at-start' : undefined;
  const earned = evidence.runsOf(name).some((red) => {
    if (!red.snapshots || !ranAndFailed(red) || mayBeCrowdedOut(red)) return false;
    const between = evidence.changedBetween(red.startedAt, last.startedAt);
    const weakened =
      between.some(({ altersChecks }) => altersChecks) ||
      shrinkage(last.results, red.results) ||
      vanishedTests(last, red, []).length > 0;
    return between.length > 0 && !weakened;
  });
  return earned ? 'red-then-green' : undefined;
}

/** The project's checks, and then the required ones. */
export function assessUsersChecks(
  evidence: Evidence,
  folderState: FolderState,
  account?: Account,
): Check[] {
  return [...evidence.project, ...evidence.required].map((name) =>
    assessCheck(evidence, name, folderState, account),
  );
}
