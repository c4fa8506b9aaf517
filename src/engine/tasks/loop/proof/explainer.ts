// Finds out what a check's result means, where it needs explaining: with a baseline, by running it again,
// or by running the part of it that it never reached.

import { isEqual, partition } from 'lodash-es';
import { minute } from '../../../base/clock';
import { standingAlterations } from '../../../evidence/check-changes';
import { mayHaveChangedSince } from '../../../evidence/check-list';
import { assessCheck, changedSince, comparisonOf, flakesOf } from '../../../evidence/checks';
import { nameIn } from '../../../evidence/evidence';
import { flakyIn, needsRepeat } from '../../../evidence/flakiness';
import { hasTestRunner } from '../../../evidence/invocations/narrowing';
import { partsToRun } from '../../../evidence/invocations/rest';
import { hasChangedCode } from '../../../evidence/proof/changed-code';
import { leafOf } from '../../../evidence/results/tally';
import { failuresIn, mayBeCrowdedOut, verdictOf } from '../../../evidence/runs';
import type { CheckName, Command, FolderState } from '../../../model/evidence';
import { type Job, readerIn } from '../check-job';
import type { Manner } from '../slots';
import type { Trials } from './trials';

const mostRepeats = 3;
/** How long the starting files are tried, to see a flaky test fail there too. */
const flakeSearch = { runs: 5, ms: 2 * minute };

export interface OwnFolder {
  /** Runs a job on the task's own files, as evidence. */
  run(job: Job, manner?: Manner): Promise<void>;
  state(): Promise<FolderState>;
}

/** Explains one check. Each step first asks the record, so nothing is run twice for the same files. */
export class Explainer {
  private readonly name: CheckName;

  constructor(
    private readonly trials: Trials,
    private readonly folder: OwnFolder,
    private readonly command: string,
  ) {
    this.name = nameIn(trials.site.directory, command);
  }

  /** With `repeats` off, a new failure is taken as it is, as for a test that was written before its fix. */
  async explain({ repeats }: { repeats: boolean }): Promise<void> {
    const { command } = this;
    if (!this.last || this.trials.evidence.touched.length === 0) {
      if (this.last && mayBeCrowdedOut(this.last)) await this.folder.run({ command }, 'alone');
      return;
    }
    if (this.needsBaseline(this.last)) await this.takeBaseline(this.trials.wholeJob(command));
    await this.repeat(repeats);
    if (await this.runRest()) await this.repeat(repeats);
    await this.runOriginalTests();
  }

  private get last(): Command | undefined {
    return this.runs.at(-1);
  }

  private get runs(): Command[] {
    return this.trials.evidence.runsOf(this.name).filter(({ conversation }) => !conversation);
  }

  private needsBaseline(last: Command): boolean {
    const { evidence } = this.trials;
    // A suppression or a workflow changes nothing that a baseline could count.
    const changesTests = standingAlterations(evidence).some(({ kind }) => kind === undefined);
    const skipped = last.results?.skipped ?? 0;
    return (
      typeof last.exit === 'number' &&
      (verdictOf(last) !== 'passed' ||
        skipped > 0 ||
        (changesTests && (last.results !== undefined || this.runsTests)))
    );
  }

  private get runsTests(): boolean {
    return hasTestRunner(
      this.command,
      readerIn(this.trials.parts.ports, this.trials.site.directory),
    );
  }

  /** The user can edit their folder meanwhile, and their edits are among the starting files. */
  private async takeBaseline(job: Job): Promise<void> {
    const { trials } = this;
    const baseline = trials.evidence.baselineOf(this.name);
    const isShared = trials.site.directory === trials.parts.ports.directory;
    if (baseline && (!job.rest || baseline.parts)) {
      if (!isShared || !this.last || verdictOf(this.last) === 'passed') return;
      const plan = await trials.plan();
      const isCurrent =
        baseline.snapshots?.before === (await plan.snapshotOf('starting')) &&
        isEqual(baseline.trial?.lacksEditsIn, plan.lacksEditsIn);
      if (isCurrent || !baseline.trial) return;
    }
    const [crowded] = await trials.earlier('starting', job);
    if (!(await trials.reuse(job)))
      await trials.runToCount('starting', job, crowded ? 'alone' : 'shared');
  }

  private async repeat(repeats: boolean): Promise<void> {
    for (let round = 0; round <= mostRepeats; round++) {
      const series = await this.runsOnTheseFiles();
      const last = series.at(-1);
      if (!last) return;
      const { evidence, signal } = this.trials;
      const { kind } = comparisonOf(evidence, this.name, last) ?? {};
      const job = { command: this.command, rest: this.restOf(last) };
      if (round === mostRepeats || !needsRepeat(series, { kind, repeats }))
        return this.noteFlakes(series, job);
      await this.folder.run(job, 'alone');
      signal.throwIfAborted();
    }
  }

  private restOf({ parts, exit }: Command): Job['rest'] {
    return parts && { parts: this.parts, exit };
  }

  private get parts(): NonNullable<Job['rest']>['parts'] {
    return partsToRun(this.command, readerIn(this.trials.parts.ports, this.trials.site.directory));
  }

  /** Empty where nothing has failed, which spares a look at the folder. */
  private async runsOnTheseFiles(): Promise<Command[]> {
    const { runs, last } = this;
    const { evidence } = this.trials;
    const recent = runs.filter(
      ({ startedAt, parts }) =>
        !parts === !last?.parts &&
        evidence.changedBetween(startedAt).length === 0 &&
        !mayHaveChangedSince(evidence, startedAt),
    );
    if (recent.every((run) => verdictOf(run) !== 'failed')) return [];
    const state = await this.folder.state();
    if (assessCheck(evidence, this.name, state, { closing: true }).status === 'accepted') return [];
    return recent.filter(
      ({ snapshots }) =>
        snapshots && changedSince(evidence, snapshots.before, state, this.name).length === 0,
    );
  }

  private async noteFlakes(series: Command[], job: Job): Promise<void> {
    const { evidence, parts, site } = this.trials;
    const found = flakyIn(series);
    const known = flakesOf(evidence, this.name).filter(
      ({ at, atStart }) => atStart || at >= (series[0]?.startedAt ?? 0),
    );
    const tests = found?.filter((test) => !known.some((flake) => flake.tests.includes(test)));
    if (!tests || (tests.length === 0 && known.length > 0)) return;
    const failedAtStart = await this.searchStartingFiles(
      tests,
      this.trials.wholeJob(job.command, job.rest),
    );
    const [old, fresh] = partition(tests, (test) =>
      failedAtStart.some((run) => failuresIn(run).includes(test)),
    );
    const groups =
      tests.length > 0
        ? [
            { tests: old, atStart: true },
            { tests: fresh, atStart: false },
          ].filter((each) => each.tests.length > 0)
        : [{ tests, atStart: failedAtStart.length > 0 }];
    const where = { ...this.name, directory: site.directory, at: parts.ports.clock.now() };
    for (const group of groups)
      parts.tasks.emit(site.task, { type: 'flake-seen', flake: { ...where, ...group } });
  }

  /** Returns the runs on the starting files that failed. */
  private async searchStartingFiles(tests: string[], job: Job): Promise<Command[]> {
    const { clock } = this.trials.parts.ports;
    const baseline = this.trials.evidence.baselineOf(this.name);
    const runs = baseline ? [baseline] : [];
    const failed = (): Command[] => runs.filter((run) => verdictOf(run) === 'failed');
    const isOpen = (test: string): boolean =>
      (baseline?.results?.passing?.includes(leafOf(test)) ?? true) &&
      !runs.some((run) => failuresIn(run).includes(test));
    const goesOn = (): boolean => (tests.length > 0 ? tests.some(isOpen) : failed().length === 0);
    const end = clock.now() + flakeSearch.ms;
    while (goesOn() && runs.length <= flakeSearch.runs && clock.now() < end)
      runs.push(await this.trials.runToCount('starting', job));
    return failed();
  }

  /** Returns whether it has run the check in parts. */
  private async runRest(): Promise<boolean> {
    const { last, command, trials } = this;
    const baseline = trials.evidence.baselineOf(this.name);
    const bothFail = [last, baseline].every(
      (run) => run && verdictOf(run) === 'failed' && typeof run.exit === 'number',
    );
    if (!last || !baseline || !bothFail || (last.parts && baseline.parts)) return false;
    const { parts } = this;
    if (parts.length === 0 || ![last, baseline].some((run) => run.isIncomplete ?? run.parts))
      return false;
    await this.takeBaseline(trials.wholeJob(command, { parts, exit: baseline.exit }));
    if (!last.parts) await this.folder.run({ command, rest: { parts, exit: last.exit } });
    trials.signal.throwIfAborted();
    return true;
  }

  /** Rows that were added to a fixture are no change to the checks if the fixture as it was still passes. */
  private async runOriginalTests(): Promise<void> {
    const { trials, last } = this;
    const { evidence } = trials;
    const addsRows = standingAlterations(evidence).some(({ kind }) => kind === 'rows');
    if (!addsRows || !hasChangedCode(evidence) || !last) return;
    if (verdictOf(last) !== 'passed' && comparisonOf(evidence, this.name, last)?.kind === 'worse')
      return;
    const job = trials.wholeJob(this.command, last.parts && { parts: this.parts, exit: 0 });
    const { key } = await trials.plan();
    if ((await trials.earlier('original-tests', job)).some(({ trial }) => trial?.key === key))
      return;
    const run = await trials.runToCount('original-tests', job);
    if (verdictOf(run) !== 'passed') await this.takeBaseline(job);
  }
}
