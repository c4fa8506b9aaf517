import { messageOf } from '../../base/errors';
import type { Ports } from '../../model/ports';
import { addressOf, conversationOf, findStep, uncleanedWorkers } from '../../model/queries';
import type { CleanupItem, Conversation, Task } from '../../model/task';
import { requireAllowed, requireDeletable } from '../rules/allowed';
import type { TaskStore } from './store';

type Removal = Pick<CleanupItem, 'outcome' | 'reason'>;

/** Deletes tasks and, on request, the conversations that were made for their workers. */
export class Cleaner {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    /** Throws unless the engine is running. */
    private readonly requireEngine: () => unknown,
  ) {}

  /** A task whose clean-up is still pending stays listed, so that the user can retry. */
  async delete(id: string, withConversations: boolean): Promise<CleanupItem[]> {
    this.requireEngine();
    requireDeletable(this.tasks.get(id));
    const items = withConversations ? await this.cleanUp(id) : [];
    // Another window may have asked for changes meanwhile.
    requireDeletable(this.tasks.get(id));
    if (items.some(({ outcome }) => outcome === 'pending'))
      this.tasks.emit(id, { type: 'deleted' });
    else this.tasks.remove(id);
    return items;
  }

  /** Removes the workers' conversations that no earlier clean-up has removed or kept. */
  async cleanUp(id: string): Promise<CleanupItem[]> {
    this.requireEngine();
    const task = this.tasks.get(id);
    requireAllowed(task, 'delete');
    const items = uncleanedWorkers(task).map(({ ref, step }): CleanupItem => ({
      conversation: ref,
      title: findStep(task, step)?.title ?? 'Worker',
      outcome: 'pending',
    }));
    if (items.length === 0) return [];
    this.tasks.emit(id, { type: 'cleanup-begun', items });
    for (const item of items) {
      const result = await this.remove(task, conversationOf(task, item.conversation)).catch(
        (error: unknown): Removal => ({ outcome: 'pending', reason: messageOf(error) }),
      );
      this.tasks.emit(id, { type: 'cleanup-advanced', item: { ...item, ...result } });
    }
    return this.tasks.get(id).cleanups.at(-1)?.items ?? [];
  }

  private async remove(task: Task, worker: Conversation): Promise<Removal> {
    const { runtime } = this.ports;
    const address = addressOf(worker);
    const info = address && (await runtime.describe(address));
    if (!address || !info) return { outcome: 'removed' };
    const keep = (reason: string): Removal => ({ outcome: 'kept', reason });
    if (info.ref !== worker.ref) return keep('it cannot be proven to belong to this task');
    if (info.directory !== worker.directory) return keep('it was moved');
    if (info.children.length) return keep('it has child conversations');
    const observation = await runtime.look(address);
    const sent = new Set(task.messages.map((message) => message.id));
    if (
      observation.kind === 'seen' &&
      (!observation.ending || observation.received.some((each) => !sent.has(each)))
    ) {
      return keep('it was used outside this task');
    }
    requireAllowed(this.tasks.get(task.id), 'delete');
    await runtime.remove(address);
    return { outcome: 'removed' };
  }
}
