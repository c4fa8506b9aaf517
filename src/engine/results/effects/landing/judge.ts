import { difference, intersection, uniq } from 'lodash-es';
import { narrowed } from '../../../evidence/invocations/narrowing';
import { problemsIn } from '../../../evidence/known-failures';
import { leafOf } from '../../../evidence/results/tally';
import { failureOutput, failuresIn, summaryOf, verdictOf } from '../../../evidence/runs';
import { isTestSource } from '../../../evidence/commands';
import type { CommandOutcome } from '../../../model/evidence';
import { namesDependencies } from '../../../model/file-kinds';
import type { Ports } from '../../../model/ports';
import type { Task } from '../../../model/task';
import { pathsOf } from '../../../model/trees';
import { fromFolder } from '../../../reports/activity';
import { readerIn } from '../../../tasks/loop/check-job';
import type { CheckRunner } from '../../../tasks/loop/check-runner';
import { proofOf } from '../../state/proof';
import type { Recheck } from '../../state/result';
import { isGivenUp } from '../../state/worktree';
import { failsAlike, finalRunOf, runToEnd } from '../rechecker';
import { apartId, type SetUp, SetUpFailed } from '../set-up';
import { type Candidate, type Layer, testsAddedBy } from './candidates';

export interface Failure {
  /** Empty if the worktree's set-up command failed. */
  command: string;
  tests: string[];
  isUnrun?: true;
  excerpt: string;
}

export type Verdict = { checks: Recheck[]; failure?: undefined } | { failure: Failure };

export interface Site {
  /** The snapshot that the results are merged onto, and the commit that it lies on. */
  start: string;
  commit?: string;
  /** The worktree is set up as for this task. */
  lead: Task;
  signal: AbortSignal;
  onRun(command: string, results: number): void;
}

/** Says whether some merged results pass together. No check is run twice on the same files. */
export class Judge {
  private readonly runs = new Map<string, CommandOutcome>();
  /** The snapshots on which whole checks have been run. */
  private readonly checked = new Set<string>();
  /** By check: how it ends on the starting files, once that has been asked. */
  private readonly baselines = new Map<string, CommandOutcome>();

  constructor(
    private readonly ports: Ports,
    private readonly parts: { runner: CheckRunner; setUp: SetUp },
    private readonly site: Site,
  ) {}

  get runsOfSuite(): number {
    return this.checked.size;
  }

  /** The checks are those of all the results. */
  async verdictOn(layers: Layer[]): Promise<Verdict> {
    const members = layers.map(({ candidate }) => candidate);
    const commands = uniq(members.flatMap(({ checks }) => checks));
    const runs = new Map<string, CommandOutcome>();
    try {
      await this.runLacking(layers, commands, (command, run) => {
        runs.set(command, run);
        return this.isAcceptable(members, command, run);
      });
    } catch (error) {
      if (!(error instanceof SetUpFailed)) throw error;
      return { failure: { command: '', tests: [], excerpt: error.message } };
    }
    const checks: Recheck[] = [];
    for (const [command, run] of runs) {
      if (!this.isAcceptable(members, command, run))
        return { failure: this.failureOf(members, command, run) };
      checks.push({
        command,
        outcome: verdictOf(run) === 'passed' ? 'passed' : 'as-before',
        ...summaryOf(run),
      });
    }
    const failure = (await this.lostTests(layers, runs)) ?? (await this.lostOfStart(layers, runs));
    return failure ? { failure } : { checks };
  }

  /** Returns whether a check is newly known to fail on the starting files too, which may excuse it. */
  async learnBaseline(layers: Layer[], command: string): Promise<boolean> {
    if (!command || this.baselines.has(command)) return false;
    const members = layers.map(({ candidate }) => candidate);
    const run = await this.inWorktree([], (directory) => this.run([], members, command, directory));
    this.baselines.set(command, run);
    return verdictOf(run) !== 'passed';
  }

  /** Runs a check on some test files alone. Returns undefined if it cannot be narrowed to any of them. */
  runOnly(layers: Layer[], command: string, files: string[]): Promise<CommandOutcome | undefined> {
    return this.inWorktree(layers, async (directory) => {
      const read = readerIn(this.ports, directory);
      const tests = files.flatMap((path) => {
        const text = read(path);
        return text === undefined ? [] : { path, text };
      });
      const invocations = narrowed(command, tests, read).slice(0, 1);
      if (invocations.length === 0) return undefined;
      const site = { directory, sandbox: this.site.lead.setup.sandbox };
      return this.parts.runner.runApart({ command, invocations }, site, {
        signal: this.site.signal,
      });
    });
  }

  /** A worktree is made only if some outcome is not known. `goesOn` ends the runs at the first failure. */
  private async runLacking(
    layers: Layer[],
    commands: string[],
    goesOn: (command: string, run: CommandOutcome) => boolean,
  ): Promise<void> {
    const members = layers.map(({ candidate }) => candidate);
    let isLacking = false;
    for (const command of commands) {
      const known = this.known(layers, command);
      if (!known) isLacking = true;
      else if (!goesOn(command, known)) return;
    }
    if (!isLacking) return;
    await this.inWorktree(layers, async (directory) => {
      // A check may need what an earlier one has built.
      for (const command of commands)
        if (!goesOn(command, await this.run(layers, members, command, directory))) return;
    });
  }

  /** Of earlier landings and tasks only a pass is taken, so that a flaky failure is not final. */
  private known(layers: Layer[], command: string): CommandOutcome | undefined {
    const snapshot = this.filesOf(layers);
    const kept = this.parts.runner.kept({ command }, { directory: this.directory, snapshot });
    return (
      this.runs.get(`${snapshot} ${command}`) ??
      (kept && verdictOf(kept) === 'passed' ? kept : undefined)
    );
  }

  private async run(
    layers: Layer[],
    members: Candidate[],
    command: string,
    directory: string,
  ): Promise<CommandOutcome> {
    const { signal, lead } = this.site;
    const owner = members.find(({ checks }) => checks.includes(command));
    const final = owner && finalRunOf(owner.task, command, owner.worktree);
    const site = { directory, sandbox: (owner?.task ?? lead).setup.sandbox };
    this.site.onRun(command, layers.length);
    const run = await runToEnd(this.ports, this.parts.runner, { command, site, signal, final });
    signal.throwIfAborted();
    if (!run) throw new Error(`\`${command}\` was not run.`);
    this.checked.add(this.filesOf(layers));
    this.runs.set(`${this.filesOf(layers)} ${command}`, run);
    return run;
  }

  private inWorktree<T>(layers: Layer[], work: (directory: string) => Promise<T>): Promise<T> {
    const { lead, commit, signal } = this.site;
    const place = { setup: lead.setup, start: { files: this.filesOf(layers), commit }, signal };
    return this.parts.setUp.inWorktreeApart(place, async (directory) => {
      // What a task has installed is among its ignored files, which the user's copies lack.
      for (const {
        candidate: { worktree },
        changes,
      } of layers)
        if (worktree && !isGivenUp(worktree) && changes.some(({ path }) => namesDependencies(path)))
          await this.ports.worktrees.passOnIgnored({
            lane: apartId,
            task: worktree.id,
            giver: 'task',
            except: worktree.omissions?.included ?? [],
          });
      return work(directory);
    });
  }

  /** A failure is excused if it is no worse than for each result alone, or than on the starting files. */
  private isAcceptable(members: Candidate[], command: string, run: CommandOutcome): boolean {
    if (verdictOf(run) === 'passed') return true;
    const failing = failuresIn(run).map(leafOf);
    if (members.some(({ ownTests }) => intersection(ownTests, failing).length > 0)) return false;
    const owners = members.filter(({ checks }) => checks.includes(command));
    const isAsAlone = owners.every(({ task, worktree }) => {
      const final = finalRunOf(task, command, worktree);
      return final !== undefined && failsAlike(run, this.directory, final);
    });
    const baseline = this.baselines.get(command);
    const isShownByIt = owners.some(({ task, worktree }) => {
      const proof = proofOf(task, worktree);
      return (
        proof.kind === 'tested' &&
        proof.showing.check === command &&
        /^(check|findings)$/.test(proof.showing.kind)
      );
    });
    return (
      isAsAlone ||
      (baseline !== undefined &&
        !isShownByIt &&
        failsAlike(run, this.directory, { ...baseline, directory: this.directory }))
    );
  }

  private failureOf(members: Candidate[], command: string, run: CommandOutcome): Failure {
    const finals = members.flatMap(
      ({ task, worktree }) => finalRunOf(task, command, worktree) ?? [],
    );
    const isOld = (name: string): boolean =>
      finals.every((final) => problemsIn(final).includes(name));
    const news = problemsIn(run).filter((name) => !isOld(name));
    const tests = (news.length > 0 ? news : problemsIn(run)).slice(0, 20);
    const excerpt = fromFolder(failureOutput(run, { failing: tests }), this.directory);
    return { command, tests, excerpt };
  }

  /** A suite also passes when one result has switched off the tests of another. */
  private async lostTests(
    layers: Layer[],
    runs: Map<string, CommandOutcome>,
  ): Promise<Failure | undefined> {
    const members = layers.map(({ candidate }) => candidate);
    const read = [...runs.values()].flatMap(({ results }) => results ?? []);
    const passing = read.every((each) => each.passing)
      ? read.flatMap((each) => each.passing ?? [])
      : undefined;
    // A follow-up holds the earlier task's work, and may have changed its tests.
    const included = members.map(({ worktree }) => worktree?.state.base?.includes?.task);
    for (const member of members.filter(({ task }) => !included.includes(task.id))) {
      const proof = proofOf(member.task, member.worktree);
      const shownBy =
        proof.kind === 'tested' && runs.has(proof.showing.check) && proof.showing.check;
      const command = shownBy || (member.checks[0] ?? '');
      const tests =
        passing && read.length > 0 ? member.ownTests.filter((name) => !passing.includes(name)) : [];
      if (tests.length > 0) return { command, tests, isUnrun: true, excerpt: '' };
      const isInDoubt =
        !passing &&
        members.some((other) => other !== member && other.task.closing?.checkChanges?.length);
      const files = pathsOf(member.changes).filter(isTestSource);
      const alone = shownBy && isInDoubt ? await this.runOnly(layers, command, files) : undefined;
      if (alone && verdictOf(alone) !== 'passed' && !this.isAcceptable([member], command, alone))
        return { ...this.failureOf([member], command, alone), tests: member.ownTests };
    }
    return undefined;
  }

  /** Likewise for tests that came into the starting files after a result had changed the checks. */
  private async lostOfStart(
    layers: Layer[],
    runs: Map<string, CommandOutcome>,
  ): Promise<Failure | undefined> {
    for (const { task, worktree } of layers.map(({ candidate }) => candidate)) {
      const began = task.closing?.checkChanges?.length && worktree?.state.base?.copied;
      const since = began ? await this.ports.trees.diff(began, this.site.start) : [];
      if (!pathsOf(since).some(isTestSource)) continue;
      const isNew = await testsAddedBy(this.ports, since);
      for (const [command, { results }] of runs) {
        if (!results?.passing) continue;
        await this.learnBaseline(layers, command);
        const before = this.baselines.get(command)?.results?.passing ?? [];
        const tests = difference(before.filter(isNew), results.passing);
        if (tests.length > 0) return { command, tests, isUnrun: true, excerpt: '' };
      }
    }
    return undefined;
  }

  private filesOf(layers: Layer[]): string {
    return layers.at(-1)?.files ?? this.site.start;
  }

  private get directory(): string {
    return this.ports.worktrees.folderOf(apartId);
  }
}
