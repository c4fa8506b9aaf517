// The control run: the task's tests must fail on the code that it began with, and pass with its change.

import { compact, intersection, isEqual, sortBy } from 'lodash-es';
import { messageOf, WriteFailed } from '../../../base/errors';
import { standingAlterations } from '../../../evidence/check-changes';
import { mayHaveChangedSince } from '../../../evidence/check-list';
import { assessUsersChecks, checkText, runsAsBefore } from '../../../evidence/checks';
import { nameIn } from '../../../evidence/evidence';
import { hasTestRunner, narrowed } from '../../../evidence/invocations/narrowing';
import { partsToRun } from '../../../evidence/invocations/rest';
import { isCode, keyOfChanges } from '../../../evidence/proof/changed-code';
import { inlineTestNames } from '../../../evidence/proof/inline-tests';
import { type Difference, differenceIn } from '../../../evidence/proof/showing';
import {
  failuresIn,
  isOnlyFindings,
  newFailures,
  ranAndFailed,
  verdictOf,
} from '../../../evidence/runs';
import type { Command, FolderState, TrialFiles } from '../../../model/evidence';
import type { Control, ControlOutcome, WhyUntested } from '../../../model/proof';
import { usersChecks } from '../../../model/queries';
import { pathsOf } from '../../../model/trees';
import { type Job, readerIn } from '../check-job';
import type { TrialPlan } from './trial-plan';
import type { Trials } from './trials';

interface Attempt {
  /** The user's check that the job stands for. */
  check: string;
  job: Job;
  isNarrowed: boolean;
}

type Judgement = Pick<Control, 'outcome' | 'narrowed'>;

/** The reasons that tell a model more than that nothing fails without the change. */
const tellingReasons: WhyUntested[] = ['flaky', 'not-in-checks', 'silenced', 'fails-either-way'];

export class ControlRun {
  constructor(private readonly trials: Trials) {}

  /** Makes the first run without the change, beside the task's own checks. `finish` meets any error again. */
  async begin(): Promise<void> {
    try {
      const plan = await this.trials.plan();
      const [first] = plan.code.length > 0 ? this.attemptsFor(plan) : [];
      if (first) await this.firstRuns(plan, first);
    } catch (error) {
      if (error instanceof WriteFailed) throw error;
    }
  }

  /** Records whether the change is tested, unless a check has a new failure, which comes first. */
  async finish(folderState: FolderState): Promise<void> {
    const { parts, site, signal, evidence } = this.trials;
    if (
      !assessUsersChecks(evidence, folderState, { closing: true }).every((check) =>
        runsAsBefore(check),
      )
    )
      return;
    const judgement = await this.judge().catch((error: unknown): Judgement => {
      if (error instanceof WriteFailed || signal.aborted) throw error;
      return { outcome: { kind: 'untested', why: 'no-worktree', detail: messageOf(error) } };
    });
    const { key } = await this.trials.plan().catch(() => ({ key: keyOfChanges(evidence) }));
    const control = { ...judgement, key, directory: site.directory, at: parts.ports.clock.now() };
    parts.tasks.emit(site.task, { type: 'control-judged', control });
  }

  private async judge(): Promise<Judgement> {
    const plan = await this.trials.plan();
    const reasons: WhyUntested[] = [];
    for (const attempt of plan.code.length > 0 ? this.attemptsFor(plan) : []) {
      const outcome = await this.tryOut(plan, attempt);
      const { invocations = [] } = attempt.job;
      if (typeof outcome === 'string') reasons.push(outcome);
      else if (!attempt.isNarrowed) return { outcome };
      else return { outcome, narrowed: { invocations, files: plan.source, code: plan.code } };
    }
    const hasSettings = plan.versions.starting.some(
      ({ path }) => isCode(path) && !pathsOf(plan.testFiles).includes(path),
    );
    if (plan.code.length === 0 && !hasSettings) return { outcome: { kind: 'no-code' } };
    const why = tellingReasons.find((each) => reasons.includes(each)) ?? this.plainReason(plan);
    return { outcome: this.testsOfNewCode(plan) ?? { kind: 'untested', why } };
  }

  private plainReason({ testFiles, code, key }: TrialPlan): WhyUntested {
    if (testFiles.length === 0 || code.length === 0) return 'no-test';
    // No check may run those tests at all, or they may fail either way.
    const passed = this.trials.evidence.trials.some(
      (run) => run.trial?.key === key && run.results && verdictOf(run) === 'passed',
    );
    return passed ? 'passes-either-way' : 'not-seen-to-fail';
  }

  /** Cheapest first. Most tests read the source, so a build is run for them only if they show nothing without it. */
  private attemptsFor({ testFiles }: TrialPlan): Attempt[] {
    const { parts, site, evidence } = this.trials;
    const read = readerIn(parts.ports, site.directory);
    const checks = sortBy(usersChecks(evidence.task), (check) => !hasTestRunner(check, read));
    const narrow = checks.flatMap((check) =>
      narrowed(check, testFiles, read).map((invocation) => ({ check, invocation })),
    );
    const built = narrow.filter(({ check }) => this.trials.preparationsFor(check).length > 0);
    const narrowAttempt = (
      check: string,
      invocations: NonNullable<Job['invocations']>,
    ): Attempt => {
      const command = invocations.map((each) => each.command).join(' && ');
      return { check, job: { command, invocations }, isNarrowed: true };
    };
    return [
      ...narrow.map(({ check, invocation }) => narrowAttempt(check, [invocation])),
      ...built.map(({ check, invocation }) =>
        narrowAttempt(check, [...this.trials.preparationsFor(check), invocation]),
      ),
      ...checks.map((check) => {
        const rest = this.finalRunOf(check)?.parts && { parts: partsToRun(check, read), exit: 0 };
        return { check, job: this.trials.wholeJob(check, rest), isNarrowed: false };
      }),
    ];
  }

  private async tryOut(plan: TrialPlan, attempt: Attempt): Promise<ControlOutcome | WhyUntested> {
    const { check, job, isNarrowed } = attempt;
    const final = this.finalRunOf(check);
    const without = await this.firstRuns(plan, attempt);
    if (!final || !without.every((run) => mayShowChange(run, final))) return 'no-test';
    while (!isConfirmed(without, attempt))
      without.push(await this.trials.run(filesWithout(plan), job, 'alone'));

    const { evidence } = this.trials;
    const flaky = evidence.task.flakes.flatMap(({ tests }) => tests);
    const compare = (...others: Command[]): Difference | undefined =>
      differenceIn({ without, with: others, testFiles: pathsOf(plan.testFiles), flaky });

    const last = without.at(-1) as Command;
    if (!isSteady(without, flaky))
      return without.some((run) => run.wasCrowded) && verdictOf(last) === 'passed'
        ? 'no-test'
        : 'flaky';

    // Only a pass in the same worktree shows that the worktree is not to blame.
    const passing = await this.trials.runToCount(
      'with-change',
      job,
      isNarrowed ? 'light' : 'shared',
    );
    const difference = compare(passing, final);
    if (!difference) return compare(passing) ? 'not-in-checks' : 'fails-either-way';
    if (difference.kind !== 'tests' && plan.rewritesManifest) return 'no-test';
    const ranTests = difference.kind === 'tests' || difference.kind === 'unloaded';
    if (!ranTests && standingAlterations(evidence).some(({ kind }) => kind === 'suppression'))
      return 'silenced';
    const run = evidence.task.commands.indexOf(last);
    return {
      kind: 'tested',
      showing: { ...difference, run, check: checkText(nameIn(evidence.directory, check)) },
    };
  }

  /** The runs without the change that count so far, of which at least one is this task's own. */
  private async firstRuns(plan: TrialPlan, { job, isNarrowed }: Attempt): Promise<Command[]> {
    const { trials } = this;
    const files = filesWithout(plan);
    const runs = (await trials.earlier(files, job))
      .filter((run) => typeof run.exit === 'number' || run.exit === 'timed-out')
      .filter(({ startedAt }) => !mayHaveChangedSince(trials.evidence, startedAt));
    if (runs.some(({ reused }) => !reused)) return runs;
    // An earlier task's failure stands for the repeat. It is never enough, since the machine may have changed.
    const kept =
      files === 'starting' &&
      runs.length === 0 &&
      (await trials.reuse(job, (run) => verdictOf(run) === 'failed'));
    const run = await trials.run(files, job, isNarrowed ? 'light' : 'shared');
    // Beside the task's own checks, this repeat takes no time.
    const again = isNarrowed && ranAndFailed(run) && (await trials.run(files, job, 'light'));
    return compact([...runs, kept, run, again]);
  }

  /** Tests inside a new file of code cannot even load without it, so it is enough that they ran and passed. */
  private testsOfNewCode({ testFiles, key }: TrialPlan): ControlOutcome | undefined {
    const { task, trials } = this.trials.evidence;
    // An old test may have the same name.
    const without = trials.findLast(
      ({ trial }) => trial?.key === key && trial.files !== 'with-change',
    );
    const passedWithout = without?.results?.passing ?? [];
    for (const check of usersChecks(task)) {
      const added = newFailures(this.finalRunOf(check)?.results?.passing ?? [], passedWithout);
      const files = testFiles.filter(
        ({ text, isNewCode }) =>
          isNewCode && inlineTestNames(text).some((name) => added.includes(name)),
      );
      const failures = files.slice(0, 5).map(({ path }) => ({ name: path }));
      if (files.length > 0)
        return {
          kind: 'tested',
          showing: { check, kind: 'unloaded', count: files.length, failures },
        };
    }
    return undefined;
  }

  private finalRunOf(check: string): Command | undefined {
    const { evidence } = this.trials;
    return evidence
      .runsOf(nameIn(evidence.directory, check))
      .findLast(({ conversation }) => !conversation);
  }
}

/** Where the task has changed no test, its control run is also its baseline. */
function filesWithout({ versions, hasOwnSurroundings }: TrialPlan): TrialFiles {
  return !hasOwnSurroundings && isEqual(versions['without-change'], versions.starting)
    ? 'starting'
    : 'without-change';
}

function mayShowChange(run: Command, final: Command): boolean {
  if (verdictOf(run) !== 'failed') return false;
  const failures = failuresIn(run);
  return failures.length > 0
    ? newFailures(failures, failuresIn(final)).length > 0
    : verdictOf(final) === 'passed' || final.results !== undefined;
}

/**
 * A failure counts once it has been seen alone, and twice in all. A narrowed run is cheap enough for a third
 * time, which also exposes a test that fails by turns. A linter's findings and a timeout are not repeated.
 */
function isConfirmed(runs: Command[], { isNarrowed }: Attempt): boolean {
  const isAlone = runs.some(({ wasCrowded }) => !wasCrowded);
  const isSettled = runs.length >= (isNarrowed ? 3 : 2) || runs.some((run) => !ranAndFailed(run));
  return runs.some(isOnlyFindings) || (isAlone && isSettled);
}

/** Whether all the runs failed, and with one same test if they name any. */
function isSteady(runs: Command[], flaky: string[]): boolean {
  const failures = runs.map(failuresIn);
  return (
    runs.every((run) => verdictOf(run) === 'failed') &&
    (failures.at(-1)?.length === 0 ||
      intersection(...failures).some((name) => !flaky.includes(name)))
  );
}
