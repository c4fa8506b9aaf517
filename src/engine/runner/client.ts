// The entry point of the bundle that `openRunner` loads: a client's end of the socket.

import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isInsideTask } from '../adapters/process-marks';
import { readJson, realFolder } from '../adapters/system';
import { type openRunner, storeFolder } from '../api/client';
import type { ProjectApi, ProjectChange } from '../api/project';
import type {
  ClientOptions,
  Preferences,
  RunnerClient,
  RunnerEvent,
  RunnerStatus,
} from '../api/runner';
import { minute } from '../base/clock';
import { failureOf, Refusal } from '../base/errors';
import { limits } from '../base/limits';
import { type Cancel, Signal } from '../base/signal';
import { buildIn, keepBuild, launchRunner } from './builds';
import { type Connection, dial, statusOfRunner, stopRunner, unanswered } from './connection';
import {
  type CallName,
  type Goodbye,
  type Introduction,
  messages,
  notFor,
  protocolVersion,
  tooLarge,
} from './protocol';
import { type Build, preferencesFile } from './store-files';

export const open: typeof openRunner = (options) => new Client(options);

const mostDeaths = 3;

class Client implements RunnerClient {
  readonly events = new Signal<RunnerEvent>();
  readonly project: ProjectApi;
  private readonly changes = new Signal<ProjectChange>();
  private readonly directory: string;
  private readonly root: string;
  private readonly build: Build;
  private readonly isAgent: boolean;
  private current?: Connection;
  private connecting?: Promise<Connection | undefined>;
  private subscribers = 0;
  private deaths: number[] = [];
  private closed = false;
  private told?: string;

  constructor(private readonly options: ClientOptions) {
    this.directory = realFolder(options.folder);
    this.root = storeFolder(options.home, this.directory);
    this.build = buildIn(options.dist);
    this.isAgent = options.kind !== 'window' && isInsideTask();
    const remote =
      <Name extends CallName>(name: Name) =>
      (...args: unknown[]) =>
        this.call(name, args) as Promise<never>;
    this.project = {
      list: remote('list'),
      task: remote('task'),
      overview: remote('overview'),
      document: remote('document'),
      runs: remote('runs'),
      output: remote('output'),
      changes: remote('changes'),
      patch: remote('patch'),
      file: remote('file'),
      previewStart: remote('previewStart'),
      storage: remote('storage'),
      previewApply: remote('previewApply'),
      previewCommit: remote('previewCommit'),
      previewPullRequest: remote('previewPullRequest'),
      previewUndo: remote('previewUndo'),
      transcript: remote('transcript'),
      goalsWith: remote('goalsWith'),
      schedule: remote('schedule'),
      usage: remote('usage'),
      canUseWorktrees: remote('canUseWorktrees'),
      checkChoices: remote('checkChoices'),
      sandbox: remote('sandbox'),
      openCode: remote('openCode'),
      act: remote('act'),
      subscribe: (listener) => this.subscribe(listener),
      close: () => {
        this.closed = true;
        this.current?.close();
        return Promise.resolve();
      },
    };
  }

  get isAttached(): boolean {
    return this.current !== undefined;
  }

  requireUser(): void {
    if (this.isAgent) throw new Refusal('not-allowed', notFor.agent);
  }

  async connect(): Promise<void> {
    await this.connection();
  }

  async attach(): Promise<void> {
    await this.join(false);
  }

  sendPreferences(): void {
    this.current?.rpc.sendNotification(messages.prefer, this.preferences()).catch(() => {});
  }

  keptPreferences(): Preferences {
    return readJson<Preferences>(path.join(this.root, preferencesFile)) ?? {};
  }

  status(): Promise<RunnerStatus | undefined> {
    return statusOfRunner(this.root);
  }

  async stop(): Promise<boolean> {
    this.requireUser();
    return stopRunner(this.root);
  }

  private subscribe(listener: (change: ProjectChange) => void): Cancel {
    const cancel = this.changes.on(listener);
    this.subscribers += 1;
    this.current?.rpc.sendRequest(messages.subscribe, {}).catch(() => {});
    return () => {
      this.subscribers -= 1;
      cancel();
    };
  }

  private async call(name: CallName, given: unknown[]): Promise<unknown> {
    // JSON would turn an argument that is left out into null.
    const args = given.slice(0, given.findLastIndex((each) => each !== undefined) + 1);
    // If merely looking renewed them, two clients that disagree would take turns.
    const renews = name === 'act' || name === 'previewStart' || this.told !== this.wishes();
    const call = { name, args, preferences: renews ? this.preferences() : undefined };
    if (Buffer.byteLength(JSON.stringify(call)) > limits.clientMessageBytes - 1024)
      throw new Refusal('invalid', tooLarge);
    for (let attempt = 0; ; attempt++) {
      const connection = await this.connection();
      const { rpc, closed } = connection;
      const answer = await connection.answerOf(() => rpc.sendRequest(messages.call, call));
      if (answer !== unanswered) return answer.value;
      const harmless = name !== 'act' && attempt === 0;
      const goodbye = await closed;
      if (goodbye ? goodbye.reason === 'stopped' : !harmless)
        throw new Refusal(
          'runner-lost',
          `The runner ${goodbye ? 'was stopped' : 'ended'} before it answered.${name === 'act' ? ' Check whether the action took effect before you try again.' : ''}`,
          { reason: goodbye ? 'runner-stopped' : 'runner-died' },
        );
    }
  }

  private async connection(): Promise<Connection> {
    // An attempt that is under way may be one that starts nothing.
    return (await this.join(true)) ?? this.connection();
  }

  private async join(mayStart: boolean): Promise<Connection | undefined> {
    if (this.closed) throw new Refusal('runner-lost', 'This folder has been closed.');
    return (
      this.connecting ??
      this.current ??
      (this.connecting = this.find(mayStart).finally(() => (this.connecting = undefined)))
    );
  }

  /** A runner that is ending lets nobody in, so it may take a few rounds. */
  private async find(mayStart: boolean): Promise<Connection | undefined> {
    const { options, build, directory } = this;
    if (!this.isAgent) keepBuild(options, build);
    for (let round = 0; round < 10; round++) {
      const connection = await dial(this.root);
      if (connection) {
        if (await this.greet(connection)) return connection;
        await sleep(50 * round);
      } else if (mayStart) {
        this.requireUser();
        const isGoBetween = options.kind === 'mcp';
        await launchRunner(build, {
          ...this.introduction(),
          directory,
          home: options.home,
          isGoBetween,
        });
      } else return undefined;
    }
    throw new Refusal('runner-lost', "Taskwright's runner does not answer. Its log may say why.");
  }

  private async greet(connection: Connection): Promise<boolean> {
    const { rpc, token, closed } = connection;
    rpc.onNotification(messages.change, (change) => this.changes.fire(change));
    rpc.onNotification(messages.event, (event) => this.events.fire(event));
    rpc.onRequest(messages.unsaved, () => this.options.unsavedFiles?.() ?? []);
    const { kind } = this.options;
    const hello = {
      ...this.introduction(),
      token,
      kind: this.isAgent ? 'agent' : kind === 'mcp' ? 'terminal' : kind,
      isMcp: kind === 'mcp' || undefined,
      build: this.build,
      protocol: protocolVersion,
    } as const;
    try {
      if ((await connection.answerOf(() => rpc.sendRequest(messages.hello, hello))) === unanswered)
        return false;
    } catch (error) {
      connection.close();
      throw error;
    }
    this.current = connection;
    void closed.then((goodbye) => this.lost(goodbye));
    if (this.closed) connection.close();
    if (this.closed || this.subscribers === 0) return true;
    return (
      (await connection.answerOf(() => rpc.sendRequest(messages.subscribe, {}))) !== unanswered
    );
  }

  private introduction(): Introduction {
    const { env, formerStorage } = this.options;
    return { env, formerStorage, preferences: this.preferences() };
  }

  /** For a message that is about to be sent. */
  private preferences(): Preferences {
    this.told = this.wishes();
    return this.options.preferences();
  }

  private wishes(): string {
    return JSON.stringify(this.options.preferences());
  }

  /** Whoever is watching gets a new runner, unless the user stopped the last one. */
  private lost(goodbye: Goodbye | undefined): void {
    this.current = undefined;
    if (this.closed || this.subscribers === 0 || goodbye?.reason === 'stopped') return;
    const giveUp = (error: unknown): void => {
      if (!this.closed) this.events.fire({ kind: 'lost', failure: failureOf(error) });
    };
    if (!goodbye)
      this.deaths = [...this.deaths.filter((at) => at > Date.now() - minute), Date.now()];
    if (this.deaths.length > mostDeaths)
      giveUp(new Refusal('runner-lost', "Taskwright's runner keeps exiting. Its log may say why."));
    else this.connection().catch(giveUp);
  }
}
