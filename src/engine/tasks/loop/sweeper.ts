import { isEqual } from 'lodash-es';
import { second } from '../../base/clock';
import { messageOf } from '../../base/errors';
import type { Cancel } from '../../base/signal';
import type { Ports } from '../../model/ports';
import { conversationOf, isOver, nameOf, principalOf } from '../../model/queries';
import type { Task } from '../../model/task';
import type { Observer } from './observer';
import { trialIds } from './proof/trial-folder';
import type { Recorder } from './recorder';
import type { TaskStore } from './store';

/** Knows what a task's commands have left running, and ends that when the task is over. */
export class Sweeper {
  private readonly unsubscribe: Cancel;
  private readonly watched = new Set<string>();
  private cancelLook?: Cancel;

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly recorder: Recorder,
    private readonly observer: Observer,
  ) {
    this.unsubscribe = tasks.changed.on(({ id, events }) => {
      if (!events.some(({ type }) => /^(command-ran|turn-ended|halt-verified)$/.test(type))) return;
      this.watched.add(id);
      this.lookSoon(second);
    });
    for (const { id, processes } of tasks.live()) if (processes?.length) this.watched.add(id);
    this.lookSoon(second);
  }

  close(): void {
    this.unsubscribe();
    this.cancelLook?.();
  }

  async sweep(id: string): Promise<void> {
    const task = this.tasks.find(id);
    if (!task) return;
    const helpers = await this.interruptHelpers(task).catch((error: unknown) => {
      this.ports.log.warn(`Could not look for subagents: ${messageOf(error)}`);
      return [];
    });
    const ended = (await this.ports.processes.end(ownersOf(task))).map(({ command }) => command);
    await this.removeTrialWorktrees(task);
    if (this.tasks.find(id))
      this.tasks.emit(id, { type: 'leftovers-ended', leftovers: [...helpers, ...new Set(ended)] });
  }

  /** Removes the worktree that models were given, and any other that a killed runner has left. */
  private async removeTrialWorktrees(task: Task): Promise<void> {
    const { worktrees, runtime, log } = this.ports;
    const owners = new Set([task, ...task.worktrees].map(({ id }) => id));
    try {
      if (task.startingFiles) runtime.withdraw(task.startingFiles.address);
      for (const owner of owners)
        for (const ending of Object.values(trialIds)) await worktrees.remove(owner + ending);
    } catch (error) {
      log.warn(`Could not remove a worktree: ${messageOf(error)}`);
    }
  }

  /** A subagent can outlive an aborted parent. A stopped task's subagents are already interrupted. */
  private async interruptHelpers({ id, phase }: Task): Promise<string[]> {
    const { runtime } = this.ports;
    if (phase.kind !== 'ready' || !runtime.isRunning()) return [];
    const names: string[] = [];
    for (const { ref, ...address } of await this.observer.activeConversations(id)) {
      const task = this.tasks.get(id);
      const conversation = conversationOf(task, ref);
      if (conversation.kind !== 'helper') continue;
      await runtime.interrupt(address);
      names.push(nameOf(task, conversation));
    }
    return names;
  }

  /** A task stays watched while any of its processes runs, since a process may end by itself. */
  private lookSoon(delayMs: number): void {
    if (this.watched.size === 0) return;
    this.cancelLook ??= this.ports.clock.after(delayMs, () => {
      this.cancelLook = undefined;
      try {
        for (const id of this.watched) if (!this.look(id)) this.watched.delete(id);
      } catch (error) {
        this.ports.log.warn(`Could not note what still runs: ${messageOf(error)}`);
      }
      this.lookSoon(3 * second);
    });
  }

  /** Records a task's running processes, and returns whether there are any. */
  private look(id: string): boolean {
    const task = this.tasks.find(id);
    if (!task?.processes || isOver(task)) return false;
    const known = task.processes.map(({ pid }) => pid);
    // A command that an agent or a check still waits for is not a leftover.
    const waiting = this.recorder.commandRunners(id).map((ref) => {
      const runner = ref === undefined ? undefined : conversationOf(task, ref);
      return runner ? principalOf(task, runner).inTurn && runner.id : id;
    });
    const processes = this.ports.processes
      .of(ownersOf(task))
      .filter(({ pid, owner }) => known.includes(pid) || !waiting.includes(owner))
      .map(({ pid, command }) => ({ pid, command }));
    if (!isEqual(processes, task.processes))
      this.tasks.emit(id, { type: 'processes-seen', processes });
    return processes.length > 0;
  }
}

function ownersOf({ id, conversations }: Task): string[] {
  return [id, ...conversations.flatMap((each) => each.id ?? [])];
}
