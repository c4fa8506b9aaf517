import { sleep } from '../../base/clock';
import { messageOf } from '../../base/errors';
import type { Ports } from '../../model/ports';
import { addressOf, conversationOf, covers, nameOf } from '../../model/queries';
import type { Address } from '../../model/runtime';
import type { Halt, Survivor } from '../../model/task';
import { haltVerified } from '../rules/halts';
import type { Observer } from './observer';
import type { Attempt } from './outbox';
import type { Recorder } from './recorder';
import type { TaskStore } from './store';

const rounds = 5;
const pauseBetweenRoundsMs = 100;

/** Ends conversations, and then looks to see that they have ended. */
export class Halter {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly observer: Observer,
    private readonly recorder: Recorder,
  ) {}

  async halt(taskId: string, id: string, attempt: Attempt): Promise<void> {
    const halt = this.tasks.get(taskId).halts.find((each) => each.id === id);
    if (!halt) return;
    const byUser = halt.cause !== 'engine';
    try {
      if (byUser && attempt === 'doubtful') await this.check(taskId, halt);
      else await this.enforce(taskId, halt);
    } catch (error) {
      if (!byUser) throw error;
      this.ports.log.warn(`No reply to a ${halt.cause}: ${messageOf(error)}`);
    }
    if (this.tasks.get(taskId).halts.find((each) => each.id === id)?.delivery === 'pending') {
      this.tasks.emit(taskId, { type: 'delivery-changed', id, delivery: 'unconfirmed' });
    }
  }

  /** Confirms a halt if nothing that it covers is running. Interrupts nothing. */
  async check(taskId: string, halt: Halt): Promise<void> {
    const serverRuns = this.ports.runtime.isRunning();
    if (!serverRuns || (await this.running(taskId, halt)).length === 0)
      await this.confirm(taskId, halt, [], serverRuns);
  }

  private async enforce(taskId: string, halt: Halt): Promise<void> {
    const { runtime, clock, log } = this.ports;
    if (!runtime.isRunning()) return this.confirm(taskId, halt, [], false);
    const task = this.tasks.get(taskId);
    // A conversation with only queued input is not active yet, but must be interrupted too.
    const inTurn = task.conversations.filter((each) => each.inTurn && covers(task, halt, each));
    let targets = halt.survivors.length
      ? await this.running(taskId, halt)
      : inTurn.flatMap((each) => addressOf(each) ?? []);
    for (let round = 0; round < rounds && (round === 0 || targets.length); round++) {
      await sleep(clock, Math.max(0, round - 1) * pauseBetweenRoundsMs);
      const interrupt = (at: Address): Promise<void> =>
        runtime
          .interrupt(at, { keepsInput: halt.keepsInput })
          .catch((error: unknown) => log.warn(`Could not interrupt: ${messageOf(error)}`));
      await Promise.all(targets.map(interrupt));
      targets = await this.running(taskId, halt);
    }
    const now = this.tasks.get(taskId);
    const survivors = now.conversations
      .filter((each) => targets.some(({ id }) => id === each.id))
      .map((each) => ({ id: each.id ?? '', title: nameOf(now, each) }));
    await this.confirm(taskId, halt, survivors, true);
  }

  private async running(taskId: string, halt: Halt): Promise<Address[]> {
    const active = await this.observer.activeConversations(taskId);
    const task = this.tasks.get(taskId);
    return active.filter(({ ref }) => covers(task, halt, conversationOf(task, ref)));
  }

  private async confirm(
    taskId: string,
    halt: Halt,
    survivors: Survivor[],
    readBack: boolean,
  ): Promise<void> {
    const task = this.tasks.get(taskId);
    const cut = task.conversations.filter(({ inTurn }) => inTurn);
    const ended = cut.filter(
      (each) => covers(task, halt, each) && !survivors.some(({ id }) => id === each.id),
    );
    const unfinished = this.recorder.underwayIn(ended.map(({ ref }) => ref));
    this.tasks.commit(taskId, (tx) => haltVerified(tx, halt.id, survivors));
    if (!readBack) return;
    try {
      await this.observer.lookOver(
        taskId,
        cut.map(({ ref }) => ref),
      );
      // A conversation that is woken at once is never seen idle.
      await this.recorder.abandon(unfinished);
    } catch (error) {
      this.ports.log.warn(`Could not read the interrupted conversation: ${messageOf(error)}`);
    }
  }
}
