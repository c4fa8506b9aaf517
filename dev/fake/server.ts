import { escapeRegExp } from 'lodash-es';
import { describeFault, type Fault } from '../../src/engine/adapters/opencode/faults';
import { type Clock, sleep } from '../../src/engine/base/clock';
import { messageOf, Refusal, WriteFailed } from '../../src/engine/base/errors';
import type {
  Answer,
  ConversationSpec,
  EndedAction,
  Ending,
  Notice,
  PastAction,
  Reply,
  Request,
  RuntimeHost,
  ToolReply,
  TranscriptEntry,
} from '../../src/engine/model/runtime';
import type { ModelRequest, Move, ToolUse } from '../../src/demo/scripted-model';
import type { Workspace } from './workspace';

export interface FakeConversation extends Omit<ConversationSpec, 'ref'> {
  id: string;
  ref?: string;
  messages: { id: string; text: string; profile?: Reply['profile'] }[];
  /** How many of the messages have gone into a model request. */
  heard?: number;
  /** How many replies there were when the model was last shown a new message. */
  turnBegan?: number;
  replies: Reply[];
  results: string[];
  actions: PastAction[];
  ending: Ending;
  fault?: Fault;
  turn?: Turn;
  /** The conversation takes no notice of an interrupt. */
  stubborn?: boolean;
}

interface Turn {
  ended(): void;
  cut: AbortController;
  command?: string;
  /** A model request is open. */
  isAsking?: boolean;
  /** A tool call of the model's latest reply has failed. */
  hasFailed?: boolean;
  asked?: { request: Request; answer: (answer: Answer) => void };
}

/** A runner, as the server and its plugin see it. */
export interface Listener {
  host: RuntimeHost;
  closed: Promise<undefined>;
  hear(notice: Notice): void;
}

/** OpenCode in memory. It plays the same scripts as the scripted model, on the files of a workspace. */
export class FakeServer {
  readonly conversations = new Map<string, FakeConversation>();
  /** Conversations that the user had in their own terminal. */
  readonly usersOwn = new Map<string, TranscriptEntry[]>();
  script: (request: ModelRequest, conversation: FakeConversation) => Move | Promise<Move> = () =>
    'No script is set.';
  running = false;
  costOfRequest = 0.01;
  /** Why the server cannot be started. */
  startFailure?: string;
  /** Counts the server's deaths. */
  life = 0;
  listener?: Listener;
  /** Patterns of the commands that need the user's permission. */
  askedFor = ['touch*'];
  latency = () => 1;
  /** Whether the plugin misses the reply to a tool call, and so delivers the call again. */
  repeatsCall = () => false;
  /** Goes into every id, to keep them apart from those of another server. */
  idTag = '';
  private ids = 0;

  constructor(
    private readonly clock: Clock,
    private readonly workspace: Workspace,
  ) {}

  open(spec: Omit<ConversationSpec, 'ref'> & { ref?: string }, id = this.newId('ses')) {
    const empty = { messages: [], replies: [], results: [], actions: [] };
    const conversation: FakeConversation = { ...spec, ...empty, id, ending: { kind: 'cut' } };
    this.conversations.set(id, conversation);
    return conversation;
  }

  /** A message to a busy conversation joins its turn. */
  async prompt(conversation: FakeConversation, message: { id: string; text: string }) {
    conversation.messages.push(message);
    if (conversation.turn) return;
    conversation.ending = { kind: 'cut' };
    conversation.fault = undefined;
    await new Promise<void>((ended) => {
      conversation.turn = { ended, cut: new AbortController() };
      void this.play(conversation, conversation.turn);
    });
  }

  end(conversation: FakeConversation, ending: Ending) {
    if (!conversation.turn) return;
    conversation.turn.ended();
    conversation.turn.cut.abort();
    conversation.turn = undefined;
    conversation.ending = ending;
    this.changed(conversation);
  }

  kill() {
    if (!this.running) return;
    this.running = false;
    this.life += 1;
    for (const conversation of this.conversations.values()) {
      conversation.turn?.cut.abort();
      conversation.turn = undefined;
    }
    const { listener } = this;
    this.listener = undefined;
    listener?.hear({ kind: 'server-lost' });
  }

  busy() {
    return [...this.conversations.values()].filter(({ turn }) => turn);
  }

  changed({ id, directory }: FakeConversation) {
    this.listener?.hear({ kind: 'changed', at: { id, directory } });
  }

  private async play(conversation: FakeConversation, turn: Turn) {
    const { id, directory, messages, replies, results } = conversation;
    const at = { id, directory };
    const during = this.within(conversation, turn);
    let { heard = 0, turnBegan = 0 } = conversation;
    for (;;) {
      await during(sleep(this.clock, this.latency()));
      if ((await during(this.hook((host) => host.mayAskModel(at)))) === false) {
        return this.end(conversation, { kind: 'aborted' });
      }
      if (messages.slice(heard).some(({ text }) => text)) turnBegan = replies.length;
      conversation.turnBegan = turnBegan;
      conversation.heard = heard = messages.length;
      this.listener?.hear({ kind: 'progress', at, progress: { kind: 'asking' } });
      turn.isAsking = true;
      const move = await during(this.script(requestOf(conversation, turnBegan), conversation));
      await during(sleep(this.clock, this.latency()));
      if (typeof move === 'object' && 'status' in move) return this.fail(conversation, move);
      if (typeof move === 'object' && 'stream' in move) {
        turn.isAsking = false;
        for (const use of typeof move.after === 'object' ? [move.after].flat() : [])
          results.push(await during(this.use(conversation, turn, use)));
        turn.isAsking = true;
        if (move.stream === 'reset') this.fail(conversation, { message: 'Connection reset' });
        return;
      }
      turn.isAsking = false;
      const usage = {
        profile: messages.at(-1)?.profile ?? {},
        cost: this.costOfRequest,
        tokens: 100,
        compaction: false,
      };
      const reply = { id: this.newId('msg'), ...usage };
      replies.push(reply);
      this.listener?.hear({ kind: 'replied', at, reply });
      if (typeof move === 'string') {
        if (heard === messages.length)
          return this.end(conversation, { kind: 'answered', text: move });
      } else {
        turn.hasFailed = false;
        for (const use of [move].flat())
          results.push(await during(this.use(conversation, turn, use)));
      }
    }
  }

  /** OpenCode would first try again by itself. */
  private fail(conversation: FakeConversation, error: { status?: number; message: string }) {
    const fault = { ...error, type: 'APIError' };
    conversation.fault = fault;
    this.end(conversation, { kind: 'failed', cause: describeFault(fault) });
  }

  private async use(conversation: FakeConversation, turn: Turn, { tool, args }: ToolUse) {
    const during = this.within(conversation, turn);
    const at = addressOf(conversation);
    const call = this.newId('call');
    if (tool === 'task') {
      const { directory, readOnly } = conversation;
      const spec = { title: 'Helper', parent: at.id, directory, readOnly, tools: [] };
      await this.prompt(this.open(spec), { id: call, text: args.prompt });
      return 'The subagent has ended.';
    }
    if (tool.startsWith('taskwright_')) {
      let reply: ToolReply | undefined;
      while (!reply || this.repeatsCall()) {
        await during(sleep(this.clock, this.listener ? this.latency() : 1000));
        reply = await during(
          this.hook(
            (host) =>
              host.callTool({ id: call, caller: at, tool, args, afterFailure: turn.hasFailed }),
            (error) => ({ ok: false, text: String(error) }),
          ),
        );
      }
      turn.hasFailed ||= !reply.ok || reply.failing;
      return reply.text;
    }

    if (tool === 'bash') return this.runCommand(conversation, turn, call, args.command);
    try {
      if (tool === 'read') return this.workspace.read(at.directory, { tool, args });
      return await this.editFile(conversation, turn, call, { tool, args });
    } catch (error) {
      turn.hasFailed = true;
      return messageOf(error);
    }
  }

  private async runCommand(
    conversation: FakeConversation,
    turn: Turn,
    call: string,
    command: string,
  ) {
    const during = this.within(conversation, turn);
    const at = addressOf(conversation);
    const startedAt = this.clock.now();
    const begun = { kind: 'command', call, command, folder: at.directory } as const;
    if (conversation.forbidden?.some((pattern) => matches(pattern, command))) {
      const output = 'A rule forbids this command.';
      conversation.actions.push({
        ...begun,
        exit: 'denied',
        output,
        startedAt,
        endedAt: startedAt,
      });
      turn.hasFailed = true;
      return output;
    }
    const asks = this.askedFor.some((pattern) => matches(pattern, command));
    const answer = asks && (await during(this.permit(conversation, turn, command)));
    if (answer && answer.kind === 'declined') return answer.message;
    if (answer && answer.kind === 'permission' && answer.choice === 'reject')
      return 'The user refused this.';
    await during(this.hook((host) => host.actionStarted(at, begun)));
    const launcher = await during(this.hook((host) => host.launcherFor(at.directory, [at.id])));
    turn.command = command;
    const outcome = await during(this.workspace.run(command, at, turn.cut.signal, launcher));
    turn.command = undefined;
    turn.hasFailed ||= outcome.exit !== 0;
    return this.endAction(conversation, turn, { ...begun, ...outcome }, startedAt);
  }

  private async editFile(conversation: FakeConversation, turn: Turn, call: string, use: ToolUse) {
    if (conversation.readOnly) return 'There is no such tool.';
    const at = addressOf(conversation);
    const startedAt = this.clock.now();
    const paths = [this.workspace.fileOf(at.directory, use)];
    const action: EndedAction = { kind: 'edit', call, paths };
    const answer = await this.within(
      conversation,
      turn,
    )(
      this.hook<unknown>(
        (host) => host.actionStarted(at, action).then(() => 'allowed'),
        (error) => error,
      ),
    );
    if (answer instanceof Refusal) throw answer;
    // As in the plugin, no edit is made without the engine's leave.
    if (answer !== 'allowed') throw new Refusal('not-allowed', 'Taskwright did not answer.');
    this.workspace.edit(at.directory, use);
    return this.endAction(conversation, turn, action, startedAt);
  }

  /** Returns what the model is shown, with any warning of the engine's. */
  private async endAction(
    conversation: FakeConversation,
    turn: Turn,
    action: EndedAction,
    startedAt: number,
  ) {
    const warning = await this.within(
      conversation,
      turn,
    )(this.hook((host) => host.actionEnded(addressOf(conversation), action)));
    conversation.actions.push({ ...action, startedAt, endedAt: this.clock.now() });
    turn.hasFailed ||= Boolean(warning);
    const output = (action.kind === 'command' && action.output) || 'Done.';
    return warning ? `${output}\n\n${warning}` : output;
  }

  private permit(conversation: FakeConversation, turn: Turn, command: string) {
    return this.ask(conversation, turn, {
      kind: 'permission',
      id: this.newId('per'),
      action: 'bash',
      targets: [command],
      always: { patterns: ['touch *'], reach: 'until OpenCode restarts' },
    });
  }

  private ask(conversation: FakeConversation, turn: Turn, request: Request) {
    return new Promise<Answer>((answer) => {
      turn.asked = { request, answer };
      this.changed(conversation);
    });
  }

  /** What a turn waits for never comes once the turn is over. */
  private within(conversation: FakeConversation, turn: Turn) {
    return async <T>(work: T | Promise<T>): Promise<T> => {
      const value = await work;
      return conversation.turn === turn ? value : new Promise<never>(() => {});
    };
  }

  /** Like the plugin, a hook stands still while the engine cannot save, and otherwise goes on. */
  private async hook<T>(
    ask: (host: RuntimeHost) => Promise<T>,
    onError: (error: unknown) => T | undefined = () => undefined,
  ) {
    const { listener } = this;
    while (listener && listener === this.listener) {
      try {
        return await Promise.race([listener.closed, ask(listener.host)]);
      } catch (error) {
        if (!(error instanceof WriteFailed)) return onError(error);
        await sleep(this.clock, 1000);
      }
    }
    return undefined;
  }

  private newId(prefix: string) {
    return `${prefix}_${this.idTag}${++this.ids}`;
  }
}

function addressOf({ id, directory }: FakeConversation) {
  return { id, directory };
}

function matches(pattern: string, command: string) {
  return new RegExp(`^${pattern.split('*').map(escapeRegExp).join('.*')}$`, 's').test(command);
}

function requestOf(conversation: FakeConversation, turnBegan: number): ModelRequest {
  const { tools, messages, results, replies } = conversation;
  const prompts = messages.flatMap(({ text }) => text || []);
  const role = tools.includes('taskwright_plan')
    ? 'coordinator'
    : tools.length
      ? 'worker'
      : 'other';
  return {
    model: messages.at(-1)?.profile?.model?.split('/')[1] ?? 'm1',
    tools,
    prompts,
    results: [...results],
    replies: replies.length,
    repliesThisTurn: replies.length - turnBegan,
    role,
    step: prompts.map((prompt) => /Your step is "([^"]+)"/.exec(prompt)?.[1]).findLast(Boolean),
    body: '',
  };
}
