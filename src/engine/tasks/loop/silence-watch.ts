import { second } from '../../base/clock';
import { messageOf } from '../../base/errors';
import { duration } from '../../base/prose';
import type { Ports } from '../../model/ports';
import { conversationOf, principalOf } from '../../model/queries';
import type { Observation, Progress, Setback } from '../../model/runtime';
import { cutSilence, noteSilence, providerAnswers } from '../rules/waits';
import { beatMs } from './pulse';
import type { TaskConversation } from './recorder';
import type { TaskStore } from './store';

/** After this long, the row says that the provider is silent. */
const noticeableMs = 30 * second;
/** OpenCode 1 tells nothing while a tool call's arguments arrive, which for a whole file takes long. */
const whileWritingCall = 2;

interface Quiet {
  ms: number;
  isNoted?: true;
  isBeingLookedAt?: boolean;
}

/** Cuts a model request that brings nothing. OpenCode does not, as long as the provider sends keep-alives. */
export class SilenceWatch {
  /** By conversation. Any sign of life puts a new entry in the place of the old. */
  private quiet = new Map<string, Quiet>();

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly look: (place: TaskConversation) => Promise<Observation | undefined>,
  ) {}

  heard({ task: id, ref }: TaskConversation, progress: Progress): void {
    this.quiet.delete(ref);
    const task = this.tasks.get(id);
    const principal = principalOf(task, conversationOf(task, ref));
    if (progress.kind !== 'asking' && principal.wait?.stage === 'trying')
      this.tasks.commit(id, (tx) => providerAnswers(tx, principal.ref));
  }

  /** Call this on each beat of the pulse. */
  beat(): void {
    const before = this.quiet;
    this.quiet = new Map();
    const lookEveryMs = Math.min(noticeableMs, this.ports.settings.providerSilenceMs());
    for (const task of this.tasks.live()) {
      for (const conversation of task.conversations) {
        const { inTurn, wait } = principalOf(task, conversation);
        if (!inTurn || wait?.stage === 'held' || conversation.gone) continue;
        const { ref } = conversation;
        const quiet = before.get(ref) ?? { ms: -beatMs };
        quiet.ms += beatMs;
        this.quiet.set(ref, quiet);
        if (quiet.ms >= lookEveryMs && !quiet.isBeingLookedAt)
          void this.examine({ task: task.id, ref }, quiet);
      }
    }
  }

  /** A conversation is also quiet while a command runs or the user is asked, so OpenCode must say which it is. */
  private async examine(place: TaskConversation, quiet: Quiet): Promise<void> {
    const { settings, clock, log } = this.ports;
    quiet.isBeingLookedAt = true;
    try {
      const seen = await this.look(place);
      const asking = seen?.kind === 'seen' ? seen.asking : undefined;
      if (this.quiet.get(place.ref) !== quiet) return;
      if (!asking) return void this.quiet.delete(place.ref);
      const limitMs = settings.providerSilenceMs() * (asking.isWritingCall ? whileWritingCall : 1);
      const cause = `The provider sent nothing for ${duration(limitMs)}.`;
      const setback: Setback = { kind: 'silence', provider: asking.provider, cause };
      const silentMs = quiet.ms;
      this.tasks.commit(place.task, (tx) => {
        const { ref, finished } = principalOf(tx.task, conversationOf(tx.task, place.ref));
        const until = clock.now() + limitMs - silentMs;
        if (!quiet.isNoted) noteSilence(tx, ref, setback, { silentMs, until });
        // A reply can fall silent after the call that ended its turn, and then has nothing more to bring.
        if (finished || silentMs >= limitMs) cutSilence(tx, place.ref, setback, silentMs);
      });
      quiet.isNoted = true;
    } catch (error) {
      log.warn(`Could not look at a silent conversation: ${messageOf(error)}`);
    } finally {
      quiet.isBeingLookedAt = false;
    }
  }
}
