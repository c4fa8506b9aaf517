import { second, sleep } from '../../base/clock';
import { messageOf, WriteFailed } from '../../base/errors';
import { needsRun } from '../../evidence/check-list';
import { evidenceOf, nameIn, sameCheck } from '../../evidence/evidence';
import { trimmed } from '../../evidence/runs';
import type { CheckName, Command, DeletedWork, FolderState } from '../../model/evidence';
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
import { activitiesIn } from '../../results/state/rounds';
import { isUntracked } from '../../results/state/omissions';
import { isCopying, type Worktree } from '../../results/state/worktree';
import { findWorktree } from '../../results/state/worktrees';
import { conclude, concludeWithoutProof } from '../rules/closing';
import { writerIn } from '../rules/dispatch';
import type { CheckRunner, CheckSite } from './check-runner';
import { lostWork, unresolvedIn } from './lost-work';
import type { Recorder, TaskConversation } from './recorder';
import type { TaskStore } from './store';
import { unagreedDeletionsBy } from './user-work';

const snapshotsCompared = 50;

/** One check's output can make another stale, and the user can edit meanwhile. */
const mostRounds = 3;

type Site = CheckSite & { task: string };

interface Parts {
  recorder: Recorder;
  runner: CheckRunner;
  results: { noteOmissions(task: string, worktree: Worktree): Promise<void> };
}

/** Decides when a task's checks are run, and hands the facts of Checking to the closing rules. */
export class Checker {
  private readonly recorder: Recorder;
  private readonly runner: CheckRunner;
  private readonly results: Parts['results'];

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    { recorder, runner, results }: Parts,
  ) {
    this.recorder = recorder;
    this.runner = runner;
    this.results = results;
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

  /** Runs the project checks on the starting files, unless a result for those files is at hand. */
  async takeBaseline(taskId: string, signal: AbortSignal): Promise<void> {
    const site = { task: taskId, directory: this.tasks.get(taskId).directory };
    const lacking = (): string[] => {
      const task = this.tasks.get(taskId);
      const evidence = evidenceOf(task);
      const lacks = (text: string): boolean => {
        const name = nameIn(site.directory, text);
        const last = evidence.lastRunOf(name);
        // Only a run that others disturbed is worth making again.
        const isUntried = !last || !activitiesIn(task).commands.includes(last);
        return !evidence.baselineOf(name) && (isUntried || last.meanwhile !== undefined);
      };
      return evidence.touched.length > 0 ? [] : (task.setup.checks ?? []).filter(lacks);
    };
    const runAll = async (): Promise<void> => {
      for (let round = 0; round < mostRounds && !signal.aborted && lacking().length > 0; round++) {
        await this.untilNobodyWrites(site.directory, signal);
        await this.runner.inTurn(site.directory, async () => {
          for (const command of lacking())
            if (!(await this.reuse(site, command))) await this.run(site, command, signal);
        });
      }
    };
    await this.orLog(runAll());
    if (!signal.aborted && this.tasks.get(taskId).baseline === 'wanted')
      this.tasks.emit(taskId, { type: 'baseline-changed', baseline: 'over' });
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
    const wanted = (evidence: Evidence): CheckName[] => [
      // A task that changed nothing has no need of the project checks.
      ...(closing && evidence.touched.length === 0 ? [] : evidence.project),
      ...evidence.required,
    ];
    const due = async (): Promise<string[]> => {
      const folderState = await this.folderState(site);
      const evidence = evidenceOf(this.tasks.get(site.task), site.directory);
      const names = wanted(evidence).filter((name) => needsRun(evidence, name, folderState));
      return usersChecks(evidence.task).filter((text) =>
        names.some((name) => sameCheck(name, nameIn(site.directory, text))),
      );
    };
    if (wanted(evidenceOf(this.tasks.get(site.task), site.directory)).length === 0)
      return Promise.resolve();
    return this.runner.inTurn(site.directory, async () => {
      const isCopied = ({ worktrees }: Task): boolean =>
        !worktrees.some((each) => each.directory === site.directory && isCopying(each));
      await this.tasks.until(site.task, isCopied, signal);
      const after = changeCount(this.tasks.get(site.task));
      for (let round = 0; round < mostRounds && !signal.aborted; round++) {
        const commands = await due();
        if (commands.length === 0) break;
        for (const command of commands) await this.run(site, command, signal);
      }
      if (!signal.aborted && site.directory === this.tasks.get(site.task).directory)
        this.noteRun(site.task, after);
    });
  }

  private async run(site: Site, command: string, signal: AbortSignal): Promise<void> {
    const isWanted = (): boolean => usersChecks(this.tasks.get(site.task)).includes(command);
    if (signal.aborted || !isWanted()) return;
    const removed = new AbortController();
    const unsubscribe = this.tasks.changed.on(({ id, events }) => {
      if (id === site.task && events.length > 0 && !isWanted()) removed.abort();
    });
    await this.runner
      .run(command, site, AbortSignal.any([signal, removed.signal]))
      .finally(unsubscribe);
  }

  private async reuse(site: Site, command: string): Promise<boolean> {
    const { trees, clock } = this.ports;
    const { task, directory } = site;
    const snapshot = await trees.take(directory);
    const kept = this.runner.kept(directory, command, snapshot);
    if (!kept) return false;
    const { exit, output, durationMs, results } = kept;
    const run: Command = {
      exit,
      output,
      durationMs,
      results: results && trimmed(results, []),
      call: this.ports.newId(),
      command,
      directory,
      folder: directory,
      startedAt: clock.now(),
      changes: [],
      snapshots: { before: snapshot, after: snapshot },
      reused: true,
    };
    this.tasks.emit(task, { type: 'command-ran', command: run });
    return true;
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

  private async untilNobodyWrites(directory: string, signal: AbortSignal): Promise<void> {
    while (!signal.aborted && writerIn(this.tasks.live(), directory))
      await sleep(this.ports.clock, second / 4);
  }

  private async orLog(work: Promise<void>): Promise<void> {
    await work.catch((error: unknown) => {
      if (error instanceof WriteFailed) throw error;
      this.ports.log.warn(`The checks could not be run: ${messageOf(error)}`);
    });
  }
}
