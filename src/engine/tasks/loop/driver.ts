import { minute, second } from '../../base/clock';
import { messageOf, WriteFailed } from '../../base/errors';
import type { Cancel } from '../../base/signal';
import type { Ports } from '../../model/ports';
import { isSpending } from '../../model/queries';
import type { Conflict } from '../../model/trees';
import { withPlaybook } from '../../playbooks';
import type { ResultEffect } from '../../results/rules/effects';
import type { Worktree } from '../../results/state/worktree';
import { advance, busyWorkers, type Workforce } from '../rules/dispatch';
import { type Effect, reconcile } from '../rules/effects';
import { Admission } from './admission';
import type { Checker } from './checker';
import type { Halter } from './halter';
import type { Observer } from './observer';
import { type Attempt, attemptsIn, type Outbox } from './outbox';
import { ProviderWaits } from './provider-waits';
import type { TaskStore } from './store';
import type { Sweeper } from './sweeper';

const retryDelayMs = 2 * second;

export interface Parts {
  observer: Observer;
  outbox: Outbox;
  halter: Halter;
  checker: Checker;
  sweeper: Sweeper;
  results: {
    perform(task: string, effect: ResultEffect, signal: AbortSignal): Promise<void>;
    patchOf(worktree: Worktree): Promise<string>;
    mergeLane(task: string, lane: string): Promise<Conflict[]>;
  };
}

/** An effect begins only once these other effects of its task have ended. */
const awaited: Partial<Record<Effect['kind'], Effect['kind'][]>> = {
  // A message that is on its way would start a turn behind the halt's back.
  halt: ['send'],
  sweep: ['halt', 'make', 'check', 'verify'],
  'merge-lanes': ['halt'],
  tidy: ['make', 'copy', 'rebase', 'check', 'verify', 'sweep'],
  measure: ['sweep', 'tidy'],
};

/** These follow one another once a task's work has ended. */
const windingUp: Effect['kind'][] = ['sweep', 'merge-lanes', 'tidy'];

interface RunningEffect {
  task: string;
  kind: Effect['kind'];
  done: Promise<void>;
  abort: AbortController;
}

/** The engine's loop: after each change it lets every live task advance, and starts its effects. */
export class Driver {
  private readonly running = new Map<string, RunningEffect>();
  private readonly attempts = new Map<string, Attempt>();
  /** Effects that failed and wait for their next try. */
  private readonly awaitingRetry = new Set<string>();
  private cancelRetry?: Cancel;
  private cancelTick?: Cancel;
  private readonly unsubscribe: Cancel;
  private state: 'held' | 'idle' | 'due' | 'closed' = 'held';
  private holds = 1;
  private readonly admission: Admission;
  private readonly waits: ProviderWaits;

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly parts: Parts,
  ) {
    this.admission = new Admission(ports, tasks);
    this.waits = new ProviderWaits(ports, tasks, () => this.runSoon());
    this.unsubscribe = tasks.changed.on(({ events }) => {
      for (const [id, attempt] of events.flatMap(attemptsIn)) this.attempts.set(id, attempt);
      this.runSoon();
    });
  }

  /** The driver starts nothing until this call, so that recovery can run first. */
  begin(): void {
    this.holds -= 1;
    if (this.holds === 0 && this.state === 'held') this.state = 'idle';
    this.runSoon();
  }

  /** Starts nothing more until a matching `begin`. */
  hold(): void {
    this.holds += 1;
    if (this.state !== 'closed') this.state = 'held';
  }

  get isHeld(): boolean {
    return this.state === 'held';
  }

  close(): void {
    this.state = 'closed';
    this.unsubscribe();
    this.cancelRetry?.();
    this.cancelTick?.();
    this.waits.close();
    for (const { abort } of this.running.values()) abort.abort();
  }

  /** Resolves when what has just been committed for a task has been tried. */
  async tried(task: string): Promise<void> {
    let kinds: Effect['kind'][] = ['send', 'answer', 'halt', 'operate', ...windingUp];
    do {
      if (this.state === 'due') this.run();
      await this.untilEnded(task, kinds);
      kinds = windingUp;
      if (this.state === 'due') this.run();
    } while (this.isRunning(task, kinds));
  }

  private isRunning(task: string, kinds: Effect['kind'][]): boolean {
    return [...this.running.values()].some(
      (each) => each.task === task && kinds.includes(each.kind),
    );
  }

  private async untilEnded(task: string, kinds: Effect['kind'][]): Promise<void> {
    const running = [...this.running.values()].filter(
      (each) => each.task === task && kinds.includes(each.kind),
    );
    await Promise.all(running.map(({ done }) => done));
  }

  private runSoon(): void {
    if (this.state !== 'idle') return;
    this.state = 'due';
    queueMicrotask(() => this.state === 'due' && this.run());
  }

  private run(): void {
    this.state = 'idle';
    this.admission.review();
    for (const { id } of this.tasks.live()) {
      try {
        const capacity = {
          ...workforceFor(id, this.ports, this.tasks),
          isQueued: this.admission.isQueued(this.tasks.get(id)),
          worktreeFolder: (worktree: string) => this.ports.worktrees.folderOf(worktree),
        };
        this.tasks.commit(id, (tx) => advance(tx, capacity));
      } catch (error) {
        this.failed(error);
      }
    }
    try {
      this.waits.review();
    } catch (error) {
      this.failed(error);
    }
    const wanted = new Set<string>();
    for (const task of this.tasks.live()) {
      for (const effect of reconcile(withPlaybook(task))) {
        wanted.add(effect.id);
        if (!this.running.has(effect.id) && !this.awaitingRetry.has(effect.id))
          this.launch(task.id, effect);
      }
    }
    for (const [id, { abort }] of this.running) if (!wanted.has(id)) abort.abort();
    this.keepTime();
  }

  private launch(task: string, effect: Effect): void {
    const { id, kind } = effect;
    const attempt = this.attempts.get(id) ?? 'doubtful';
    this.attempts.delete(id);
    const abort = new AbortController();
    const done = this.perform(task, effect, attempt, abort.signal)
      .catch((error: unknown) => {
        this.awaitingRetry.add(id);
        this.failed(error);
      })
      .finally(() => {
        this.running.delete(id);
        this.runSoon();
      });
    this.running.set(id, { task, kind, done, abort });
  }

  private async perform(
    task: string,
    effect: Effect,
    attempt: Attempt,
    signal: AbortSignal,
  ): Promise<void> {
    const { outbox, halter, checker, sweeper, results } = this.parts;
    const { id, kind } = effect;
    if (awaited[kind]) await this.untilEnded(task, awaited[kind]);
    switch (effect.kind) {
      case 'sweep':
        return sweeper.sweep(task);
      case 'send':
        return outbox.send(task, id, attempt);
      case 'answer':
        return outbox.answer(task, id, attempt);
      case 'check':
        return checker.checkAhead(task, signal);
      case 'verify':
        return checker.check(task, id, signal);
      case 'halt':
        return halter.halt(task, id, attempt);
      default:
        return results.perform(task, effect, signal);
    }
  }

  private failed(error: unknown): void {
    if (this.state === 'closed') return;
    if (error instanceof WriteFailed) this.ports.report(error);
    else this.ports.log.warn(`Will try again: ${messageOf(error)}`);
    this.cancelRetry ??= this.ports.clock.after(retryDelayMs, () => {
      this.cancelRetry = undefined;
      this.awaitingRetry.clear();
      this.runSoon();
    });
  }

  /** Once a minute while anything is in a turn: counts working time, and catches lost notices. */
  private keepTime(): void {
    const busy = this.tasks
      .live()
      .filter((task) => task.conversations.some(({ inTurn }) => inTurn));
    if (busy.length === 0 || this.cancelTick) return;
    this.cancelTick = this.ports.clock.after(minute, () => {
      this.cancelTick = undefined;
      for (const task of this.tasks.live())
        this.tick(task.id).catch((error: unknown) => this.failed(error));
      this.runSoon();
    });
  }

  private async tick(id: string): Promise<void> {
    if (isSpending(this.tasks.get(id))) this.tasks.emit(id, { type: 'time-passed' });
    await this.parts.observer.lookOver(id);
  }
}

export function workforceFor(id: string, { settings }: Ports, tasks: TaskStore): Workforce {
  const others = tasks.live().filter((task) => task.id !== id);
  return { mostWorkers: settings.mostWorkers(), otherWorkers: others.flatMap(busyWorkers) };
}
