import { Ledger } from '../store/ledger';
import { replay } from '../tasks/apply';
import type { Creation, TaskEvent } from '../tasks/events';
import { summarize, type TaskSummary } from '../tasks/summary';
import type { Task } from '../tasks/task';
import { decide, type Rule } from '../tasks/transaction';
import type { Ports } from './ports';

const idLength = 12;

/** A project's tasks. Every change to one goes through `commit`. */
export class TaskBook extends Ledger<Task, TaskEvent, TaskSummary> {
  private liveIds = new Set<string>();

  constructor(private readonly ports: Ports) {
    super(
      ports.disk,
      { folder: 'tasks', noun: 'task', replay, summarize },
      ({ live }) => live === true,
    );
    this.changed.on(({ id }) => {
      if (this.summary(id)?.live) this.liveIds.add(id);
      else this.liveIds.delete(id);
    });
  }

  override load(...checkpoint: Parameters<Ledger<Task, TaskEvent, TaskSummary>['load']>): void {
    super.load(...checkpoint);
    const live = this.summaries().filter((summary) => summary.live);
    this.liveIds = new Set(live.sort((a, b) => a.createdAt - b.createdAt).map(({ id }) => id));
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
    const { events, task, result } = decide(this.get(id), rule, { now, newId });
    if (events.length) this.append(id, { at: now, events }, task);
    return result;
  }

  emit(id: string, event: TaskEvent): void {
    this.commit(id, (tx) => tx.emit(event));
  }

  /** The ids that a task makes begin with its own, so any of them leads back to it. */
  owning(madeId: string): Task | undefined {
    return this.find(madeId.slice(0, idLength));
  }
}
