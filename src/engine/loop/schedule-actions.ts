import * as controls from '../rules/controls';
import { Refusal } from '../base/errors';
import type { Ports } from '../model/ports';
import { isHeld, isOver, isUnderway } from '../model/queries';
import type { Catalog } from '../model/runtime';
import { pendingRun, runsOf, type Schedule, type Terms } from '../model/schedule';
import type { Task } from '../model/task';
import { playbooks } from '../playbooks';
import {
  obstacleTo,
  requireAllowed,
  requireAllowedOnSchedule,
  type ScheduleAction,
} from '../rules/allowed';
import { requireInCatalog, requirePossible } from '../rules/drafts';
import { parseTerms } from '../rules/schedule-terms';
import type { Engine } from './engine';
import { defaultsOf } from './project-checks';
import type { Stores } from './scheduler';
import type { TaskActions } from './task-actions';

/** What a user can do to a schedule. None of it is ever retried for them. */
export class ScheduleActions {
  constructor(
    private readonly ports: Ports,
    private readonly stores: Stores & { actions: TaskActions },
    /** Throws unless it is running. */
    private readonly engine: () => Engine,
  ) {}

  /** A new schedule is paused. */
  create(
    draft: unknown,
    { id = this.ports.newId(), catalog }: { id?: string; catalog?: Catalog } = {},
  ): Schedule {
    this.engine();
    return this.stores.schedules.create(id, this.termsOf(draft, catalog));
  }

  edit(
    id: string,
    draft: unknown,
    { revision, catalog }: { revision: number; catalog?: Catalog },
  ): void {
    if (this.allowed(id, 'edit').revision !== revision) {
      throw new Refusal(
        'conflict',
        'The schedule was edited elsewhere after you opened it, so nothing was saved. Your text is still here.',
      );
    }
    const terms = this.termsOf(draft, catalog);
    // A due run that could not start is made again, since the edit may be what it was waiting for.
    const waiting = this.pendingTask(this.stores.schedules.get(id));
    if (waiting?.phase.kind === 'prepared') this.stores.tasks.remove(waiting.id);
    this.stores.schedules.emit(id, { type: 'edited', terms });
  }

  /** Also resumes a run that was paused with it, or cut by a restart. */
  async start(id: string): Promise<void> {
    const task = this.pendingTask(this.allowed(id, 'start'));
    const resumes = task !== undefined && isHeld(task);
    if (resumes) requireAllowed(task, 'resume');
    this.stores.schedules.emit(id, { type: 'phase-changed', phase: 'active' });
    if (!resumes) return;
    await this.stores.actions.resume(task.id);
    // A Pause that came while OpenCode was starting found nothing to interrupt.
    const now = this.stores.schedules.summary(id);
    if (now?.phase === 'paused' && now.pending === task.id) await this.pause(id);
  }

  async pause(id: string): Promise<void> {
    await this.engine().recovered;
    const schedule = this.allowed(id, 'pause');
    const task = this.pendingTask(schedule);
    const isWorking = task !== undefined && isUnderway(task);
    const obstacle = isWorking ? obstacleTo(task, 'pause') : undefined;
    // The run goes first, so that a crash cannot leave it working under a schedule that is paused.
    if (isWorking && !obstacle) this.stores.tasks.commit(task.id, controls.pause);
    this.engine().scheduler.cancelLaunch(id);
    this.stores.schedules.emit(id, { type: 'phase-changed', phase: 'paused' });
    if (obstacle)
      throw new Refusal(
        'not-allowed',
        `The schedule "${schedule.title}" is paused, but its run is not. ${obstacle}`,
      );
    if (task) await this.engine().driver.tried(task.id);
  }

  async stop(id: string): Promise<void> {
    await this.engine().recovered;
    const task = this.end(this.allowed(id, 'stop'));
    this.stores.schedules.emit(id, { type: 'phase-changed', phase: 'stopped' });
    if (task) await this.engine().driver.tried(task);
  }

  async runNow(id: string): Promise<void> {
    await this.engine().recovered;
    // OpenCode comes first, so that a run which cannot start leaves nothing pending.
    const { setup, phase } = this.allowed(id, 'run-now');
    requireInCatalog(setup, await this.ports.runtime.catalog());
    if (this.allowed(id, 'run-now').phase === 'paused' && phase === 'active')
      throw new Refusal(
        'not-allowed',
        'Nothing was run, because the schedule was paused meanwhile.',
      );
    const run = { kind: 'run', task: this.ports.newId(), at: this.ports.clock.now() } as const;
    this.stores.schedules.emit(id, { type: 'entry-added', entry: run });
    await this.engine().scheduler.launch(id, run);
  }

  /** Only reads. */
  async checkRun(id: string): Promise<void> {
    const task = this.pendingTask(this.allowed(id, 'check-run'));
    if (task) await this.stores.actions.checkStatus(task.id);
  }

  async endRun(id: string): Promise<void> {
    await this.engine().recovered;
    const task = this.end(this.allowed(id, 'end-run'));
    if (task) await this.engine().driver.tried(task);
  }

  /** Takes its runs with it, and refuses if any of them could not be deleted on its own. */
  async delete(id: string): Promise<void> {
    const { schedules, tasks } = this.stores;
    if (pendingRun(this.allowed(id, 'delete'))) await this.endRun(id);
    const runs = runsOf(this.allowed(id, 'delete')).flatMap(({ task }) => tasks.find(task) ?? []);
    for (const run of runs) requireAllowed(run, 'delete');
    for (const run of runs) tasks.remove(run.id);
    schedules.remove(id);
  }

  /** Ends the pending run, if any. Returns its task when that has work to interrupt. */
  private end(schedule: Schedule): string | undefined {
    const { schedules, tasks } = this.stores;
    const task = this.pendingTask(schedule);
    if (task && task.phase.kind !== 'prepared') {
      if (!isOver(task)) tasks.commit(task.id, controls.stop);
      return task.id;
    }
    if (task) tasks.remove(task.id);
    if (pendingRun(schedule))
      schedules.emit(schedule.id, { type: 'run-ended', result: 'stopped', cursors: {} });
    return undefined;
  }

  private termsOf(draft: unknown, catalog: Catalog | undefined): Terms {
    const terms = parseTerms(draft, defaultsOf(this.ports), playbooks);
    requirePossible(terms.setup, this.ports, catalog);
    return terms;
  }

  private pendingTask(schedule: Schedule): Task | undefined {
    return this.stores.tasks.find(pendingRun(schedule)?.task ?? '');
  }

  private allowed(id: string, action: ScheduleAction): Schedule {
    this.engine();
    const schedule = this.stores.schedules.get(id);
    requireAllowedOnSchedule(schedule, action);
    return schedule;
  }
}
