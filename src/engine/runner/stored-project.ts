// The entry point of a bundle of its own, since loading the code that reads journals takes longer than `list` does.

import fs from 'node:fs';
import path from 'node:path';
import { diskAt } from '../adapters/store/disk';
import { journalsOn } from '../adapters/store/journal';
import type { AwayProject, ProjectRows, StalledSchedule } from '../api/all-projects';
import { newId } from '../api/project';
import { type AwayView, awayViewOf } from '../api/server/away';
import type { TaskRow } from '../api/views';
import { isWaiting } from '../api/waiting';
import { systemZone } from '../base/dates';
import { messageOf } from '../base/errors';
import { count } from '../base/prose';
import { replay } from '../model/apply';
import type { TaskEvent } from '../model/events';
import type { Ports } from '../model/ports';
import type { Task } from '../model/task';
import { withPlaybook } from '../playbooks';
import { plain } from '../reports/markdown';
import { dayAt } from '../schedules/state/calendar';
import {
  replaySchedule,
  type ScheduleSummary,
  summarizeSchedule,
} from '../schedules/state/schedule';
import { stallOf } from '../schedules/views/schedule';
import { JournalStore } from '../tasks/loop/journal-store';
import { runnerLost } from '../tasks/rules/observations';
import { summarize, type TaskSummary } from '../tasks/rules/summaries';
import { decide } from '../tasks/rules/transaction';
import { ledgerJournal, totalOf, type Usage } from '../usage/state/usage';
import { checkpointIn, projectRowsOf } from './checkpointed';
import { hasRunner } from './store-files';

/** A folder's store, read from outside its runner. Nothing is written, so a runner may be at work on it. */
export class StoredProject {
  private readonly journals: Ports['journals'];
  private readonly tasks: JournalStore<Task, TaskEvent, TaskSummary>;
  /** By task, so that a page which stays open reads a journal again only when it has changed. */
  private readonly awayViews = new Map<string, { stamp: string; view: AwayView }>();

  constructor(
    private readonly root: string,
    private readonly directory: string,
  ) {
    this.journals = journalsOn(
      diskAt(root, () => {
        throw new Error('Only its runner may write to a store.');
      }),
    );
    const kind = { noun: 'task', replay, summarize };
    this.tasks = new JournalStore(this.journals.tasks, kind, () => false);
  }

  async rows(): Promise<ProjectRows> {
    try {
      const rows = projectRowsOf(this.directory, await this.summaries());
      const { size } = this.tasks.unreadable;
      return size > 0 ? { ...rows, problem: `${count(size, 'task')} cannot be read.` } : rows;
    } catch (error) {
      return { ...projectRowsOf(this.directory, []), problem: messageOf(error) };
    }
  }

  async whileAway(since: number): Promise<AwayProject> {
    const { tasks: rows, ...facts } = await this.rows();
    try {
      const views = rows
        .filter((row) => isWaiting(row) || row.can.includes('stop') || this.changedAt(row) > since)
        .map((row) => this.awayViewOf(row, since));
      return {
        ...facts,
        tasks: facts.isMissing ? [] : views.flatMap(({ task }) => task ?? []),
        stalled: facts.isMissing ? [] : this.stalled(),
        usage: totalOf([...views.map(({ usage }) => usage), ...this.usageOfDeleted(since)]),
      };
    } catch (error) {
      const problem = facts.problem ?? messageOf(error);
      return { ...facts, problem, tasks: [], stalled: [], usage: totalOf([]) };
    }
  }

  schedules(): ScheduleSummary[] {
    const kind = { noun: 'schedule', replay: replaySchedule, summarize: summarizeSchedule };
    const schedules = new JournalStore(this.journals.schedules, kind, () => false);
    schedules.load(checkpointIn(this.root).schedules);
    return schedules.summaries();
  }

  stalled(): StalledSchedule[] {
    return this.schedules().flatMap((summary) => {
      const reason = stallOf(summary);
      return reason ? { id: summary.id, title: summary.title, detail: plain(reason) } : [];
    });
  }

  private awayViewOf(row: TaskRow, since: number): AwayView {
    const stamp = JSON.stringify([row, since, this.changedAt(row)]);
    const kept = this.awayViews.get(row.id);
    if (kept?.stamp === stamp) return kept.view;
    const view = awayViewOf(row, this.journals.tasks.read(row.id).commits, since);
    this.awayViews.set(row.id, { stamp, view });
    return view;
  }

  private async summaries(): Promise<TaskSummary[]> {
    this.tasks.load({ ...checkpointIn(this.root).tasks, ...this.tasks.checkpoint() });
    const summaries = this.tasks.summaries();
    if (!summaries.some(({ live }) => live) || (await hasRunner(this.root))) return summaries;
    return summaries.map((each) => (each.live ? this.withoutRunner(each) : each));
  }

  /** A runner that was killed could not record that its work was cut. The next one will, by the same rule. */
  private withoutRunner(summary: TaskSummary): TaskSummary {
    const task = this.tasks.find(summary.id);
    if (!task) return summary;
    return summarize(decide(withPlaybook(task), runnerLost, { now: Date.now(), newId }).task);
  }

  private changedAt({ id }: { id: string }): number {
    const file = path.join(this.root, this.journals.tasks.fileOf(id));
    return fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  }

  /** The ledger knows only days, so all of the first day counts. */
  private usageOfDeleted(since: number): Usage[] {
    const { usage } = this.journals;
    const commits = usage.list().has(ledgerJournal) ? usage.read(ledgerJournal).commits : [];
    const firstDay = dayAt(systemZone(), since);
    return commits
      .flatMap(({ at, events }) => (at > since ? events : []))
      .flatMap((event) => (event.type === 'task-deleted' ? event.lines : []))
      .filter(({ day }) => day >= firstDay);
  }
}
