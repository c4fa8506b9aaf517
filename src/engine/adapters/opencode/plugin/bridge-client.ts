import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { withinAwakeTime } from '../../../base/clock';
import type { Action, Address, EndedAction, ToolReply } from '../../../model/runtime';
import type { Launcher } from '../../../model/sandbox';
import { systemClock } from '../../system-clock';
import { CallOrder } from './call-order';

export interface PluginOptions {
  hasShortModelList: boolean;
  /** The file that holds the `BridgeAddress`, which would be in plain sight in the config. */
  bridge: string;
  /** The folder for the scripts that stand in for shells. */
  shells: string;
  tools: { name: string; description: string; schema: { properties?: object } }[];
}

export interface BridgeAddress {
  url: string;
  token: string;
}

export type BridgeMessage =
  | { kind: 'tool'; at: Address; id: string; tool: string; args: unknown; afterFailure?: boolean }
  /** `brokenOff` names the provider, if the request repeats one whose tool calls have run. */
  | { kind: 'model'; at: Address; brokenOff?: string }
  | { kind: 'summarised'; at: Address }
  | { kind: 'shell'; directory: string; callers: string[] }
  | { kind: 'started'; at: Address; action: Action }
  /** `outputFile` has the whole of an output that OpenCode has cut. */
  | { kind: 'ended'; at: Address; action: EndedAction; outputFile?: string };

export type BridgeReply = ToolReply & { launcher?: Launcher };

/** The engine cannot save. The conversation stands still, and asks again until it can. */
export const holdStatus = 503;

const holdMs = 1000;
const retryMs = 250;
const attempts = 8;
/** Long enough for the first snapshot of a large folder. */
const hookMs = 120_000;

export class BridgeClient {
  readonly order = new CallOrder();
  /** By conversation: its starts that are being told, so that the engine hears them in the model's order. */
  private readonly starts = new Map<string, Promise<unknown>>();

  constructor(private readonly file: string) {}

  /** Keeps trying until the engine answers. Every delivery has the same id, so it counts once. */
  async callTool(
    at: Address,
    { call, tool, args }: { call: string; tool: string; args: unknown },
    signal: AbortSignal,
  ): Promise<string> {
    const afterFailure = await this.order.failedBefore(at.id, call);
    const message: BridgeMessage = { kind: 'tool', id: randomUUID(), at, tool, args, afterFailure };
    await this.starts.get(at.id);
    for (;;) {
      const reply = await this.post(message, signal);
      if (reply) this.order.end(at.id, call, reply.ok && !reply.failing);
      if (reply?.ok) return reply.text;
      if (reply) throw new Error(reply.text);
      await sleep(retryMs, undefined, { signal });
    }
  }

  /**
   * An edit is never made without the engine's answer, since that says whether its author may write
   * now. If anything else is lost the work goes on, and the engine reads it back from the transcript.
   */
  async tell(message: Extract<BridgeMessage, { kind: 'model' | 'started' }>): Promise<void> {
    const { id } = message.at;
    if (message.kind === 'model') {
      this.order.nextReply(id);
      return void (await this.post(message));
    }
    const isGated = message.action.kind === 'edit' && message.action.paths !== undefined;
    const post = (): Promise<unknown> => (isGated ? this.insist(message) : this.post(message));
    const told = (this.starts.get(id) ?? Promise.resolve()).then(post);
    const ended = told.catch(() => {});
    this.starts.set(id, ended);
    await ended;
    if (this.starts.get(id) === ended) this.starts.delete(id);
    await told;
  }

  /** A command never runs without the engine's answer, since that says whether it must be confined. */
  async launcherFor(directory: string, callers: string[]): Promise<Launcher | undefined> {
    return (await this.insist({ kind: 'shell', directory, callers })).launcher;
  }

  /** Returns what the model must be told with an action's result or after a summary, or nothing. */
  async ask(message: Extract<BridgeMessage, { kind: 'ended' | 'summarised' }>): Promise<string> {
    const reply = await this.post(message);
    return reply?.ok ? reply.text : '';
  }

  /** Throws unless the engine agrees. */
  private async insist(message: BridgeMessage): Promise<BridgeReply> {
    for (let attempt = 0; attempt < attempts; attempt++) {
      const reply = await this.post(message);
      if (reply?.ok) return reply;
      if (reply) throw new Error(reply.text);
      await sleep(retryMs);
    }
    throw new Error('Nothing was done, because Taskwright did not answer. Call again.');
  }

  private async post(
    message: BridgeMessage,
    signal?: AbortSignal,
  ): Promise<BridgeReply | undefined> {
    for (;;) {
      const reply = await withinAwakeTime(systemClock, hookMs, (late) =>
        this.postOnce(message, signal ?? late),
      );
      if (reply !== 'hold') return reply;
      await sleep(holdMs, undefined, { signal });
    }
  }

  private async postOnce(
    message: BridgeMessage,
    signal: AbortSignal,
  ): Promise<BridgeReply | 'hold' | undefined> {
    try {
      const { url, token } = JSON.parse(await readFile(this.file, 'utf8')) as BridgeAddress;
      // OpenCode's runtime gives up on a request after six minutes unless `timeout` is off.
      const request = {
        method: 'POST',
        headers: { Authorization: `Bearer ${token}` },
        signal,
        timeout: false,
      };
      const response = await fetch(url, { ...request, body: JSON.stringify(message) });
      if (response.status === holdStatus) return 'hold';
      return response.ok ? ((await response.json()) as BridgeReply) : undefined;
    } catch {
      return undefined;
    }
  }
}
