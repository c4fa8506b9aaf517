import { intersection } from 'lodash-es';
import stripAnsi from 'strip-ansi';
import { messageOf, Refusal } from '../../base/errors';
import { latestRunOf, nameIn, sameCheck } from '../../evidence/evidence';
import { partsToRun } from '../../evidence/invocations/rest';
import { compareWithBaseline, outputFingerprint } from '../../evidence/known-failures';
import { ranAndFailed, summaryOf, verdictOf } from '../../evidence/runs';
import type { Command, CommandOutcome } from '../../model/evidence';
import type { Ports } from '../../model/ports';
import { findStep, resultOf, usersChecks } from '../../model/queries';
import type { Task } from '../../model/task';
import { pathsOf } from '../../model/trees';
import { type Job, readerIn } from '../../tasks/loop/check-job';
import type { CheckRunner, CheckSite } from '../../tasks/loop/check-runner';
import type { TaskStore } from '../../tasks/loop/store';
import { mergeChecked } from '../rules/applying';
import type { Recheck } from '../state/result';
import type { Worktree } from '../state/worktree';
import { appliedWorktree } from '../state/worktrees';
import { branchOf } from './branch';
import type { SetUp } from './set-up';

/** Runs the user's checks on files that the task itself never saw: its branch, or a merge by hand. */
export class Rechecker {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly runner: CheckRunner,
    private readonly setUp: SetUp,
  ) {}

  async checkBranch(id: string, signal: AbortSignal): Promise<void> {
    const task = this.tasks.get(id);
    const { branch, tip } = await branchOf(this.ports, task);
    if (usersChecks(task).length === 0)
      throw new Refusal(
        'not-found',
        'You have set no checks for this task, and Taskwright does not run commands that a model wrote.',
        { reason: 'no-checks' },
      );
    const place = { setup: task.setup, start: { commit: tip }, signal };
    const checks = await this.setUp.inWorktreeApart(place, (directory) =>
      this.run(task, directory, signal),
    );
    const now = this.tasks.get(id).branch;
    if (now?.tip === branch.tip && !signal.aborted)
      this.tasks.emit(id, { type: 'branch-changed', branch: { ...now, checks } });
  }

  /** If the checks cannot be run on the merged files, none is recorded, and the report says that none has seen them. */
  async checkMerge(id: string, signal: AbortSignal): Promise<void> {
    const task = this.tasks.get(id);
    let checks: Recheck[] = [];
    try {
      const ran = (await this.holdsMerge(task))
        ? await this.run(task, this.ports.directory, signal)
        : [];
      // A pass does not hold for files that have changed meanwhile, but a failure is never hidden.
      const hasFailed = ran.some(({ outcome }) => outcome === 'failed');
      if (hasFailed || (await this.holdsMerge(task))) checks = ran;
    } catch (error) {
      this.ports.log.warn(`The merged files could not be checked. ${messageOf(error)}`);
    }
    if (!signal.aborted) this.tasks.commit(id, (tx) => mergeChecked(tx, checks));
  }

  /** Whether the files of a merge by hand are still as the user finished them. */
  private async holdsMerge(task: Task): Promise<boolean> {
    const { trees, directory } = this.ports;
    const { state } = appliedWorktree(task) ?? {};
    if (state?.kind !== 'applied' || !state.merged) return false;
    const since = await trees.diff(state.merged, await trees.take(directory));
    return intersection(pathsOf(since), pathsOf(state.changes)).length === 0;
  }

  private async run(task: Task, directory: string, signal: AbortSignal): Promise<Recheck[]> {
    const rechecks: Recheck[] = [];
    for (const command of usersChecks(task)) {
      const final = finalRunOf(task, command);
      const site = { directory, sandbox: task.setup.sandbox };
      const run = await runToEnd(this.ports, this.runner, { command, site, signal, final });
      if (!run) break;
      const asBefore = final !== undefined && failsAlike(run, directory, final);
      const outcome = verdictOf(run) === 'passed' ? 'passed' : asBefore ? 'as-before' : 'failed';
      // A branch's checks go into its pull request, where no output belongs.
      const isShown = outcome === 'failed' && directory === this.ports.directory;
      const output = isShown ? stripAnsi(run.output).trimEnd().slice(-2000) : undefined;
      rechecks.push({ command, outcome, output, ...summaryOf(run) });
    }
    return rechecks;
  }
}

/** The run by which a check was judged on a task's own final files. */
export function finalRunOf(task: Task, command: string, worktree?: Worktree): Command | undefined {
  const step = findStep(task, worktree?.purpose.step);
  const name = nameIn(task.directory, command);
  const own = (step ? resultOf(step) : task.closing)?.checks.find((check) =>
    sameCheck(check, name),
  );
  return own && latestRunOf(task, own);
}

/** A check that the task had to run in parts, as `final` shows, is compared in parts. */
export async function runToEnd(
  ports: Ports,
  runner: CheckRunner,
  {
    command,
    site,
    signal,
    final,
  }: { command: string; site: CheckSite; signal: AbortSignal; final?: Command },
): Promise<CommandOutcome | undefined> {
  const run = async (rest?: Job['rest']): Promise<CommandOutcome | undefined> =>
    (await runner.runAll([{ command, rest }], site, signal))[0]?.outcome;
  const whole = await run();
  const parts =
    whole && final?.parts && ranAndFailed(whole)
      ? partsToRun(command, readerIn(ports, site.directory))
      : [];
  return whole && parts.length > 0 ? run({ parts, exit: whole.exit }) : whole;
}

export function failsAlike(
  run: CommandOutcome,
  directory: string,
  final: CommandOutcome & Pick<Command, 'directory'>,
): boolean {
  const comparison = compareWithBaseline(run, final);
  const fingerprint = outputFingerprint({ ...run, directory });
  return (
    comparison.kind === 'as-before' ||
    (comparison.kind === 'unclear' &&
      fingerprint !== undefined &&
      fingerprint === outputFingerprint(final))
  );
}
