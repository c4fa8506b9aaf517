import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { offerFolder, withdrawFolder } from './offers';
import { messageOf, Refusal, Rejected, WriteFailed } from '../../base/errors';
import { Signal } from '../../base/signal';
import { kindOf } from '../../evidence/commands';
import { ResultReader } from '../../evidence/results/reader';
import { missingFrom, modelOf } from '../../model/profiles';
import type {
  Address,
  Answer,
  Catalog,
  ConversationSpec,
  EndedAction,
  Notice,
  Runtime,
  RuntimeHost,
  Setback,
  ToolUse,
  TranscriptEntry,
} from '../../model/runtime';
import { readingWithoutSecrets, withoutSecrets } from '../secrets';
import { type Adapter, type AdapterCall, sentAsOf } from './adapter';
import { findBinary } from './binary';
import { Bridge, bridgeFile } from './bridge';
import { clientEnv, type Connection, requireTrust } from './connection';
import { Instances } from './instances';
import type { BridgeMessage, BridgeReply } from './plugin/bridge-client';
import { ProjectSetting } from './project-config';
import { type LifetimeOptions, Server } from './server';

/** OpenCode has one thread. The next step gets it before the worker that has reported winds down. */
const headStartMs = 120;
/** OpenCode usually sets a folder up in less than half of this. */
const folderSetUpMs = 500;

/** A program to run in a terminal. No shell reads it. */
export interface TerminalProgram {
  binary: string;
  args: string[];
  env: NodeJS.ProcessEnv;
}

interface InstanceOptions {
  mostInstances(): number;
  /** Whether to end OpenCode's instance for a folder would cut something short. */
  isBusy(directory: string): boolean;
}

const folderOf = ({ directory }: Address): string => directory;

function endsInReply(entries: TranscriptEntry[]): boolean {
  return entries.findLast(({ kind }) => kind !== 'error')?.kind === 'assistant';
}

/** The Runtime over a real OpenCode of any supported generation. */
export class OpenCode implements Runtime {
  readonly server: Server;
  readonly notices = new Signal<Notice>();
  private readonly askingModel = new Signal<Address>();
  private host?: RuntimeHost;
  private bridge?: Bridge;
  /** The config was changed after the running server read it. */
  private outdated = false;
  /** Turns that are being ended. A message sent meanwhile would be ended with them. */
  private readonly ending = new Map<string, Promise<void>>();

  private readonly instances: Instances;

  constructor(private readonly options: Omit<LifetimeOptions, 'prepare'> & InstanceOptions) {
    const prepare = async (): Promise<void> => {
      this.bridge ??= await Bridge.open(path.join(options.root, bridgeFile), (message) =>
        this.handle(message),
      );
    };
    this.server = new Server({ ...options, prepare });
    this.server.notices.on((notice) => this.notices.fire(this.shown(notice)));
    this.instances = new Instances({
      most: () => options.mostInstances(),
      isBusy: (directory) => options.isBusy(directory),
      end: async (directory) => (await this.server.connection()).adapter.release(directory),
    });
    this.server.statusChanged.on(() => {
      this.outdated &&= this.isRunning();
      if (!this.isRunning()) this.instances.serverEnded();
    });
  }

  readonly find = this.forward('find', (_ref, directory) => directory);
  readonly look = this.forward('look', folderOf);
  readonly interrupt = this.forward('interrupt', folderOf);
  readonly active = this.forward('active', (directory) => directory);
  readonly describe = this.forward('describe', folderOf);
  readonly remove = this.forward('remove', folderOf);
  readonly followable = this.forward('followable', () => this.options.directory);

  release(directory: string): Promise<void> {
    return this.instances.release(directory);
  }

  offer(directory: string, name: string): string {
    return offerFolder(directory, name, this.options.env);
  }

  withdraw(address: string): void {
    withdrawFolder(address);
  }

  /** If the server has yet to start, that takes seconds, so the caller is not held up. */
  async firstRequestIn(directory: string): Promise<void> {
    if (!this.isRunning()) return;
    const asked = new AbortController();
    const stop = this.askingModel.on((at) => at.directory === directory && asked.abort());
    await sleep(folderSetUpMs, undefined, { signal: asked.signal }).catch(() => {});
    stop();
  }

  serve(host: RuntimeHost): void {
    this.host = host;
  }

  isRunning(): boolean {
    return this.server.status.kind === 'running';
  }

  refresh(): Promise<boolean> {
    return this.server.stopUnlessNeeded();
  }

  async catalog(): Promise<Catalog> {
    if (this.outdated) await this.refresh();
    return (await this.server.connection()).catalog;
  }

  /** The server is restarted when it is next asked for its catalog with no work running. */
  noteConfigChange(): void {
    this.outdated = true;
  }

  /** At once, or else when no work is running any more. */
  async useOtherProgram(): Promise<void> {
    if (!(await this.refresh())) this.noteConfigChange();
  }

  async depthSetting(): Promise<ProjectSetting> {
    const { directory, env } = this.options;
    const { generation } = await findBinary(this.options.binarySetting(), env);
    return new ProjectSetting(directory, generation.depthKey);
  }

  async effectiveDepth(): Promise<{ depth: number; outdated: boolean }> {
    await this.catalog();
    const { adapter } = await this.server.connection();
    return { depth: await adapter.depth(), outdated: this.outdated };
  }

  async open({ profile, ...spec }: ConversationSpec): Promise<string> {
    const { adapter, catalog } = await this.connectionFor(spec.directory);
    // `send` says what is missing.
    const isUsable = profile && !missingFrom(catalog, profile);
    return adapter.open({ ...spec, profile: isUsable ? profile : undefined });
  }

  async send(...[to, message]: Parameters<Runtime['send']>): Promise<void> {
    const { adapter, catalog, generation, process } = await this.connectionFor(to.directory);
    requireTrust(this.options);
    // OpenCode would accept the message, and then fail in a way that is hard to tell from a crash.
    const missing = missingFrom(catalog, message.profile);
    if (missing) throw new Rejected('invalid', missing);
    process.interruptOnExit(generation.interruptPath(to));
    await this.ending.get(to.id);
    // OpenCode 1 would keep the model of the conversation's last part.
    const model = message.access ? modelOf(catalog, message.profile) : message.profile.model;
    // An empty message starts a turn, and the model is not shown it. A request must not end in the model's own words.
    const isUnseen = message.isFiller && !endsInReply(await adapter.transcript(to, 2));
    const text = isUnseen ? '' : message.text;
    await adapter.send(to, { ...message, text, profile: { ...message.profile, model } });
  }

  async answer(at: Address, request: string, answer: Answer): Promise<void> {
    const { adapter } = await this.server.connection();
    const allows = answer.kind === 'permission' && answer.choice !== 'reject';
    const command = allows && (await adapter.commandBehind?.(at, request));
    // What the user edited while it waited is not the command's doing.
    if (command) await this.host?.actionStarted(at, command);
    await adapter.answer(at, request, answer);
  }

  async transcript(at: Address, latest?: number): Promise<TranscriptEntry[]> {
    const { adapter } = await this.connectionFor(at.directory);
    return (await adapter.transcript(at, latest)).map((entry) => this.shownEntry(entry));
  }

  async outputOf(at: Address, outputId: string): Promise<string> {
    const { adapter } = await this.server.connection();
    return this.hide(await adapter.outputOf(at, outputId));
  }

  async followed(id: string): Promise<TranscriptEntry[] | undefined> {
    const { adapter } = await this.server.connection();
    return (await adapter.followed(id))?.map((entry) => this.shownEntry(entry));
  }

  async terminalFor(at: Address): Promise<TerminalProgram> {
    const { generation, endpoint, process } = await this.connectionFor(at.directory);
    const env = { ...clientEnv(this.options.env), ...generation.env(endpoint.password) };
    return { binary: process.launch.binary, args: generation.attachArgs(endpoint.url, at), env };
  }

  async terminalForLogin(): Promise<TerminalProgram> {
    const { path: binary, generation } = await findBinary(
      this.options.binarySetting(),
      this.options.env,
    );
    return {
      binary,
      args: generation.loginArgs,
      env: { ...clientEnv(this.options.env), ...generation.env('') },
    };
  }

  async close(): Promise<void> {
    await this.server.close();
    this.bridge?.close();
  }

  private shown(notice: Notice): Notice {
    if (notice.kind !== 'progress' || notice.progress.kind !== 'tool') return notice;
    return { ...notice, progress: { kind: 'tool', use: this.shownUse(notice.progress.use) } };
  }

  private shownEntry(entry: TranscriptEntry): TranscriptEntry {
    if (entry.kind === 'tool') return this.shownUse(entry);
    const sentAs = entry.kind === 'user' ? sentAsOf(entry.id) : undefined;
    return { ...entry, text: this.hide(entry.text), sentAs };
  }

  private shownUse<Use extends ToolUse>(use: Use): Use {
    const { subject, input, output, diff, todos } = use;
    return {
      ...use,
      subject: this.hide(subject),
      input: this.hide(input),
      output: this.hide(output),
      diff: diff && this.hide(diff),
      todos: todos?.map((todo) => ({ ...todo, text: this.hide(todo.text) })),
    };
  }

  private hide(text: string): string {
    const { env } = this.options;
    return withoutSecrets(withoutSecrets(text, env), { PASSWORD: this.server.password });
  }

  private async connectionFor(directory: string): Promise<Connection> {
    const connection = await this.server.connection();
    await this.instances.use(directory);
    return connection;
  }

  private forward<Name extends AdapterCall>(
    name: Name,
    directoryOf: (...args: Parameters<Adapter[Name]>) => string,
  ): Adapter[Name] {
    const call = async (...args: Parameters<Adapter[Name]>): Promise<unknown> => {
      const { adapter } = await this.connectionFor(directoryOf(...args));
      return Reflect.apply(adapter[name], adapter, args) as unknown;
    };
    return call as unknown as Adapter[Name];
  }

  private async handle(message: BridgeMessage): Promise<BridgeReply> {
    const { host } = this;
    if (!host) throw new Error('Taskwright is not ready.');
    if (message.kind === 'tool') {
      const reply = await host.callTool({ ...message, caller: message.at });
      if (reply.ok && message.tool === 'taskwright_report') await sleep(headStartMs);
      return reply;
    }
    // Unlike with the hooks below, a failure here must keep the command from running.
    if (message.kind === 'shell')
      return {
        ok: true,
        text: '',
        launcher: await host.launcherFor(message.directory, message.callers),
      };
    try {
      if (message.kind === 'summarised')
        return { ok: true, text: await this.restate(host, message.at) };
      if (message.kind === 'ended') {
        const warning = await host.actionEnded(message.at, await this.withResults(message));
        return { ok: true, text: warning ?? '' };
      }
      if (message.kind === 'started') await host.actionStarted(message.at, message.action);
      else await this.admitRequest(host, message);
    } catch (error) {
      if (error instanceof WriteFailed) throw error;
      if (error instanceof Refusal) return { ok: false, text: error.message };
      this.options.log.warn(`A ${message.kind} hook failed: ${messageOf(error)}`);
      // Only the engine knows whether an edit's author may write now.
      if (message.kind === 'started' && message.action.kind === 'edit') throw error;
    }
    return { ok: true, text: '' };
  }

  private async restate(host: RuntimeHost, at: Address): Promise<string> {
    const text = (await host.lastingText(at)) ?? '';
    if (text) await (await this.server.connection()).adapter.keepInstructions?.(at, text);
    return text;
  }

  private async admitRequest(
    host: RuntimeHost,
    { at, brokenOff: provider }: Extract<BridgeMessage, { kind: 'model' }>,
  ): Promise<void> {
    const setback: Setback | undefined = provider
      ? { kind: 'outage', provider, cause: "The model's reply was interrupted." }
      : undefined;
    if (this.isRunning()) (await this.server.connection()).adapter.noteModelRequest?.(at);
    if (await host.mayAskModel(at, setback)) this.askingModel.fire(at);
    else await this.endTurn(at);
  }

  private async withResults({
    action,
    outputFile,
  }: Extract<BridgeMessage, { kind: 'ended' }>): Promise<EndedAction> {
    if (action.kind !== 'command' || kindOf(action.command) === 'look') return action;
    const reader = new ResultReader();
    const whole =
      outputFile && fs.existsSync(outputFile)
        ? fs.createReadStream(outputFile, 'utf8')
        : [action.output];
    for await (const chunk of whole as AsyncIterable<string>) reader.write(chunk);
    return { ...action, ...readingWithoutSecrets(reader.end(), this.options.env) };
  }

  private async endTurn(at: Address): Promise<void> {
    const ended = this.server.connection().then(({ adapter }) => adapter.endTurn(at));
    this.ending.set(
      at.id,
      ended.catch(() => {}),
    );
    await ended.finally(() => this.ending.delete(at.id));
  }
}
