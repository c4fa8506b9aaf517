import { messageOf } from '../../base/errors';
import type { Ports } from '../../model/ports';
import { isArriving, isOver } from '../../model/queries';
import { obstacleTo } from '../../tasks/rules/allowed';
import { expiredEntries, recordEnd } from '../rules/triggers';
import { isTriggered, openRuns, type Run, type Schedule } from '../state/schedule';
import type { RunLauncher, Stores } from './run-launcher';

/** Puts the runs that have ended into their schedule's history. */
export class RunFiler {
  constructor(
    private readonly ports: Ports,
    private readonly stores: Stores,
    private readonly launcher: RunLauncher,
  ) {}

  fileEnded(id: string): void {
    const { tasks, schedules } = this.stores;
    for (const run of openRuns(schedules.get(id))) {
      if (this.launcher.isLaunching(run)) continue;
      if (this.launcher.isUnstarted(run)) {
        if (isTriggered(run)) continue;
        // A manual run that did not start is not retried, because no user action is.
        this.discard(run.task);
      }
      const task = tasks.find(run.task);
      if (!task || (isOver(task) && !isArriving(task))) this.file(id, run);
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

  private file(id: string, run: Run): void {
    const { tasks, schedules } = this.stores;
    schedules.emit(id, ...recordEnd(schedules.get(id), run, tasks.find(run.task)));
    this.trim(schedules.get(id));
  }

  private discard(task: string): void {
    if (this.stores.tasks.summary(task)) this.stores.tasks.remove(task);
  }
}
