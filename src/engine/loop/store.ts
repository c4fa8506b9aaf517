import { messageOf, Refusal, WriteFailed } from '../base/errors';
import { Signal } from '../base/signal';
import { replay } from '../model/apply';
import { type Commit, type Creation, NewerFormat, type TaskEvent } from '../model/events';
import type { Journals, Ports } from '../model/ports';
import {
  applyToSchedule,
  replaySchedule,
  type Schedule,
  type ScheduleEvent,
  type ScheduleSummary,
  summarizeSchedule,
  type Terms,
} from '../model/schedule';
import type { Task } from '../model/task';
import { withPlaybook } from '../playbooks';
import type { Remark } from '../reports/status';
import { summarize, type TaskSummary } from '../rules/summaries';
import { decide, type Rule } from '../rules/transaction';
import type { Rows } from './checkpoint';

interface Kind<State, Event, Summary> {
  noun: string;
  replay(commits: Commit<Event>[]): State;
  summarize(state: State): Summary;
}

export interface Unreadable {
  id: string;
  file: string;
  cause: string;
}

const mostCached = 20;

/** A folder of journals, one for each task or schedule. Summaries stay in memory; states are read on demand. */
class Store<State, Event, Summary> {
  readonly changed = new Signal<{ id: string; events: Event[]; summaryChanged: boolean }>();
  readonly unreadable = new Map<string, Unreadable>();
  private readonly rows = new Map<string, [number, Summary]>();
  private readonly cache = new Map<string, State>();

  constructor(
    private readonly journals: Journals<Event>,
    private readonly kind: Kind<State, Event, Summary>,
    /** States that are in use are never dropped from memory. */
    private readonly isPinned: (summary: Summary) => boolean,
  ) {}

  /** Takes each summary from the checkpoint if its journal has not moved, and rebuilds the others. */
  load(checkpoint: Rows<Summary> = this.checkpoint()): void {
    const known = new Map(Object.entries(checkpoint));
    this.rows.clear();
    this.cache.clear();
    this.unreadable.clear();
    for (const [id, size] of this.journals.list()) {
      const row = known.get(id);
      if (row?.[0] === size) this.rows.set(id, row);
      else this.read(id);
    }
  }

  checkpoint(): Rows<Summary> {
    return Object.fromEntries(this.rows);
  }

  summaries(): Summary[] {
    return [...this.rows.values()].map(([, summary]) => summary);
  }

  summary(id: string): Summary | undefined {
    return this.rows.get(id)?.[1];
  }

  find(id: string): State | undefined {
    if (!this.rows.has(id)) return undefined;
    const state = this.cache.get(id) ?? this.read(id);
    if (!state) this.changed.fire({ id, events: [], summaryChanged: true });
    return state;
  }

  get(id: string): State {
    const state = this.find(id);
    if (state) return state;
    const cause = this.unreadable.get(id)?.cause;
    const { noun } = this.kind;
    throw cause
      ? new Refusal('unreadable', `This ${noun} is unreadable. ${cause}`)
      : new Refusal('not-found', `There is no ${noun} with the id "${id}".`);
  }

  /** `state` is what the commit leads to. It takes effect only once the commit is on disk. */
  append(id: string, commit: Commit<Event>, state: State): void {
    const [length = 0, before] = this.rows.get(id) ?? [];
    const summary = this.keep(id, this.journals.append(id, length, commit), state);
    const summaryChanged = JSON.stringify(summary) !== JSON.stringify(before);
    this.changed.fire({ id, events: commit.events, summaryChanged });
  }

  /** Starts a journal afresh if it has grown past `mostBytes`. `commit` must lead to the state that it has. */
  protected shorten(id: string, mostBytes: number, commit: Commit<Event>): void {
    const [length = 0] = this.rows.get(id) ?? [];
    const state = this.get(id);
    if (length > mostBytes) this.keep(id, this.journals.replace(id, commit), state);
  }

  remove(id: string): void {
    this.journals.remove(id);
    this.rows.delete(id);
    this.cache.delete(id);
    this.changed.fire({ id, events: [], summaryChanged: true });
  }

  private read(id: string): State | undefined {
    try {
      const { commits, length } = this.journals.read(id);
      if (commits.length === 0) return undefined;
      const state = this.kind.replay(commits);
      this.keep(id, length, state);
      return state;
    } catch (error) {
      if (error instanceof NewerFormat) throw error;
      this.rows.delete(id);
      this.unreadable.set(id, { id, file: this.journals.fileOf(id), cause: messageOf(error) });
      return undefined;
    }
  }

  private keep(id: string, length: number, state: State): Summary {
    const summary = this.kind.summarize(state);
    this.rows.set(id, [length, summary]);
    this.cache.delete(id);
    this.cache.set(id, state);
    const droppable = [...this.cache.keys()].filter((each) => {
      const cached = this.summary(each);
      return !cached || !this.isPinned(cached);
    });
    for (const oldest of droppable.slice(0, -mostCached)) this.cache.delete(oldest);
    return summary;
  }
}

const idLength = 12;

/** A project's tasks. Every change to one goes through `commit`. */
export class TaskStore extends Store<Task, TaskEvent, TaskSummary> {
  /** If it throws, the task stays. */
  beforeRemoval: (id: string) => void = () => {};
  private liveIds = new Set<string>();
  /** By task: what is happening to it that its journal does not or cannot say. */
  private readonly remarks = new Map<string, Remark>();
  private readonly unwritable = new Set<string>();

  constructor(private readonly ports: Ports) {
    super(ports.journals.tasks, { noun: 'task', replay, summarize }, ({ live }) => live === true);
    this.changed.on(({ id }) => {
      if (this.summary(id)?.live) this.liveIds.add(id);
      else this.liveIds.delete(id);
    });
  }

  override load(...checkpoint: Parameters<Store<Task, TaskEvent, TaskSummary>['load']>): void {
    super.load(...checkpoint);
    const live = this.summaries().filter((summary) => summary.live);
    this.liveIds = new Set(live.sort((a, b) => a.createdAt - b.createdAt).map(({ id }) => id));
  }

  override append(id: string, commit: Commit<TaskEvent>, task: Task): void {
    try {
      super.append(id, commit, task);
    } catch (error) {
      if (error instanceof WriteFailed && this.liveIds.has(id) && !this.unwritable.has(id)) {
        this.unwritable.add(id);
        this.remark(id, {
          text: `Held until it can be saved. ${messageOf(error.cause)}`,
          warning: true,
        });
      }
      throw error;
    }
    if (this.unwritable.delete(id)) this.remark(id, undefined);
  }

  override remove(id: string): void {
    this.beforeRemoval(id);
    super.remove(id);
    this.ports.attachments.removeAll(id);
  }

  /** Throws for as long as a journal that has failed still does. */
  requireWritable(id: string): void {
    if (this.unwritable.has(id)) this.emit(id, { type: 'time-passed' });
  }

  remark(id: string, remark: Remark | undefined): void {
    if (remark) this.remarks.set(id, remark);
    else this.remarks.delete(id);
    this.changed.fire({ id, events: [], summaryChanged: true });
  }

  /** A summary as the user is shown it. */
  shown(summary: TaskSummary): TaskSummary {
    const remark = this.remarks.get(summary.id);
    return remark ? { ...summary, remark } : summary;
  }

  /** The tasks that the engine has work to do for. */
  live(): Task[] {
    return [...this.liveIds].flatMap((id) => this.find(id) ?? []);
  }

  /** Creating the same id again returns the task that is there. */
  create(wanted: Omit<Creation, 'directory'>): Task {
    const { id, setup } = wanted;
    if (this.summary(id) || this.unreadable.has(id)) return this.get(id);
    const { directory, worktrees } = this.ports;
    const task = {
      ...wanted,
      directory: setup.workIn === 'worktree' ? worktrees.folderOf(id) : directory,
    };
    const commit = { at: this.ports.clock.now(), events: [{ type: 'created' as const, task }] };
    this.append(task.id, commit, replay([commit]));
    return this.get(task.id);
  }

  commit<Result>(id: string, rule: Rule<Result>): Result {
    const now = this.ports.clock.now();
    const newId = (): string => id + this.ports.newId();
    const { events, task, result } = decide(withPlaybook(this.get(id)), rule, { now, newId });
    if (events.length) this.append(id, { at: now, events }, task);
    return result;
  }

  emit(id: string, ...events: TaskEvent[]): void {
    this.commit(id, (tx) => events.forEach((event) => tx.emit(event)));
  }

  /** The ids that a task makes begin with its own, so any of them leads back to it. */
  owning(madeId: string): Task | undefined {
    return this.find(madeId.slice(0, idLength));
  }
}

/** One that runs every five minutes writes this much in about a week. */
const mostScheduleBytes = 2 ** 20;

/** A project's schedules. */
export class ScheduleStore extends Store<Schedule, ScheduleEvent, ScheduleSummary> {
  constructor(private readonly ports: Ports) {
    const kind = {
      noun: 'schedule',
      replay: replaySchedule,
      summarize: summarizeSchedule,
    };
    super(ports.journals.schedules, kind, ({ phase }) => phase === 'active');
  }

  /** Creating the same id again returns the schedule that is there. */
  create(id: string, terms: Terms, ...more: ScheduleEvent[]): Schedule {
    if (this.summary(id) || this.unreadable.has(id)) return this.get(id);
    const commit = {
      at: this.ports.clock.now(),
      events: [{ type: 'created' as const, id, terms }, ...more],
    };
    this.append(id, commit, replaySchedule([commit]));
    return this.get(id);
  }

  emit(id: string, ...events: ScheduleEvent[]): void {
    if (events.length === 0) return;
    const [at, schedule] = [this.ports.clock.now(), this.get(id)];
    this.shorten(id, mostScheduleBytes, { at, events: [{ type: 'restated', schedule }] });
    this.append(id, { at, events }, applyToSchedule(schedule, [{ at, events }]));
  }
}
