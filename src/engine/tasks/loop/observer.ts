import { difference, map, uniq } from 'lodash-es';
import { second } from '../../base/clock';
import { messageOf } from '../../base/errors';
import type { Cancel } from '../../base/signal';
import type { Ports } from '../../model/ports';
import {
  addressOf,
  conversationOf,
  isUndelivered,
  principalOf,
  unreadBy,
} from '../../model/queries';
import type { Address, Notice, Observation, Progress } from '../../model/runtime';
import type { Task } from '../../model/task';
import { isGivenUp } from '../../results/state/worktree';
import { adoptHelper, observe, recordReply } from '../rules/observations';
import type { LiveWork } from './live';
import type { Recorder, TaskConversation } from './recorder';
import { SilenceWatch } from './silence-watch';
import type { TaskStore } from './store';

/** How long a conversation must stay idle mid-turn before the turn counts as cut. */
const waitMs = 5 * second;

/** Keeps the record of each conversation in line with what OpenCode shows. */
export class Observer {
  private readonly places = new Map<string, TaskConversation>();
  /** By conversation: the look under way, and the one that waits behind it. */
  private readonly looks = new Map<
    string,
    { running: Promise<Observation | undefined>; next?: Promise<Observation | undefined> }
  >();
  private readonly idleSince = new Map<string, { at: number; messages: number }>();
  private readonly timers = new Map<string, Cancel>();
  readonly silence: SilenceWatch;
  private closed = false;

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly recorder: Recorder,
    private readonly live: LiveWork,
  ) {
    this.silence = new SilenceWatch(ports, tasks, (place) => this.look(place));
  }

  close(): void {
    this.closed = true;
    for (const cancel of this.timers.values()) cancel();
  }

  async notice(notice: Extract<Notice, { at: Address }>): Promise<void> {
    if (notice.kind === 'progress') return this.hear(notice.at, notice.progress);
    const place = await this.locate(notice.at);
    if (!place) return;
    if (notice.kind === 'changed') this.lookSoon(place);
    else this.tasks.commit(place.task, (tx) => recordReply(tx, place.ref, notice.reply));
  }

  /** Progress notices are frequent, so an unknown conversation is ignored rather than looked up. */
  private hear(at: Address, progress: Progress): void {
    const place = this.places.get(at.id) ?? this.amongLiveTasks(at.id);
    if (!place || !this.tasks.summary(place.task)?.live) return;
    this.live.heard(place, progress);
    this.silence.heard(place, progress);
    if (progress.kind === 'asking' && unreadBy(this.tasks.get(place.task), place.ref).length > 0)
      this.lookSoon(place);
  }

  /** Finds whose conversation this is. A subagent at any depth joins the task of its ancestor. */
  async locate(at: Address): Promise<TaskConversation | undefined> {
    const known = this.places.get(at.id) ?? this.amongLiveTasks(at.id);
    if (known) return this.tasks.summary(known.task) && known;
    const info = await this.ports.runtime.describe(at);
    const owner = info?.ref === undefined ? undefined : this.tasks.owning(info.ref);
    if (owner && owner.conversations.some(({ ref }) => ref === info?.ref)) {
      return { task: owner.id, ref: info?.ref ?? '' };
    }
    const parent =
      info?.parent === undefined ? undefined : await this.locate({ ...at, id: info.parent });
    if (!parent) return undefined;
    this.tasks.commit(parent.task, (tx) => adoptHelper(tx, parent.ref, at.id));
    return { task: parent.task, ref: at.id };
  }

  /** The conversations of a task that OpenCode is running now, subagents included. */
  async activeConversations(taskId: string): Promise<(Address & { ref: string })[]> {
    const { conversations, worktrees } = this.tasks.get(taskId);
    // To ask about a worktree that is not there would have OpenCode start an instance for it.
    const absent = worktrees.filter((each) => each.state.kind === 'planned' || isGivenUp(each));
    const active = [];
    for (const directory of difference(
      uniq(map(conversations, 'directory')),
      map(absent, 'directory'),
    ))
      for (const id of await this.ports.runtime.active(directory)) {
        const place = await this.locate({ id, directory });
        if (place?.task === taskId) active.push({ id, directory, ref: place.ref });
      }
    return active;
  }

  /** Reads each conversation of a task that may have changed, and the subagents found on the way. */
  async lookOver(taskId: string, also: string[] = []): Promise<void> {
    const seen = new Set<string>();
    const unseen = (task: Task): string[] =>
      task.conversations
        .filter((each) => {
          const principal = principalOf(task, each);
          return (
            !each.gone &&
            (principal.inTurn || also.includes(principal.ref) || seen.has(principal.ref))
          );
        })
        .map(({ ref }) => ref)
        .filter((ref) => !seen.has(ref));
    for (
      let refs = unseen(this.tasks.get(taskId));
      refs.length;
      refs = unseen(this.tasks.get(taskId))
    ) {
      for (const ref of refs) seen.add(ref);
      await Promise.all(refs.map((ref) => this.look({ task: taskId, ref })));
    }
  }

  lookSoon(place: TaskConversation): void {
    this.look(place).catch((error: unknown) => {
      this.ports.log.warn(`Could not read a conversation: ${messageOf(error)}`);
      this.lookLater(place);
    });
  }

  /** Resolves with an observation that was taken after this call. Looks at one conversation never overlap. */
  look(place: TaskConversation): Promise<Observation | undefined> {
    const current = this.looks.get(place.ref);
    if (current) {
      const again = (): Promise<Observation | undefined> => this.look(place);
      return (current.next ??= current.running.then(again, again));
    }
    const running = this.lookNow(place).finally(() => this.looks.delete(place.ref));
    this.looks.set(place.ref, { running });
    return running;
  }

  private async lookNow(place: TaskConversation): Promise<Observation | undefined> {
    const { task, ref } = place;
    const before = this.closed ? undefined : this.tasks.find(task);
    const address = before && addressOf(conversationOf(before, ref));
    if (!address) return undefined;
    const finishedTurn = finishedTurnOf(before, ref);
    const observation = await this.ports.runtime.look(address);
    if (observation.kind === 'seen')
      await this.recorder.readBack(place, observation.actions, observation.ending !== undefined);

    const now = this.ports.clock.now();
    const { messages } = this.tasks.get(task);
    const delivered = messages.filter(
      (each) => each.conversation === ref && each.delivery === 'accepted',
    ).length;
    const idle = this.idleSince.get(ref);
    const since = idle?.messages === delivered ? Math.max(idle.at, this.tasks.wokeAt()) : now;
    // A slow answer can show a turn as it was about to begin, though it has finished since.
    const hadFinished =
      finishedTurn !== undefined && finishedTurn === finishedTurnOf(this.tasks.get(task), ref);
    const isLate = hadFinished || now - since >= waitMs;
    this.tasks.commit(task, (tx) => observe(tx, ref, observation, isLate));
    this.idleSince.delete(ref);
    const { inTurn, wait } = conversationOf(this.tasks.get(task), ref);
    if (observation.kind === 'seen' && observation.ending && inTurn && wait?.stage !== 'held') {
      this.idleSince.set(ref, { at: since, messages: delivered });
      this.lookLater(place);
    }
    return observation;
  }

  lookLater(place: TaskConversation): void {
    if (this.closed || this.timers.has(place.ref)) return;
    const cancel = this.ports.clock.after(waitMs, () => {
      this.timers.delete(place.ref);
      const task = this.tasks.find(place.task);
      if (task && principalOf(task, conversationOf(task, place.ref)).inTurn) this.lookSoon(place);
    });
    this.timers.set(place.ref, cancel);
  }

  private amongLiveTasks(id: string): TaskConversation | undefined {
    for (const task of this.tasks.live()) {
      const ref = task.conversations.findLast((each) => each.id === id)?.ref;
      if (ref === undefined) continue;
      this.places.set(id, { task: task.id, ref });
      return { task: task.id, ref };
    }
    return undefined;
  }
}

/** The id of the last message of a turn that was delivered and has finished its work. */
function finishedTurnOf(task: Task, ref: string): string | undefined {
  const last = task.messages.findLast(({ conversation }) => conversation === ref);
  return conversationOf(task, ref).finished && last && !isUndelivered(last) ? last.id : undefined;
}
