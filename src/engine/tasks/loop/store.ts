import { messageOf, WriteFailed } from '../../base/errors';
import { replay } from '../../model/apply';
import type { Commit, Creation, TaskEvent } from '../../model/events';
import type { Ports } from '../../model/ports';
import { isSpending } from '../../model/queries';
import type { Task } from '../../model/task';
import { withPlaybook } from '../../playbooks';
import type { Remark } from '../../reports/status';
import { summarize, type TaskSummary } from '../rules/summaries';
import { decide, type Rule } from '../rules/transaction';
import { JournalStore } from './journal-store';

const idLength = 12;

/** A project's tasks. Every change to one goes through `commit`. */
export class TaskStore extends JournalStore<Task, TaskEvent, TaskSummary> {
  /** If this hook throws, the task is not removed. */
  beforeRemoval: (id: string) => void = () => {};
  /** When the machine last woke from sleep. */
  wokeAt: () => number = () => 0;
  private liveIds = new Set<string>();
  /** By task: a status for its row that the journal does not or cannot hold. */
  private readonly remarks = new Map<string, Remark>();
  private readonly unwritable = new Set<string>();

  constructor(private readonly ports: Ports) {
    super(ports.journals.tasks, { noun: 'task', replay, summarize }, ({ live }) => live === true);
    this.changed.on(({ id }) => {
      if (this.summary(id)?.live) this.liveIds.add(id);
      else this.liveIds.delete(id);
    });
  }

  override load(
    ...checkpoint: Parameters<JournalStore<Task, TaskEvent, TaskSummary>['load']>
  ): void {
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
          text: `The task is on hold until its state can be saved. ${messageOf(error.cause)}`,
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

  /** Throws while a journal whose last write failed still cannot be written. */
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
    const wokeAt = this.wokeAt();
    const now = this.ports.clock.now();
    const newId = (): string => id + this.ports.newId();
    const awake: Rule<Result> = (tx) => {
      if (wokeAt > tx.task.updatedAt && isSpending(tx.task)) tx.emit({ type: 'slept' });
      return rule(tx);
    };
    const { events, task, result } = decide(withPlaybook(this.get(id)), awake, { now, newId });
    if (events.length) this.append(id, { at: now, events }, task);
    return result;
  }

  emit(id: string, ...events: TaskEvent[]): void {
    this.commit(id, (tx) => events.forEach((event) => tx.emit(event)));
  }

  /** Resolves when a task meets a condition, is deleted, or `signal` is aborted. */
  until(id: string, holds: (task: Task) => boolean, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const look = (): void => {
        const task = this.find(id);
        if (task && !holds(task) && !signal?.aborted) return;
        unsubscribe();
        signal?.removeEventListener('abort', look);
        resolve();
      };
      const unsubscribe = this.changed.on(look);
      signal?.addEventListener('abort', look);
      look();
    });
  }

  /** The ids that a task makes begin with its own, so any of them leads back to it. */
  owning(madeId: string): Task | undefined {
    return this.find(madeId.slice(0, idLength));
  }
}
