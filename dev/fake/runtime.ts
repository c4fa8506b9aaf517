import { setbackOf } from '../../src/engine/adapters/opencode/setbacks';
import { type Clock, sleep } from '../../src/engine/base/clock';
import { Rejected, Unavailable } from '../../src/engine/base/errors';
import { Signal } from '../../src/engine/base/signal';
import { missingFrom } from '../../src/engine/model/profiles';
import type {
  Address,
  Answer,
  Catalog,
  ConversationSpec,
  Notice,
  Observation,
  Runtime,
  RuntimeHost,
} from '../../src/engine/model/runtime';
import type { FakeServer, Listener } from './server';

/** A call as it leaves the engine. `id` names the conversation, message or request that it is about. */
export interface Call {
  name: keyof Runtime;
  id?: string;
  to?: string;
}

/** What happens between a runner and the server. */
export interface Network {
  carry(call: Call): 'delivered' | 'request-lost' | 'reply-lost';
  /** The delay of each copy of a notice that arrives. */
  noticeDelays(): number[];
}

const catalog: Catalog = {
  models: [1, 2].map((n) => ({
    id: `scripted/m${n}`,
    name: `Scripted ${n}`,
    variants: [],
    readsImages: n === 1,
  })),
  defaultModel: 'scripted/m1',
  agents: [{ name: 'build', mode: 'primary', edits: true }],
};

/** One runner's line to a `FakeServer`. The contract suite holds it to what OpenCode does. */
export class FakeRuntime implements Runtime {
  readonly notices = new Signal<Notice>();
  private listener?: Listener;
  private hangUp = () => {};
  private closed = false;

  constructor(
    private readonly server: FakeServer,
    private readonly clock: Clock,
    private readonly network: Network = { carry: () => 'delivered', noticeDelays: () => [1] },
  ) {}

  serve(host: RuntimeHost) {
    const closed = new Promise<undefined>((resolve) => (this.hangUp = () => resolve(undefined)));
    const hear = (notice: Notice) => {
      // This one comes from the process ending, so it cannot be lost.
      if (notice.kind === 'server-lost') return this.notices.fire(notice);
      for (const ms of this.network.noticeDelays()) {
        this.clock.after(ms, () => this.closed || this.notices.fire(notice));
      }
    };
    this.listener = { host, closed, hear };
  }

  /** The runner is gone, and no reply comes back. */
  close() {
    this.closed = true;
    if (this.server.listener === this.listener) this.server.listener = undefined;
    this.hangUp();
  }

  isRunning() {
    return this.server.running;
  }

  private listen() {
    if (this.server.running && !this.closed && this.server.listener !== this.listener) {
      this.server.listener = this.listener;
      this.listener?.hear({ kind: 'reconnected' });
    }
  }

  catalog() {
    return this.call({ name: 'catalog' }, () => catalog);
  }

  refresh() {
    return Promise.resolve(false);
  }

  open(spec: ConversationSpec) {
    return this.call({ name: 'open', id: spec.ref }, () => this.server.open(spec).id);
  }

  find(ref: string) {
    return this.call({ name: 'find' }, () => this.all().find((each) => each.ref === ref)?.id);
  }

  send(...[to, { id, text, profile, access, isFiller }]: Parameters<Runtime['send']>) {
    return this.call({ name: 'send', id, to: to.id }, () => {
      const missing = missingFrom(catalog, profile);
      if (missing) throw new Rejected('invalid', missing);
      const message = { id, text: isFiller ? '' : text, profile };
      void this.server.prompt(Object.assign(this.existing(to), access), message);
    });
  }

  look({ id }: Address) {
    return this.call({ name: 'look' }, (): Observation => {
      const found = this.server.conversations.get(id);
      if (!found) return { kind: 'gone' };
      return {
        kind: 'seen',
        ending: found.turn ? undefined : found.ending,
        setback: found.turn
          ? undefined
          : found.fault && setbackOf(found.fault, { provider: 'scripted', now: this.clock.now() }),
        asking: found.turn?.isAsking ? { provider: 'scripted', isWritingCall: false } : undefined,
        received: found.messages.map((message) => message.id),
        read: found.messages.slice(0, found.heard).map((message) => message.id),
        replies: [...found.replies],
        actions: [...found.actions],
        requests: found.turn?.asked ? [found.turn.asked.request] : [],
        helpers: this.childrenOf(id).flatMap((child) => (child.ref ? [] : child.id)),
      };
    });
  }

  answer(at: Address, request: string, answer: Answer) {
    return this.call({ name: 'answer', id: request }, () => {
      const conversation = this.existing(at);
      const { turn } = conversation;
      if (turn?.asked?.request.id !== request) throw new Rejected('gone', 'No such request.');
      turn.asked.answer(answer);
      turn.asked = undefined;
      this.server.changed(conversation);
    });
  }

  interrupt({ id }: Address) {
    return this.call({ name: 'interrupt', id }, () => {
      const found = this.server.conversations.get(id);
      if (found && !found.stubborn) this.server.end(found, { kind: 'aborted' });
    });
  }

  active() {
    return this.call({ name: 'active' }, () => this.server.busy().map(({ id }) => id));
  }

  describe({ id }: Address) {
    return this.call({ name: 'describe' }, () => {
      const found = this.server.conversations.get(id);
      if (!found) return undefined;
      const { title, directory, parent, ref } = found;
      const children = this.childrenOf(id).map((child) => child.id);
      return { title, directory, parent, ref, children };
    });
  }

  transcript(at: Address) {
    return this.call({ name: 'transcript' }, () =>
      this.existing(at).messages.map(({ id, text }) => ({
        kind: 'user' as const,
        at: 0,
        id,
        text,
      })),
    );
  }

  outputOf() {
    return Promise.resolve('');
  }

  remove({ id }: Address) {
    return this.call({ name: 'remove', id }, () => void this.server.conversations.delete(id));
  }

  firstRequestIn() {
    return Promise.resolve();
  }

  offer(directory: string) {
    return directory;
  }

  withdraw() {}

  release() {
    return Promise.resolve();
  }

  followable() {
    return this.call({ name: 'followable' }, () =>
      [...this.server.usersOwn.keys()].map((id) => ({ id, title: id, updatedAt: 0 })),
    );
  }

  followed(id: string) {
    return this.call({ name: 'followed', id }, () => structuredClone(this.server.usersOwn.get(id)));
  }

  private async call<T>(call: Call, work: () => T): Promise<T> {
    const { server, clock } = this;
    if (this.closed) return new Promise(() => {});
    if (!server.running && server.startFailure)
      throw new Unavailable('failed-to-start', server.startFailure);
    server.running = true;
    this.listen();
    const { life } = server;
    const fate = this.network.carry(call);
    await sleep(clock, server.latency());
    try {
      if (fate === 'request-lost' || server.life !== life) throw new Error('No answer came.');
      const result = work();
      if (fate === 'reply-lost') throw new Error('No answer came.');
      return result;
    } finally {
      await sleep(clock, server.latency());
      if (this.closed) await new Promise(() => {});
    }
  }

  private all() {
    return [...this.server.conversations.values()];
  }

  private childrenOf(id: string) {
    return this.all().filter(({ parent }) => parent === id);
  }

  private existing({ id }: Address) {
    const found = this.server.conversations.get(id);
    if (!found) throw new Rejected('gone', 'No such conversation.');
    return found;
  }
}
