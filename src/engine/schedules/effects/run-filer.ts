import { messageOf } from '../../base/errors';
import type { Ports } from '../../model/ports';
import { isOver } from '../../model/queries';
import type { Task } from '../../model/task';
import { isVerified } from '../../results/state/worktrees';
import { obstacleTo } from '../../tasks/rules/allowed';
import { expiredEntries, recordEnd } from '../rules/triggers';
import { isTriggered, openRuns, type Run, type Schedule } from '../state/schedule';
import type { RunLauncher, Stores } from './run-launcher';

/** Puts the runs that have ended into their schedule's history, and their results on branches. */
export class RunFiler {
  /** The tasks whose branches are being made. */
  private readonly committing = new Set<string>();
  private closed = false;

  constructor(
    private readonly ports: Ports,
    private readonly stores: Stores,
    private readonly launcher: RunLauncher,
  ) {}

  get isBusy(): boolean {
    return this.committing.size > 0;
  }

  close(): void {
    this.closed = true;
  }

  fileEnded(id: string): void {
    const { tasks, schedules } = this.stores;
    for (const run of openRuns(schedules.get(id))) {
      if (this.launcher.isLaunching(run) || this.committing.has(run.task)) continue;
      if (this.launcher.isUnstarted(run)) {
        if (isTriggered(run)) continue;
        // A manual run that did not start is not retried, because no user action is.
        this.discard(run.task);
      }
      const task = tasks.find(run.task);
      if (task && !isOver(task)) continue;
      if (!task || !isForBranch(task)) this.file(id, run);
      else if (!tasks.summary(task.id)?.live) void this.commitAndFile(id, run);
    }
  }

  trim(schedule: Schedule): void {
    const positions = expiredEntries(schedule, (id) => {
      const task = this.stores.tasks.find(id);
      return task !== undefined && obstacleTo(task, 'delete') !== undefined;
    });
    if (positions.length === 0) return;
    try {
      for (const entry of positions.map((position) => schedule.history[position]))
        if (entry?.kind === 'run') this.discard(entry.task);
      this.stores.schedules.emit(schedule.id, { type: 'history-trimmed', positions });
    } catch (error) {
      // A history that is too long is no reason to hold up a run.
      this.ports.log.warn(`Old runs could not be removed. ${messageOf(error)}`);
    }
  }

  private file(id: string, run: Run, branchProblem?: string): void {
    const { tasks, schedules } = this.stores;
    const task = tasks.find(run.task);
    schedules.emit(id, ...recordEnd(schedules.get(id), run, { task, branchProblem }));
    this.trim(schedules.get(id));
  }

  private async commitAndFile(id: string, run: Run): Promise<void> {
    const { task } = run;
    this.committing.add(task);
    const problem = await this.commit(task).then(() => undefined, messageOf);
    this.committing.delete(task);
    try {
      if (!this.closed && this.stores.schedules.summary(id)) this.file(id, run, problem);
    } catch (error) {
      this.ports.report(error);
    }
  }

  private async commit(id: string): Promise<void> {
    const { tasks, results } = this.stores;
    if (obstacleTo(tasks.get(id), 'commit')) return;
    await results.use(id, async ({ committer }) => {
      const { name, message } = await committer.preview(id, {});
      // Every run of a schedule would otherwise propose the same name.
      const request = { name: `${name}-${id.slice(-6)}`, message };
      await committer.commit(id, { ...request, inclusion: 'none', unattended: true });
    });
  }

  private discard(task: string): void {
    if (this.stores.tasks.summary(task)) this.stores.tasks.remove(task);
  }
}

function isForBranch(task: Task): boolean {
  const { origin, branch } = task;
  return (
    origin?.kind === 'run' && origin.toBranch === true && !branch && isVerified(task, undefined)
  );
}
