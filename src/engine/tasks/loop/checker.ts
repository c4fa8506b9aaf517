import pLimit, { type LimitFunction } from 'p-limit';
import { second, sleep } from '../../base/clock';
import { messageOf, Unavailable, WriteFailed } from '../../base/errors';
import { needsRun } from '../../evidence/check-list';
import { evidenceOf, nameIn, sameCheck } from '../../evidence/evidence';
import { newLinesIn, trimmed, verdictOf } from '../../evidence/runs';
import type { CheckName, Command, FolderState } from '../../model/evidence';
import type { Evidence } from '../../model/playbook';
import type { KeptRun, Ports, UserCommandOutcome } from '../../model/ports';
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
import { conclude, concludeWithoutProof } from '../rules/closing';
import { writerIn } from '../rules/dispatch';
import type { LiveWork } from './live';
import { lostWork, unresolvedIn } from './lost-work';
import type { Recorder, TaskConversation } from './recorder';
import type { TaskStore } from './store';

const snapshotsCompared = 50;

/** One check's output can make another stale, and the user can edit meanwhile. */
const mostRounds = 3;

/** Where the user's checks are run, and for whom. */
interface Site {
  task: string;
  directory: string;
  step?: string;
}

/** Runs the user's checks for a task, and hands the facts of Checking to the closing rules. */
export class Checker {
  /** By folder. Two suites in one folder would get in each other's way, and one's result may serve both. */
  private readonly queues = new Map<string, LimitFunction>();
  private readonly lifetime = new AbortController();

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly recorder: Recorder,
    private readonly live: LiveWork,
  ) {}

  close(): void {
    this.lifetime.abort();
  }

  /** Ends Checking. */
  async check(taskId: string, call: string, signal: AbortSignal): Promise<void> {
    const task = this.tasks.get(taskId);
    if (task.phase.kind !== 'checking') return;
    const site = { task: taskId, directory: task.directory };
    let folderState: FolderState;
    try {
      if (!hasWorkLeftToRun(task)) await this.catchUp(site, signal, { closing: true });
      await this.recheckApart(task, signal);
      // Whoever goes on with the task runs them again. A run that was cut is no verdict.
      if (signal.aborted) return;
      const state = await this.folderState(site);
      const { snapshots } = this.ports;
      folderState = {
        ...state,
        lost: await lostWork(snapshots, this.tasks.get(taskId), state.snapshot),
        unreadable: await snapshots.unreadableIn(state.snapshot),
        unresolved: unresolvedIn(this.ports, task),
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
        await this.inTurn(site.directory, async () => {
          for (const command of lacking())
            if (!(await this.reuse(site, command))) await this.run(site, command, signal);
        });
      }
    };
    await this.orLog(runAll());
    if (!signal.aborted && this.tasks.get(taskId).baseline === 'wanted')
      this.tasks.emit(taskId, { type: 'baseline-changed', baseline: 'over' });
  }

  /** Runs a check for the user, with no task. The next task on the same files takes it as its baseline. */
  runAlone(command: string, signal: AbortSignal): Promise<KeptRun> {
    const { directory, snapshots, clock } = this.ports;
    // It may be waiting its turn behind a task's check.
    const cancelled = new Promise<KeptRun>((resolve) =>
      signal.addEventListener('abort', () =>
        resolve({ exit: 'interrupted', output: '', durationMs: 0 }),
      ),
    );
    const ended = this.inTurn(directory, async () => {
      if (signal.aborted) return cancelled;
      const before = await snapshots.take(directory);
      const startedAt = clock.now();
      const run = {
        ...(await this.execute(command, { directory }, signal)),
        durationMs: clock.now() - startedAt,
      };
      if ((await snapshots.take(directory)) === before)
        this.keep([directory, command, before], run);
      return run;
    });
    return Promise.race([ended, cancelled]);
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
    return this.inTurn(site.directory, async () => {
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
    const { directory } = site;
    this.requireTrust();
    const action = {
      kind: 'command',
      call: this.ports.newId(),
      command,
      folder: directory,
    } as const;
    await this.recorder.started(site, action);
    const removed = new AbortController();
    const unsubscribe = this.tasks.changed.on(({ id, events }) => {
      if (id === site.task && events.length > 0 && !isWanted()) removed.abort();
    });
    const outcome = await this.execute(
      command,
      site,
      AbortSignal.any([signal, removed.signal]),
    ).finally(unsubscribe);
    const { whole, ...recorded } = outcome;
    const before = this.outputOfBaseline(site, command);
    const newLines = whole && before ? newLinesIn(whole, before) : undefined;
    await this.recorder.ended(site, { ...action, ...recorded, newLines });

    const { snapshots, meanwhile, changes, durationMs } =
      this.tasks.get(site.task).commands.findLast(({ call }) => call === action.call) ?? {};
    if (!snapshots || meanwhile || changes?.some(({ from }) => from !== null)) return;
    for (const snapshot of new Set([snapshots.before, snapshots.after]))
      this.keep([directory, command, snapshot], { ...outcome, durationMs: durationMs ?? 0 });
  }

  private outputOfBaseline({ task, directory }: Site, command: string): string | undefined {
    const baseline = evidenceOf(this.tasks.get(task), directory).baselineOf(
      nameIn(directory, command),
    );
    const key = baseline?.snapshots && [directory, command, baseline.snapshots.before];
    return key && this.ports.checkStore.result(key)?.whole;
  }

  private async reuse(site: Site, command: string): Promise<boolean> {
    const { snapshots, checkStore, clock } = this.ports;
    const { task, directory } = site;
    const snapshot = await snapshots.take(directory);
    const kept = checkStore.result([directory, command, snapshot]);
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

  /** What could not run, or was cut, says nothing about the files. */
  private keep(key: string[], run: KeptRun): void {
    if (typeof run.exit !== 'number' || verdictOf(run) === 'missing') return;
    try {
      this.ports.checkStore.keep(key, run);
    } catch (error) {
      this.ports.log.warn(`Could not keep a check's result: ${messageOf(error)}`);
    }
  }

  private execute(
    command: string,
    { directory, task, step }: Pick<Site, 'directory'> & Partial<Site>,
    signal: AbortSignal,
  ): Promise<UserCommandOutcome> {
    const { settings, runUserCommand } = this.ports;
    this.requireTrust();
    const run = (onOutput?: (output: string) => void): Promise<UserCommandOutcome> =>
      runUserCommand(command, {
        directory,
        timeoutMs: settings.checkTimeoutMs(),
        signal: AbortSignal.any([signal, this.lifetime.signal]),
        pipefail: true,
        task,
        onOutput,
      });
    return task ? this.live.duringCheck({ task, step, command }, run) : run();
  }

  /** No model reports on a step's own worktree that was merged cleanly, so its checks are run here. */
  private async recheckApart(task: Task, signal: AbortSignal): Promise<void> {
    const round = task.rounds.at(-1);
    const worktree = task.worktrees.find(({ id, step }) => step && id === round?.worktree);
    if (!worktree || round?.kind !== 'update' || round.conflicts?.length) return;
    const site = { task: task.id, directory: worktree.directory, step: worktree.step };
    await this.catchUp(site, signal, { closing: false });
    const folderState = await this.folderState(site);
    if (!signal.aborted)
      this.tasks.commit(task.id, (tx) => restateResult(tx, worktree, folderState));
  }

  private requireTrust(): void {
    if (!this.ports.settings.trusted())
      throw new Unavailable('untrusted', 'Checks run only in a trusted workspace.');
  }

  private noteRun(taskId: string, after: number): void {
    if (after > this.tasks.get(taskId).checkedAfter)
      this.tasks.emit(taskId, { type: 'checks-run', after });
  }

  private folderState({ task, directory }: Site): Promise<FolderState> {
    return this.recorder.folderState(this.tasks.get(task), directory, snapshotsCompared);
  }

  private inTurn<T>(directory: string, work: () => Promise<T>): Promise<T> {
    const queue = this.queues.get(directory) ?? pLimit(1);
    this.queues.set(directory, queue);
    return queue(work);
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
