import { messageOf, WriteFailed } from '../../base/errors';
import { needsProjectChecks, needsRun } from '../../evidence/check-list';
import { evidenceOf, hasCheck, nameIn } from '../../evidence/evidence';
import { hasChangedCode } from '../../evidence/proof/changed-code';
import { isControlDue } from '../../evidence/proof/testing';
import type { DeletedWork, FolderState } from '../../model/evidence';
import type { Evidence } from '../../model/playbook';
import type { Ports } from '../../model/ports';
import {
  changeCount,
  conversationOf,
  findStep,
  hasWorkLeftToRun,
  isHaltingAll,
  isUnderway,
  usersChecks,
} from '../../model/queries';
import type { Task } from '../../model/task';
import { restateResult } from '../../results/rules/update';
import { isUntracked } from '../../results/state/omissions';
import { isCopying, type Worktree } from '../../results/state/worktree';
import { findWorktree } from '../../results/state/worktrees';
import { conclude, concludeWithoutProof } from '../rules/closing';
import type { Job } from './check-job';
import type { CheckRunner, RunOptions } from './check-runner';
import { lostWork, unresolvedIn } from './lost-work';
import { shareAcceptedFailures } from './proof/accepted-failures';
import { ControlRun } from './proof/control-run';
import { Explainer, type OwnFolder } from './proof/explainer';
import { makeStartingFiles } from './proof/starting-files';
import type { TrialWorktrees } from './proof/trial-folder';
import { type Site, type TrialParts, Trials } from './proof/trials';
import type { Recorder, TaskConversation } from './recorder';
import type { TaskStore } from './store';
import { unagreedDeletionsBy } from './user-work';

const snapshotsCompared = 50;

/** One check's output can make another stale, and the user can edit meanwhile. */
const mostRounds = 3;

interface Parts {
  recorder: Recorder;
  runner: CheckRunner;
  results: TrialWorktrees & { noteOmissions(task: string, worktree: Worktree): Promise<void> };
}

/** Decides when a task's checks are run, and hands the facts of Checking to the closing rules. */
export class Checker {
  private readonly recorder: Recorder;
  private readonly runner: CheckRunner;
  private readonly results: Parts['results'];
  private readonly trialParts: TrialParts;

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    { recorder, runner, results }: Parts,
  ) {
    this.recorder = recorder;
    this.runner = runner;
    this.results = results;
    this.trialParts = { ports, tasks, runner, recorder, worktrees: results };
  }

  /** Ends Checking. */
  async check(taskId: string, call: string, signal: AbortSignal): Promise<void> {
    const task = this.tasks.get(taskId);
    if (task.phase.kind !== 'checking') return;
    const site = { task: taskId, directory: task.directory };
    let folderState: FolderState;
    try {
      const own = findWorktree(task, taskId);
      if (own) await this.results.noteOmissions(taskId, own);
      if (!hasWorkLeftToRun(task)) await this.catchUp(site, signal, { closing: true });
      await this.recheckStepWorktree(task, signal);
      // Whoever goes on with the task runs them again. A run that was cut is no verdict.
      if (signal.aborted) return;
      const state = await this.folderState(site);
      this.spareQuestions(site, state);
      const { trees } = this.ports;
      folderState = {
        ...state,
        lost: await lostWork(trees, this.tasks.get(taskId), state.snapshot),
        unreadable: await trees.unreadableIn(state.snapshot),
        unresolved: unresolvedIn(this.ports, task),
        deleted: own && (await this.deletionsIn(this.tasks.get(taskId))),
      };
    } catch (error) {
      if (error instanceof WriteFailed) throw error;
      return this.tasks.commit(taskId, (tx) => concludeWithoutProof(tx, call, messageOf(error)));
    }
    this.tasks.commit(taskId, (tx) => conclude(tx, call, folderState));
  }

  /** Brings the checks up to date before a verifier or the coordinator is told of them. If they cannot be run, closing says so. */
  async checkAhead(taskId: string, signal: AbortSignal): Promise<void> {
    const task = this.tasks.get(taskId);
    await this.orLog(
      this.catchUp({ task: taskId, directory: task.directory }, signal, { closing: true }),
    );
    if (!signal.aborted) this.noteRun(taskId, changeCount(task));
  }

  /** Runs the checks for a conversation, for as long as its turn lasts. */
  async checkFor({ task, ref }: TaskConversation): Promise<void> {
    const { step, directory } = conversationOf(this.tasks.get(task), ref);
    const abort = new AbortController();
    const follow = (): void => {
      const now = this.tasks.find(task);
      const retired = now && findStep(now, step)?.status === 'retired';
      if (
        !now ||
        retired ||
        !isUnderway(now) ||
        !conversationOf(now, ref).inTurn ||
        isHaltingAll(now)
      )
        abort.abort();
    };
    follow();
    const unsubscribe = this.tasks.changed.on(follow);
    await this.catchUp({ task, step, directory }, abort.signal, { closing: false }).finally(
      unsubscribe,
    );
  }

  /** Makes the worktree in which a model can run its own commands on the starting files, unless there is one. */
  offerStartingFiles(taskId: string): Promise<void> {
    const { directory } = this.tasks.get(taskId);
    const abort = new AbortController();
    const unsubscribe = this.tasks.changed.on(() => {
      const task = this.tasks.find(taskId);
      if (!task || !isUnderway(task)) abort.abort();
    });
    const make = async (): Promise<void> => {
      if (this.tasks.get(taskId).startingFiles || abort.signal.aborted) return;
      const state = await this.folderState({ task: taskId, directory });
      await makeStartingFiles(this.trialParts, taskId, state, abort.signal);
    };
    return this.orLog(this.runner.inTurn(directory, make)).finally(unsubscribe);
  }

  private deletionsIn(task: Task): Promise<DeletedWork[]> {
    const { changes, volatile } = evidenceOf(task);
    const { omissions } = findWorktree(task, task.id) ?? {};
    const suspects = changes.filter(
      ({ path }) => !volatile.has(path) && !isUntracked(omissions, path),
    );
    return unagreedDeletionsBy(this.ports, task, suspects, changes);
  }

  private catchUp(
    site: Site,
    signal: AbortSignal,
    { closing }: { closing: boolean },
  ): Promise<void> {
    const evidence = (): Evidence => evidenceOf(this.tasks.get(site.task), site.directory);
    const wanted = (): string[] => {
      const { task, project, required } = evidence();
      const names = [...(closing && !needsProjectChecks(evidence()) ? [] : project), ...required];
      return usersChecks(task).filter((text) => hasCheck(names, nameIn(site.directory, text)));
    };
    if (wanted().length === 0) return Promise.resolve();
    return this.runner.inTurn(site.directory, async () => {
      const isCopied = ({ worktrees }: Task): boolean =>
        !worktrees.some((each) => each.directory === site.directory && isCopying(each));
      await this.tasks.until(site.task, isCopied, signal);
      const after = changeCount(this.tasks.get(site.task));
      for (let round = 0; round < mostRounds && !signal.aborted; round++) {
        const state = await this.folderState(site);
        const due = wanted().filter((text) =>
          needsRun(evidence(), nameIn(site.directory, text), state),
        );
        if (round > 0 && due.length === 0) break;
        const trials = new Trials(this.trialParts, site, state, signal);
        await this.runRound(trials, { due, wanted: wanted(), closing }).finally(() =>
          trials.close(),
        );
      }
      if (!signal.aborted && site.directory === this.tasks.get(site.task).directory)
        this.noteRun(site.task, after);
    });
  }

  /** Runs the checks that are due, with the control run beside them, and then whatever explains their results. */
  private async runRound(
    trials: Trials,
    { due, wanted, closing }: { due: string[]; wanted: string[]; closing: boolean },
  ): Promise<void> {
    const { site, signal } = trials;
    const folder: OwnFolder = {
      run: (job, manner) => this.run(job, site, { signal, manner }),
      state: () => this.folderState(site),
    };
    const control = isControlDue(trials.evidence) ? new ControlRun(trials) : undefined;
    // The plan must see the folder before a check writes in it.
    if (control) await trials.plan().catch(() => {});
    const runDue = async (): Promise<void> => {
      for (const command of due) await folder.run({ command });
    };
    for (const ended of await Promise.allSettled([runDue(), control?.begin()]))
      if (ended.status === 'rejected') throw ended.reason;

    const repeats = closing || hasChangedCode(trials.evidence);
    for (const command of wanted)
      if (!signal.aborted)
        await this.orLog(new Explainer(trials, folder, command).explain({ repeats }), signal);
    if (signal.aborted) return;
    const state = await folder.state();
    this.spareQuestions(site, state);
    await this.orLog(control?.finish(state), signal);
  }

  private spareQuestions({ task, directory }: Site, state: FolderState): void {
    const evidence = evidenceOf(this.tasks.get(task), directory);
    this.tasks.emit(task, ...shareAcceptedFailures(this.ports.checkStore, evidence, state));
  }

  private async run(job: Job, site: Site, options: RunOptions): Promise<void> {
    const isWanted = (): boolean => usersChecks(this.tasks.get(site.task)).includes(job.command);
    if (options.signal.aborted || !isWanted()) return;
    const removed = new AbortController();
    const unsubscribe = this.tasks.changed.on(({ id, events }) => {
      if (id === site.task && events.length > 0 && !isWanted()) removed.abort();
    });
    const signal = AbortSignal.any([options.signal, removed.signal]);
    await this.runner.run(job, site, { ...options, signal }).finally(unsubscribe);
  }

  /** No model reports on a step's own worktree that was merged cleanly, so its checks are run here. */
  private async recheckStepWorktree(task: Task, signal: AbortSignal): Promise<void> {
    const round = task.rounds.at(-1);
    const worktree = findWorktree(task, round?.worktree);
    if (!worktree?.purpose.step || round?.kind !== 'update' || round.conflicts?.length) return;
    const site = { task: task.id, directory: worktree.directory, step: worktree.purpose.step };
    await this.catchUp(site, signal, { closing: false });
    const folderState = await this.folderState(site);
    if (!signal.aborted)
      this.tasks.commit(task.id, (tx) => restateResult(tx, worktree, folderState));
  }

  private noteRun(taskId: string, after: number): void {
    if (after > this.tasks.get(taskId).checkedAfter)
      this.tasks.emit(taskId, { type: 'checks-run', after });
  }

  private folderState({ task, directory }: Site): Promise<FolderState> {
    return this.recorder.folderState(this.tasks.get(task), directory, snapshotsCompared);
  }

  private async orLog(work: Promise<void> | undefined, signal?: AbortSignal): Promise<void> {
    await work?.catch((error: unknown) => {
      if (error instanceof WriteFailed) throw error;
      if (!signal?.aborted) this.ports.log.warn(`The checks could not be run: ${messageOf(error)}`);
    });
  }
}
