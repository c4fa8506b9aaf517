import { isEqual } from 'lodash-es';
import { Refusal } from '../../base/errors';
import { listed } from '../../base/prose';
import { evidenceOf } from '../../evidence/evidence';
import type { Ports } from '../../model/ports';
import { isArriving, isHeld, isOver, isUnderway } from '../../model/queries';
import type { Catalog } from '../../model/runtime';
import type { Task } from '../../model/task';
import type { ResultActions } from '../../results/effects/actions';
import { unapplied } from '../../results/state/worktrees';
import { keepFromArriving } from '../../results/rules/arrival';
import type { TaskActions } from '../../tasks/loop/actions';
import { sourcesOf } from '../../tasks/loop/project-checks';
import { configOf } from '../../tasks/loop/repository';
import { requirePossible } from '../../tasks/loop/starting-point';
import type { TaskLoop } from '../../tasks/loop/task-loop';
import { obstacleTo, requireAllowed } from '../../tasks/rules/allowed';
import * as controls from '../../tasks/rules/controls';
import { requireInCatalog } from '../../tasks/rules/drafts';
import { requireAllowedOnSchedule, type ScheduleAction } from '../rules/allowed';
import { parseTerms } from '../rules/terms';
import {
  isTriggered,
  openRuns,
  owedRuleOf,
  pendingRun,
  type Run,
  runsOf,
  type Schedule,
  type ScheduleEvent,
  summarizeSchedule,
  type Terms,
} from '../state/schedule';
import { describeEntry } from '../views/schedule';
import { requireWatchable } from './branch-watcher';
import type { Stores } from './run-launcher';
import type { Scheduler } from './scheduler';

/** What a user can do to a schedule. The engine retries none of these actions. */
export class ScheduleActions {
  constructor(
    private readonly ports: Ports,
    private readonly stores: Stores & { actions: TaskActions; results: ResultActions },
    /** Throws unless the engine is running. */
    private readonly engine: () => TaskLoop & { scheduler: Scheduler },
  ) {}

  /** A new schedule is paused. */
  create(
    draft: unknown,
    { id = this.ports.newId(), catalog }: { id?: string; catalog?: Catalog } = {},
  ): Schedule {
    this.engine();
    const { terms, watching } = this.termsOf(draft, catalog);
    return this.stores.schedules.create(id, terms, ...watching);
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
    const earlier = this.stores.schedules.get(id);
    const { terms, watching } = this.termsOf(draft, catalog, earlier);
    const isStillDue = isEqual(terms.rule, owedRuleOf(summarizeSchedule(earlier))) || undefined;
    // A due run that could not start is made again, since the edit may be what it was waiting for.
    const { launcher } = this.engine().scheduler;
    const run = pendingRun(this.stores.schedules.get(id));
    if (run && isTriggered(run) && launcher.isUnstarted(run)) {
      launcher.cancel(id);
      if (this.stores.tasks.summary(run.task)) this.stores.tasks.remove(run.task);
    }
    this.stores.schedules.emit(id, { type: 'edited', terms, isStillDue }, ...watching);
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
    this.engine().scheduler.launcher.cancel(id);
    this.stores.schedules.emit(id, { type: 'phase-changed', phase: 'paused' });
    if (obstacle)
      throw new Refusal(
        'not-allowed',
        `The schedule "${schedule.title}" is paused, but its run is not. ${obstacle.message}`,
        { reason: obstacle.reason },
      );
    if (task) await this.engine().driver.tried(task.id);
  }

  async stop(id: string): Promise<void> {
    await this.engine().recovered;
    const schedule = this.allowed(id, 'stop');
    const ended = openRuns(schedule).flatMap(({ task }) => this.end(id, task));
    this.stores.schedules.emit(id, { type: 'phase-changed', phase: 'stopped' });
    await this.waitForHalts(ended);
  }

  async runNow(id: string): Promise<void> {
    await this.engine().recovered;
    // OpenCode comes first, so that a run which cannot start leaves nothing pending.
    const { setup, phase, options } = this.allowed(id, 'run-now');
    this.stores.usage.requireRoom();
    if (!options.onlyIfFailing) requireInCatalog(setup, await this.ports.runtime.catalog());
    if (this.allowed(id, 'run-now').phase === 'paused' && phase === 'active')
      throw new Refusal(
        'not-allowed',
        'Nothing was run, because the schedule was paused meanwhile.',
      );
    const run = { kind: 'run', task: this.ports.newId(), at: this.ports.clock.now() } as const;
    this.stores.schedules.emit(id, { type: 'entry-added', entry: run });
    await this.engine().scheduler.launcher.launch(id, run);
  }

  async checkRun(id: string): Promise<void> {
    const task = this.pendingTask(this.allowed(id, 'check-run'));
    if (task) await this.stores.actions.checkStatus(task.id);
  }

  async endRun(id: string): Promise<void> {
    await this.engine().recovered;
    const run = pendingRun(this.allowed(id, 'end-run'));
    await this.waitForHalts(run ? this.end(id, run.task) : []);
  }

  /** The runs that have changes in a worktree, which are neither applied nor on a branch. */
  unappliedRuns(id: string): Run[] {
    const { schedules, tasks } = this.stores;
    return runsOf(schedules.get(id)).filter((run) => {
      const task = tasks.summary(run.task)?.actions.includes('delete')
        ? undefined
        : tasks.find(run.task);
      if (!task) return false;
      return isOver(task) && !isArriving(task)
        ? obstacleTo(task, 'delete')?.reason === 'unapplied'
        : task.setup.workIn === 'worktree' && evidenceOf(task).changes.length > 0;
    });
  }

  /** Deletes a schedule with its runs. Refuses if a run has unapplied changes and is not in `discard`. */
  async delete(id: string, discard: string[] = []): Promise<void> {
    const { schedules, tasks, results } = this.stores;
    await this.engine().recovered;
    this.requireNothingLost(id, discard);
    for (const { task } of openRuns(schedules.get(id))) this.end(id, task);
    // A run that has just ended may still be giving its worktree back.
    await this.waitForHalts(runsOf(schedules.get(id)).map(({ task }) => task));
    const discarded = this.requireNothingLost(id, discard).map(({ task }) => task);
    const runs = (): Task[] =>
      runsOf(this.allowed(id, 'delete')).flatMap(({ task }) => tasks.find(task) ?? []);
    // No work is thrown away unless every run can go.
    for (const run of runs())
      requireAllowed(run, discarded.includes(run.id) ? 'discard' : 'delete');
    for (const task of discarded)
      for (const worktree of unapplied(tasks.get(task))) await results.discard(task, worktree.id);
    for (const run of runs()) requireAllowed(run, 'delete');
    for (const run of runs()) tasks.remove(run.id);
    schedules.remove(id);
  }

  /** Returns the unapplied runs, all of which the user has agreed to discard. */
  private requireNothingLost(id: string, discard: string[]): Run[] {
    const { title, rule } = this.allowed(id, 'delete');
    const runs = this.unappliedRuns(id);
    const others = runs.filter(({ task }) => !discard.includes(task));
    if (others.length === 0) return runs;
    const names = others.map((run) => `${describeEntry(run, rule.zone).when} (${run.task})`);
    throw new Refusal(
      'not-allowed',
      `The schedule "${title}" was not deleted. Apply or discard the changes of these runs first: ${listed(names)}.`,
      { reason: 'unapplied' },
    );
  }

  /** Ends a run. Returns the id of its task if that has work to interrupt. */
  private end(id: string, run: string): string[] {
    const { schedules, tasks } = this.stores;
    const task = tasks.find(run);
    if (task && task.phase.kind !== 'prepared') {
      tasks.commit(run, isOver(task) ? keepFromArriving : controls.stop);
      return [run];
    }
    if (task) tasks.remove(run);
    schedules.emit(id, { type: 'run-ended', task: run, result: 'stopped', cursors: {} });
    return [];
  }

  private async waitForHalts(tasks: string[]): Promise<void> {
    for (const task of tasks) await this.engine().driver.tried(task);
  }

  /** `watching` notes where a newly watched branch is, since only later moves count. */
  private termsOf(
    draft: unknown,
    catalog: Catalog | undefined,
    earlier?: Schedule,
  ): { terms: Terms; watching: ScheduleEvent[] } {
    const { ports, stores } = this;
    const from = {
      ...sourcesOf(ports, { earlier: earlier?.setup }),
      config: configOf(ports),
      earlier,
      owed: earlier && owedRuleOf(summarizeSchedule(earlier)),
    };
    const terms = parseTerms(draft, from, ports.clock.now());
    const { rule } = terms;
    const now = rule.kind === 'branch' && requireWatchable(ports, stores.tasks, rule);
    const isSame = now && earlier?.rule.kind === 'branch' && earlier.rule.branch === rule.branch;
    const tip = isSame ? (earlier.tip ?? now) : now;
    requirePossible(terms.setup, ports, catalog);
    return { terms, watching: tip ? [{ type: 'tip-handled', tip }] : [] };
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
