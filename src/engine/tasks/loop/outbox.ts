import { messageOf, Rejected, Unavailable } from '../../base/errors';
import { paragraphs } from '../../base/prose';
import type { TaskEvent } from '../../model/events';
import { type Role, roleOf } from '../../model/playbook';
import type { Ports } from '../../model/ports';
import {
  addressOf,
  conversationOf,
  findStep,
  isUndelivered,
  isUnderway,
  mayEdit,
} from '../../model/queries';
import type { Access, Address } from '../../model/runtime';
import type { Conversation, Delivery, Message, Task } from '../../model/task';
import { withPlaybook } from '../../playbooks';
import { isShown } from '../../prompts/attachments';
import { handoutText } from '../../prompts/handout';
import { conversationGone, conversationRejected, interruptTask } from '../rules/observations';
import { toolsFor } from '../rules/tools/call';
import { handoutFor } from './handout';
import type { Observer } from './observer';
import type { TaskStore } from './store';

/**
 * What this engine knows about a pending delivery.
 * `new`: it made the intent and has not tried yet. `cleared`: the user has asked to try again.
 * `doubtful`: it may have left already, from this engine or from one that is gone.
 */
export type Attempt = 'new' | 'cleared' | 'doubtful';

/** Work that is stashed in a worktree is in no result, and goes when the worktree does. */
const forbiddenInWorktrees = ['git stash*', 'git -* stash*'];
/** With -x or -X, `git clean` deletes ignored files, of which nobody has a copy. */
const forbiddenInFolder = ['git clean', 'git -* clean'].flatMap((clean) =>
  ['', 'f', 'd', 'ff', 'fd', 'df', 'ffd', 'dff', 'fq', 'fdq', 'qfd'].flatMap((flags) =>
    ['x', 'X'].map((ignored) => `${clean}* -${flags}${ignored}*`),
  ),
);

export function attemptsIn(event: TaskEvent): [id: string, attempt: Attempt][] {
  if (event.type === 'message-queued') return [[event.message.id, 'new']];
  if (event.type === 'halt-requested') return [[event.halt.id, 'new']];
  if (event.type === 'request-seen' && event.answer) return [[event.request.id, 'new']];
  if (event.type === 'request-closed' && event.status.kind === 'answered')
    return [[event.id, 'new']];
  return event.type === 'delivery-changed' && event.delivery === 'pending'
    ? [[event.id, 'cleared']]
    : [];
}

/** Delivers each message and answer to OpenCode once. A delivery that throws is tried again. */
export class Outbox {
  /** The conversations being opened. A coordinator's first worker may also open the coordinator's. */
  private readonly opening = new Map<string, Promise<Address | undefined>>();

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly observer: Observer,
    /** Whether the server's loss is still to be recorded. */
    private readonly isHeld: () => boolean,
  ) {}

  async send(taskId: string, id: string, attempt: Attempt): Promise<void> {
    const current = (): Delivery | undefined =>
      this.tasks.get(taskId).messages.findLast((each) => each.id === id)?.delivery;
    const message = this.tasks.get(taskId).messages.findLast((each) => each.id === id);
    if (!message) return;
    const { conversation: ref, action, text, isFiller } = message;
    const mayGo = (): boolean => current() === 'pending' && this.maySend(taskId);
    const settle = (delivery: Delivery): void => {
      // A message that was cancelled on its way has still arrived.
      const changes = delivery === 'accepted' ? current() !== delivery : mayGo();
      if (changes) this.tasks.emit(taskId, { type: 'delivery-changed', id, delivery });
    };
    try {
      if (attempt !== 'new') await this.lookUp(taskId, ref);
      if (action && attempt === 'doubtful') return settle('unconfirmed');
      const address = mayGo() && (await this.open(taskId, ref));
      const handout = address && (await this.handoutWith(taskId, message));
      if (!address || !mayGo()) return;
      const subject = withPlaybook(this.tasks.get(taskId));
      const to = conversationOf(subject.task, ref);
      const files = subject.task.attachments
        .filter(({ name }) => message.attachments?.includes(name))
        .filter(isShown);
      // A coordinator of format 2 was opened without the edit tools. For any other, this changes nothing.
      const { steps, rounds } = subject.task;
      const mayLackTools =
        to.kind === 'coordinator' &&
        (rounds.length > 0 || steps.some(({ conversation }) => conversation === ref));
      const access = mayLackTools ? this.accessOf(subject.task, to) : undefined;
      await this.ports.runtime.send(address, {
        id,
        text: paragraphs(text, handout),
        profile: to.profile,
        files,
        access,
        isFiller,
      });
      settle('accepted');
      // The turn may have ended, unnoticed, while the message still counted as pending.
      this.observer.lookLater({ task: taskId, ref });
    } catch (error) {
      // The worker's turn goes on, and the worker gets the message when it reports.
      if (message.said?.step && error instanceof Rejected && error.code === 'invalid')
        return settle('cancelled');
      if (this.recordRefusal(taskId, ref, error)) return;
      if (!action) throw error;
      this.ports.log.warn(`No reply to a ${action}: ${messageOf(error)}`);
      settle('unconfirmed');
    }
  }

  async answer(taskId: string, id: string, attempt: Attempt): Promise<void> {
    const current = (): Task['requests'][number] | undefined =>
      this.tasks.get(taskId).requests.find(({ request }) => request.id === id);
    const settle = (delivery: Delivery): void => {
      const now = current()?.status;
      if (now?.kind === 'answered' && isUndelivered(now))
        this.tasks.emit(taskId, { type: 'delivery-changed', id, delivery });
    };
    // Nobody is there to resend the engine's own answer, so it is tried until OpenCode has it.
    const { conversation: ref = '', byEngine } = current() ?? {};
    const address = addressOf(conversationOf(this.tasks.get(taskId), ref));
    try {
      if (attempt !== 'new') await this.observer.look({ task: taskId, ref });
      const now = current()?.status;
      if (!address || now?.kind !== 'answered' || !isUndelivered(now)) return;
      if (attempt === 'doubtful' && !byEngine) return settle('unconfirmed');
      await this.ports.runtime.answer(address, id, now.answer);
      settle('accepted');
    } catch (error) {
      this.ports.log.warn(`An answer was not confirmed: ${messageOf(error)}`);
      if (error instanceof Rejected)
        this.tasks.emit(taskId, { type: 'request-closed', id, status: { kind: 'expired' } });
      else if (byEngine) throw error;
      else settle('unconfirmed');
    }
  }

  /** Only reads: finds the conversation if it was created, and sees which messages it holds. */
  async lookUp(taskId: string, ref: string): Promise<void> {
    const { id, directory } = conversationOf(this.tasks.get(taskId), ref);
    const found = id === undefined && (await this.ports.runtime.find(ref, directory));
    if (found) this.tasks.emit(taskId, { type: 'conversation-opened', ref, id: found });
    await this.observer.look({ task: taskId, ref });
  }

  private maySend(taskId: string): boolean {
    return isUnderway(this.tasks.get(taskId)) && !this.isHeld();
  }

  /** A worker can fetch the diff and files itself, so a failure here does not hold the message. */
  private async handoutWith(taskId: string, message: Message): Promise<string | undefined> {
    const task = this.tasks.get(taskId);
    const first = task.messages.find(({ conversation }) => conversation === message.conversation);
    if (first?.id !== message.id) return undefined;
    try {
      const to = conversationOf(task, message.conversation);
      const handout = await handoutFor(this.ports, withPlaybook(task), to);
      return handout && handoutText(handout);
    } catch (error) {
      this.ports.log.warn(`Could not gather the diff and files for a step: ${messageOf(error)}`);
      return undefined;
    }
  }

  /** Opens no conversation for a task that is paused or stopped meanwhile. */
  private async open(taskId: string, ref: string): Promise<Address | undefined> {
    const known = addressOf(conversationOf(this.tasks.get(taskId), ref));
    if (known) return known;
    const opening =
      this.opening.get(ref) ?? this.create(taskId, ref).finally(() => this.opening.delete(ref));
    this.opening.set(ref, opening);
    return opening;
  }

  private async create(taskId: string, ref: string): Promise<Address | undefined> {
    const task = this.tasks.get(taskId);
    const conversation = conversationOf(task, ref);
    const { directory, profile } = conversation;
    const parent = conversation.parent ? await this.open(taskId, conversation.parent) : undefined;
    if (conversation.parent && !parent) return undefined;
    const title = titleOf(task, conversation);
    const access = this.accessOf(task, conversation);
    // An earlier attempt for one of its workers may have created the conversation and lost the
    // reply.
    const mayExist = task.conversations.some((each) => each.parent === ref);
    const found = mayExist ? await this.ports.runtime.find(ref, directory) : undefined;
    if (!found && !this.maySend(taskId)) return undefined;
    const spec = { ref, title, directory, parent: parent?.id, profile, ...access };
    const id = found ?? (await this.ports.runtime.open(spec));
    this.tasks.emit(taskId, { type: 'conversation-opened', ref, id });
    return { id, directory };
  }

  /** This stays the same for a conversation's life, since other tools would void the provider's cache. */
  private accessOf(task: Task, conversation: Conversation): Access {
    const subject = withPlaybook(task);
    const role = roleOf(subject.playbook, findStep(task, conversation.step));
    const isCoordinator = conversation.kind === 'coordinator';
    return {
      tools: toolsFor(subject, conversation),
      readOnly: !(isCoordinator && subject.playbook.freeRoles) && !mayEdit(task, conversation),
      without: needlessTools(conversation, role),
      forbidden:
        conversation.directory === this.ports.directory ? forbiddenInFolder : forbiddenInWorktrees,
    };
  }

  /** Records an error that says for certain that nothing was done. */
  private recordRefusal(taskId: string, ref: string, error: unknown): boolean {
    if (error instanceof Unavailable) {
      this.tasks.commit(taskId, (tx) => interruptTask(tx, 'OpenCode is unavailable'));
    } else if (error instanceof Rejected) {
      this.tasks.commit(taskId, (tx) =>
        error.code === 'gone'
          ? conversationGone(tx, ref)
          : conversationRejected(tx, ref, error.message),
      );
    }
    return error instanceof Unavailable || error instanceof Rejected;
  }
}

/** A coordinator has its plan for a to-do list, and asks by closing. A role that only reads has a single duty. */
function needlessTools({ kind }: Conversation, role: Role | undefined): Access['without'] {
  if (kind === 'coordinator') return ['todowrite', 'question'];
  return role?.writes === false ? ['todowrite'] : [];
}

function titleOf(task: Task, conversation: Conversation): string {
  return findStep(task, conversation.step)?.title ?? `Taskwright: ${task.title}`;
}
