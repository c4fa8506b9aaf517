import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { type NotificationType, type RequestType, ResponseError } from 'vscode-jsonrpc/node';
import * as z from 'zod';
import { resultActions } from '../api/actions/results';
import { taskActions } from '../api/actions/tasks';
import type { ProjectApi } from '../api/project';
import type { Preferences, RunnerEvent, RunnerStatus } from '../api/runner';
import type { Terminal } from '../api/views';
import { type Failure, failureOf, Refusal } from '../base/errors';
import type { Cancel } from '../base/signal';
import { helloSchema, parse, parseCall, preferencesSchema, rowOf } from './calls';
import { Line } from './line';
import { type Call, type Goodbye, type Hello, messages, notFor, outsiderOf } from './protocol';

/** What a client can have of its runner. */
export interface Host {
  readonly token: string;
  readonly api: ProjectApi;
  /** Refuses a client that it cannot serve. */
  admit(hello: Hello): Promise<void>;
  admitted(link: ClientLink): void;
  call(call: Call, caller: Hello): Promise<unknown>;
  prefer(preferences: Preferences): void;
  status(): RunnerStatus;
  stop(): void;
}

/** The start of JSON-RPC's range for a server's own errors. */
const failureCode = -32000;
const helloMs = 10_000;
const answerMs = 15_000;

/** One client, as the runner sees it. */
export class ClientLink {
  /** Set once it has been admitted. */
  client?: Hello;
  private readonly line: Line;
  private unsubscribe?: Cancel;
  /** OpenCode is kept running for these, and nobody else would close them. */
  private readonly terminals = new Set<string>();
  /** No result is applied for a client that has gone. */
  private readonly rechecks = new Set<{ task: string }>();

  constructor(
    socket: Socket,
    private readonly host: Host,
  ) {
    const { rpc } = (this.line = new Line(socket));
    socket.setTimeout(helloMs, () => socket.destroy());
    socket.once('close', () => this.closed());
    this.answer(messages.hello, (message) => this.greet(message));
    this.answer(messages.status, (message) => this.withToken(message).status());
    this.answer(messages.stop, (message) => this.withToken(message).stop());
    this.answer(messages.call, async (message) => ({ value: await this.call(parseCall(message)) }));
    this.answer(messages.subscribe, () => this.subscribe());
    rpc.onNotification(messages.prefer, (message) => {
      if (!outsiderOf(this.admitted())) host.prefer(parse(preferencesSchema, message));
    });
    rpc.listen();
  }

  get isListening(): boolean {
    return !this.line.socket.destroyed && !this.line.isBehind;
  }

  get isUser(): boolean {
    return this.client !== undefined && !outsiderOf(this.client);
  }

  tell(event: RunnerEvent): void {
    if (this.isListening) void this.send(messages.event, event);
  }

  /** A window that has gone, or is too old to answer, has none. One that hangs may have any. */
  async unsavedFiles(): Promise<string[]> {
    const asked = this.line.rpc.sendRequest(messages.unsaved, {}).catch(() => []);
    const late = new AbortController();
    const answer = await Promise.race([asked, sleep(answerMs, undefined, { signal: late.signal })]);
    late.abort();
    if (answer) return parse(z.array(z.string()), answer);
    throw new Refusal(
      'not-allowed',
      'Nothing was changed, because a window of your editor does not say whether it has unsaved text. Close or reload that window.',
      { reason: 'window-silent' },
    );
  }

  async sayGoodbye(goodbye: Goodbye): Promise<void> {
    await this.send(messages.goodbye, goodbye);
    await this.line.end();
  }

  private async greet(message: unknown): Promise<void> {
    this.withToken(message);
    const hello = parse(helloSchema, message);
    await this.host.admit(hello);
    this.client = hello;
    this.host.admitted(this);
  }

  private async call(call: Call): Promise<unknown> {
    const client = this.admitted();
    const row = rowOf(call);
    const outsider = outsiderOf(client);
    if (outsider && !row.openTo?.includes(outsider))
      throw new Refusal('not-allowed', notFor[outsider]);
    if (!outsider && call.preferences) this.host.prefer(call.preferences);
    const recheck =
      row === resultActions['recheck-and-apply'] && (call.args[0] as { task: string });
    if (recheck) this.rechecks.add(recheck);
    const value = await this.host
      .call(call, client)
      .finally(() => recheck && this.rechecks.delete(recheck));
    if (row === taskActions['open-terminal']) this.terminals.add((value as Terminal).id);
    if (this.line.socket.destroyed) this.closed();
    return value;
  }

  /** One that falls behind is sent no more changes, and the whole listing once it has caught up. */
  private subscribe(): void {
    this.admitted();
    this.unsubscribe?.();
    let dropping = false;
    this.unsubscribe = this.host.api.subscribe((change) => {
      if (dropping) return;
      if (!this.line.isBehind) return void this.send(messages.change, change);
      dropping = true;
      this.line.socket.once('drain', () => this.subscribe());
    });
  }

  private closed(): void {
    this.unsubscribe?.();
    for (const id of this.terminals) void this.host.api.act({ kind: 'close-terminal', id });
    for (const { task } of this.rechecks) void this.host.api.act({ kind: 'cancel-recheck', task });
  }

  private withToken(message: unknown): Host {
    if (parse(z.object({ token: z.string() }), message).token !== this.host.token)
      throw new Refusal('not-allowed', "That is not this runner's token.");
    this.line.socket.setTimeout(0);
    return this.host;
  }

  private admitted(): Hello {
    if (this.client) return this.client;
    throw new Refusal('not-allowed', 'A client must say hello first.');
  }

  private answer<Params, Result>(
    type: RequestType<Params, Result, Failure>,
    handle: (message: unknown) => Result | Promise<Result>,
  ): void {
    this.line.rpc.onRequest(type.method, async (message: unknown) => {
      try {
        return await handle(message);
      } catch (error) {
        const failure = failureOf(error);
        throw new ResponseError(failureCode, failure.message, failure);
      }
    });
  }

  private async send<Params>(type: NotificationType<Params>, params: Params): Promise<void> {
    if (!this.line.socket.destroyed) await this.line.rpc.sendNotification(type.method, params);
  }
}
