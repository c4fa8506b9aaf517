import { groupBy, sortBy } from 'lodash-es';
import { systemZone } from '../../base/dates';
import { messageOf, Refusal } from '../../base/errors';
import { Signal } from '../../base/signal';
import type { Ports } from '../../model/ports';
import { runTimeOf } from '../../model/queries';
import type { Task } from '../../model/task';
import { dayAt } from '../../schedules/state/calendar';
import type { TaskStore } from '../../tasks/loop/store';
import {
  ledgerJournal as journal,
  type LimitNote,
  totalOf,
  type UsageEvent,
  type UsageLine,
  usageOfReply,
} from '../state/usage';
import {
  type LimitAnnouncement,
  limitText,
  type MonthlyLimit,
  type UsageReport,
} from '../views/usage';

const warningShare = 0.8;

/** What the ledger's journal says. */
interface LedgerState {
  length: number;
  notes: Set<string>;
  deletedByMonth: Map<string, Map<string, UsageLine[]>>;
}

/** A folder's usage. A task's usage is in its own journal, and moves to the ledger on deletion. */
export class UsageLedger {
  /** Fires once a month when the limit is near and once when it is reached, for each limit. */
  readonly warned = new Signal<LimitAnnouncement>();
  /** Fires when the limit begins or ceases to hold work back. */
  readonly holdChanged = new Signal();
  private wasAtLimit = false;
  private readonly zone = systemZone();
  private readonly linesByTask = new Map<string, UsageLine[]>();
  private stored?: LedgerState;

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly scheduleTitle: (schedule: string) => string | undefined,
  ) {
    tasks.beforeRemoval = (id) => {
      const lines = this.linesOf(id).map((line) => ({ ...line, deleted: true as const }));
      if (lines.length > 0) this.record({ type: 'task-deleted', task: id, lines });
    };
    tasks.changed.on(({ id, events, summaryChanged }) => {
      const hasSpent = events.some(({ type }) => type === 'model-replied');
      if (hasSpent || summaryChanged) this.linesByTask.delete(id);
      if (!hasSpent) return;
      this.warnIfDue();
      this.review();
    });
  }

  report(): UsageReport {
    const lines = sortBy(this.linesSince(''), 'day');
    return { zone: this.zone, month: this.month, limit: this.limit(), lines };
  }

  /** An unreadable ledger is left to `requireRoom`, whose refusal shows on the schedule's row. */
  get isAtLimit(): boolean {
    try {
      return this.limit()?.state === 'reached';
    } catch {
      return false;
    }
  }

  /** Whether the limit would keep something from starting at that time. A new month has a new limit. */
  holdsAt(at: number): boolean {
    return dayAt(this.zone, at).slice(0, 7) <= this.month && this.isAtLimit;
  }

  /** Call it when the limit or the month may have changed. */
  review(): void {
    const { isAtLimit, wasAtLimit } = this;
    this.wasAtLimit = isAtLimit;
    if (isAtLimit !== wasAtLimit) this.holdChanged.fire();
  }

  requireRoom(): void {
    const limit = this.limit();
    if (limit?.state === 'reached')
      throw new Refusal('limit-reached', `Nothing was started. ${limitText(limit)}`);
  }

  lift(): void {
    const limit = this.limit();
    if (!limit)
      throw new Refusal('not-allowed', 'This folder has no monthly limit.', { reason: 'no-limit' });
    if (limit.state !== 'lifted') this.note(limit.dollars, 'lifted');
    this.review();
  }

  private get month(): string {
    return dayAt(this.zone, this.ports.clock.now()).slice(0, 7);
  }

  private limit(): MonthlyLimit | undefined {
    const dollars = this.ports.settings.monthlyLimit();
    if (dollars === 0) return undefined;
    const { month } = this;
    const { cost, unpriced } = totalOf(
      this.linesSince(month).filter(({ day }) => day.startsWith(month)),
    );
    // Sums of cents are not exact.
    const share = cost / dollars + 1e-9;
    const level = share >= 1 ? 'reached' : share >= warningShare ? 'near' : 'within';
    const state = this.isNoted(dollars, 'lifted') ? 'lifted' : level;
    return { dollars, spent: cost, state, ...(unpriced > 0 && { unpriced }) };
  }

  warnIfDue(): void {
    try {
      const limit = this.limit();
      if (!limit || limit.state === 'within' || this.isNoted(limit.dollars, limit.state)) return;
      this.note(limit.dollars, limit.state);
      const kind = limit.state === 'near' ? 'limit-near' : 'limit-reached';
      this.warned.fire({ kind, title: 'Monthly limit', limit });
    } catch (error) {
      this.ports.log.warn(`No warning of the monthly limit could be given. ${messageOf(error)}`);
    }
  }

  /** Returns at least the lines from `month` on, without reading the journals of older tasks. */
  private linesSince(month: string): UsageLine[] {
    const mayCount = (usedBefore?: number): boolean =>
      usedBefore !== undefined && dayAt(this.zone, usedBefore) >= month;
    const own = this.tasks.summaries().filter(({ usedBefore }) => mayCount(usedBefore));
    const deleted = [...this.read().deletedByMonth]
      .filter(([each]) => each >= month)
      .flatMap(([, byTask]) => [...byTask])
      // A kill may have come between the ledger's entry and the task's removal.
      .flatMap(([task, lines]) => (this.tasks.summary(task) ? [] : lines));
    return [...deleted, ...own.flatMap(({ id }) => this.linesOf(id))];
  }

  private linesOf(id: string): UsageLine[] {
    const known = this.linesByTask.get(id);
    const task = known ? undefined : this.tasks.find(id);
    const lines = known ?? (task ? this.linesIn(task) : []);
    this.linesByTask.set(id, lines);
    return lines;
  }

  private linesIn(task: Task): UsageLine[] {
    const { id, title, origin, conversations } = task;
    const run = runTimeOf(task);
    const schedule =
      origin?.kind === 'run'
        ? { id: origin.schedule, title: this.scheduleTitle(origin.schedule) ?? title }
        : undefined;
    const requests = conversations
      .flatMap(({ replies }) => Object.values(replies))
      .map((reply) => ({
        ...usageOfReply(reply),
        day: dayAt(this.zone, reply.at),
        model: reply.profile.model ?? 'unknown',
      }));
    const groups = groupBy(requests, ({ day, model }) => `${day} ${model}`);
    return Object.values(groups).map((group) => {
      const { day, model } = group[0] as (typeof requests)[number];
      return { day, model, task: id, title, schedule, ...(run && { run }), ...totalOf(group) };
    });
  }

  private isNoted(limit: number, note: LimitNote): boolean {
    return this.read().notes.has(`${this.month} ${limit} ${note}`);
  }

  private note(limit: number, note: LimitNote): void {
    this.record({ type: 'limit-noted', month: this.month, limit, note });
  }

  private record(event: UsageEvent): void {
    const { journals, clock } = this.ports;
    const stored = this.read();
    stored.length = journals.usage.append(journal, stored.length, {
      at: clock.now(),
      events: [event],
    });
    applyToLedger(stored, event);
  }

  private read(): LedgerState {
    if (this.stored) return this.stored;
    const { usage } = this.ports.journals;
    try {
      const { commits = [], length = 0 } = usage.list().has(journal) ? usage.read(journal) : {};
      const stored: LedgerState = { length, notes: new Set(), deletedByMonth: new Map() };
      for (const event of commits.flatMap(({ events }) => events)) applyToLedger(stored, event);
      return (this.stored = stored);
    } catch (error) {
      throw new Refusal(
        'unreadable',
        `The usage of deleted tasks cannot be read from ${usage.fileOf(journal)} in this folder's store. ${messageOf(error)} Move that file away to continue without it.`,
      );
    }
  }
}

function applyToLedger({ notes, deletedByMonth }: LedgerState, event: UsageEvent): void {
  if (event.type === 'limit-noted')
    return void notes.add(`${event.month} ${event.limit} ${event.note}`);
  for (const [month, lines] of Object.entries(groupBy(event.lines, ({ day }) => day.slice(0, 7))))
    deletedByMonth.set(
      month,
      (deletedByMonth.get(month) ?? new Map<string, UsageLine[]>()).set(event.task, lines),
    );
}
