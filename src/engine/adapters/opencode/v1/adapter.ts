import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import {
  createOpencodeClient,
  type GlobalEvent,
  type OpencodeClient,
  type PermissionRule,
} from '@opencode-ai/sdk/v2/client';
import { partition } from 'lodash-es';
import type {
  Access,
  Address,
  Answer,
  Catalog,
  ConversationInfo,
  ConversationSpec,
  Followable,
  Notice,
  Observation,
  Request,
  Runtime,
  TranscriptEntry,
} from '../../../model/runtime';
import {
  type Adapter,
  authorization,
  type Endpoint,
  fetchWithin,
  firstRequestMs,
  messageId,
  permissionReply,
  requestMs,
  splitModel,
} from '../adapter';
import { failure, type Fault, kindOfFault, orGone, redact } from '../faults';
import { setbackOf } from '../setbacks';
import { noticeOf } from './events';
import {
  actionsIn,
  askingIn,
  endingOf,
  type Entry,
  faultIn,
  faultOf,
  isStillAsked,
  permissionOf,
  providerIn,
  questionOf,
  readIn,
  receivedIn,
  replyOf,
  transcriptOf,
} from './messages';
import { SpoiledInstances } from './spoiled-instances';

export class OpenCode1 implements Adapter {
  private readonly clients = new Map<string, OpencodeClient>();
  /** A turn that fails before its first model request leaves its cause only in an event. */
  private readonly faults = new Map<string, Fault>();
  private readonly instances = new SpoiledInstances({
    isBusy: async (directory) => (await this.active(directory)).length > 0,
    dispose: (directory) => this.release(directory),
  });

  constructor(
    private readonly endpoint: Endpoint,
    private readonly directory: string,
  ) {}

  async pluginLoaded(): Promise<boolean> {
    const ids = await data(
      this.client(this.directory).tool.ids({}, { fetch: fetchWithin(firstRequestMs) }),
    );
    return ids.includes('taskwright_report');
  }

  /** Built field by field, because the provider list holds API keys. */
  async catalog(): Promise<Catalog> {
    const client = this.client(this.directory);
    const [{ model: defaultModel }, { providers }, agents] = await Promise.all([
      data(client.config.get()),
      data(client.config.providers()),
      data(client.app.agents()),
    ]);
    return {
      defaultModel,
      models: providers.flatMap((provider) =>
        Object.entries(provider.models).map(([id, model]) => ({
          id: `${provider.id}/${id}`,
          name: `${model.name} · ${provider.name}`,
          variants: Object.keys(model.variants ?? {}),
          readsImages: model.capabilities.input.image,
        })),
      ),
      agents: agents
        .filter(({ hidden }) => !hidden)
        .map(({ name, mode, model, permission: rules }) => {
          const rule = rules.findLast(
            ({ permission, pattern }) => ['edit', '*'].includes(permission) && pattern === '*',
          );
          const edits = rule?.action !== 'deny';
          return { name, mode, edits, model: model && `${model.providerID}/${model.modelID}` };
        }),
    };
  }

  async depth(): Promise<number> {
    return (await data(this.client(this.directory).config.get())).subagent_depth ?? 1;
  }

  async open({ ref, title, directory, parent, ...access }: ConversationSpec): Promise<string> {
    const permission = rulesOf(access);
    const session = { title, parentID: parent, permission, metadata: { taskwright: ref } };
    return (
      await data(
        this.client(directory).session.create(session, { fetch: fetchWithin(firstRequestMs) }),
      )
    ).id;
  }

  async find(ref: string, directory: string): Promise<string | undefined> {
    const sessions = await data(this.client(directory).session.list({ limit: 1000 }));
    return sessions.find(({ metadata }) => metadata?.taskwright === ref)?.id;
  }

  async send(
    ...[to, { id, text, profile, files = [], access }]: Parameters<Runtime['send']>
  ): Promise<void> {
    await this.instances.renewIfSpoiled(to.directory);
    this.faults.delete(to.id);
    const model = profile.model === undefined ? undefined : splitModel(profile.model);
    const { session } = this.client(to.directory);
    const prompt = {
      sessionID: to.id,
      messageID: messageId(id),
      agent: profile.agent,
      model: model && { providerID: model.provider, modelID: model.id },
      variant: profile.variant,
      // With the same part id, a repeat replaces the text instead of doubling it.
      parts: text ? [{ id: `prt_${id}`, type: 'text' as const, text }] : [],
    };
    const shown = files.map(({ name: filename, file, mime }, index) => {
      const url = pathToFileURL(file).href;
      return { id: `prt_${id}_${index}`, type: 'file' as const, filename, mime, url };
    });
    // Only a prompt's `tools` takes a rule away. It has no patterns, so those are added afterwards.
    const [whole, partial] = partition(access && rulesOf(access), ({ pattern }) => pattern === '*');
    let tools =
      access && Object.fromEntries(whole.map((rule) => [rule.permission, rule.action === 'allow']));
    if (partial.length > 0) {
      await data(session.prompt({ ...prompt, tools, noReply: true }));
      await data(session.update({ sessionID: to.id, permission: partial }));
      tools = undefined;
    }
    await data(session.promptAsync({ ...prompt, tools, parts: [...prompt.parts, ...shown] }));
  }

  async look(at: Address): Promise<Observation> {
    const { session } = this.client(at.directory);
    const before = (await data(session.status()))[at.id];
    const entries = await orGone(data(session.messages({ sessionID: at.id })));
    if (!entries) return { kind: 'gone' };
    // Messages are final only if it was idle on both sides of reading them.
    const status =
      before && before.type !== 'idle' ? before : (await data(session.status()))[at.id];
    const busy = status !== undefined && status.type !== 'idle';
    const delegates = entries.some(({ parts }) =>
      parts.some((part) => part.type === 'tool' && part.tool === 'task'),
    );
    const children = delegates ? await data(session.children({ sessionID: at.id })) : [];
    const earlyFault = this.faults.get(at.id);
    const retrying = status?.type === 'retry' ? status : undefined;
    const retry = retrying && {
      attempt: retrying.attempt,
      reason: redact(retrying.message),
      nextAt: retrying.next,
    };
    const fault = busy ? retrying : faultIn(entries, earlyFault);
    if (fault && kindOfFault(fault) === 'cut-while-loading')
      this.instances.noteFailure(at.directory);
    return {
      kind: 'seen',
      ending: busy ? undefined : endingOf(entries, earlyFault),
      retry,
      setback: fault && setbackOf(fault, { provider: providerIn(entries), now: Date.now(), retry }),
      asking: busy && !retry ? askingIn(entries) : undefined,
      received: receivedIn(entries),
      read: readIn(entries),
      replies: entries.flatMap(({ info }) => replyOf(info) ?? []),
      actions: actionsIn(entries, at.directory),
      requests: busy ? await this.requests(at, entries) : [],
      helpers: children.filter(({ metadata }) => !metadata?.taskwright).map(({ id }) => id),
    };
  }

  async answer(at: Address, requestID: string, answer: Answer): Promise<void> {
    const { permission, question } = this.client(at.directory);
    if (answer.kind === 'question') {
      await data(question.reply({ requestID, answers: answer.choices }));
    } else if (answer.kind === 'declined' && answer.asked === 'question') {
      const { questions = [] } =
        (await data(question.list())).find(({ id }) => id === requestID) ?? {};
      await data(question.reply({ requestID, answers: questions.map(() => [answer.message]) }));
    } else {
      const { choice: reply, message } = permissionReply(answer);
      await data(permission.reply({ requestID, reply, message }));
    }
  }

  noteModelRequest({ directory }: Address): void {
    this.instances.noteModelRequest(directory);
  }

  async endTurn(at: Address): Promise<void> {
    await data(this.client(at.directory).session.abort({ sessionID: at.id }));
  }

  async interrupt(at: Address): Promise<void> {
    this.instances.noteAbort(at.directory);
    await this.endTurn(at);
    // An abort leaves the turn's requests listed, where a later turn would seem to be asking them.
    const { permission, question } = this.client(at.directory);
    for (const { kind, id: requestID } of await this.requests(at)) {
      await (kind === 'question'
        ? question.reject({ requestID })
        : permission.reply({ requestID, reply: 'reject' }));
    }
  }

  async active(directory: string): Promise<string[]> {
    const statuses = await data(this.client(directory).session.status());
    return Object.keys(statuses).filter((id) => statuses[id]?.type !== 'idle');
  }

  async describe({ id: sessionID, directory }: Address): Promise<ConversationInfo | undefined> {
    const { session } = this.client(directory);
    const info = await orGone(data(session.get({ sessionID })));
    if (!info) return undefined;
    const ref = info.metadata?.taskwright;
    return {
      title: info.title,
      directory: info.directory,
      parent: info.parentID,
      ref: typeof ref === 'string' ? ref : undefined,
      children: (await data(session.children({ sessionID }))).map(({ id }) => id),
    };
  }

  async transcript({ id, directory }: Address, limit?: number): Promise<TranscriptEntry[]> {
    const { session } = this.client(directory);
    return transcriptOf(await data(session.messages({ sessionID: id, limit })));
  }

  /** Its events hold a running command's output, so none has an id. */
  outputOf(): Promise<string> {
    return Promise.resolve('');
  }

  async remove({ id, directory }: Address): Promise<void> {
    await orGone(data(this.client(directory).session.delete({ sessionID: id })));
  }

  async release(directory: string): Promise<void> {
    await data(this.client(this.directory).instance.dispose({ directory }));
    this.clients.delete(directory);
    this.instances.noteDisposal(directory);
  }

  async followable(): Promise<Followable[]> {
    const query = { roots: true, scope: 'project', limit: 1000 } as const;
    const sessions = await data(this.client(this.directory).session.list(query));
    // All folders without git share the project "global".
    const isHere = (directory: string): boolean =>
      `${directory}${path.sep}`.startsWith(`${this.directory}${path.sep}`);
    return sessions
      .filter(({ projectID, directory }) => projectID !== 'global' || isHere(directory))
      .filter(({ metadata }) => !metadata?.taskwright)
      .map(({ id, title, time }) => ({ id, title, updatedAt: time.updated }));
  }

  followed(id: string): Promise<TranscriptEntry[] | undefined> {
    return orGone(this.transcript({ id, directory: this.directory }));
  }

  async *listen(fetch: typeof globalThis.fetch, signal: AbortSignal): AsyncIterable<Notice> {
    // The SDK's own retries can hang for good, so one attempt is all that it gets.
    const { stream } = await this.client(this.directory).global.event({
      fetch,
      signal,
      sseMaxRetryAttempts: 1,
    });
    for await (const event of stream) {
      const notice = this.noteFault(event) ?? noticeOf(event);
      if (notice) yield notice;
    }
  }

  private noteFault({ directory, payload }: GlobalEvent): Notice | undefined {
    if (payload.type !== 'session.error') return undefined;
    const { sessionID: id, error } = payload.properties;
    if (!id || !error || error.name === 'MessageAbortedError') return undefined;
    this.faults.set(id, faultOf(error));
    return { kind: 'changed', at: { id, directory } };
  }

  private async requests({ id, directory }: Address, entries?: Entry[]): Promise<Request[]> {
    const { permission, question } = this.client(directory);
    const [permissions, questions] = await Promise.all([
      data(permission.list()),
      data(question.list()),
    ]);
    const wanted = (request: (typeof permissions | typeof questions)[number]): boolean =>
      request.sessionID === id && (!entries || isStillAsked(request, entries));
    const inWorktree = directory !== this.directory;
    return [
      ...permissions.filter(wanted).map((each) => permissionOf(each, { inWorktree })),
      ...questions.filter(wanted).map(questionOf),
    ];
  }

  private client(folder: string): OpencodeClient {
    // The conversations of a worktree that is gone are reached through the project's folder.
    const directory = fs.existsSync(folder) ? folder : this.directory;
    const { url: baseUrl } = this.endpoint;
    const client =
      this.clients.get(directory) ??
      createOpencodeClient({
        baseUrl,
        directory,
        headers: authorization(this.endpoint),
        fetch: fetchWithin(requestMs),
      });
    this.clients.set(directory, client);
    return client;
  }
}

/** A session's rules outrank the user's, so the only ones that allow are for our own tools. */
function rulesOf({ tools, readOnly, without = [], forbidden = [] }: Access): PermissionRule[] {
  const rule = (permission: string, action: 'allow' | 'deny', pattern = '*'): PermissionRule => ({
    permission,
    pattern,
    action,
  });
  return [
    rule('taskwright_*', 'deny'),
    ...tools.map((tool) => rule(tool, 'allow')),
    ...(readOnly ? [rule('edit', 'deny')] : []),
    ...without.map((tool) => rule(tool, 'deny')),
    ...forbidden.map((pattern) => rule('bash', 'deny', pattern)),
  ];
}

async function data<T>(
  call: Promise<{ data?: T; error?: unknown; response?: Response }>,
): Promise<T> {
  const { data: value, error, response } = await call;
  if (response?.ok) return value as T;
  throw failure(response?.status, error instanceof Error ? error.message : JSON.stringify(error));
}
