import { pathToFileURL } from 'node:url';
import type {
  ModelRef,
  SessionInfo,
  SessionMessageInfo,
  SessionUpdateInput,
} from '@opencode/client';
import type {
  Access,
  Action,
  Address,
  Answer,
  Catalog,
  ConversationInfo,
  ConversationSpec,
  Followable,
  Notice,
  Observation,
  Profile,
  Request,
  Runtime,
  TranscriptEntry,
} from '../../../model/runtime';
import { actionOf, refOf, sessionIdFor } from '../actions';
import {
  type Adapter,
  type Endpoint,
  fetchWithin,
  firstRequestMs,
  messageId,
  permissionReply,
  type Site,
} from '../adapter';
import { orGone } from '../faults';
import { setbackOf } from '../setbacks';
import { agentAndModelFor, Client, configured, defaultModel, isSameModel } from './client';
import { noticesFrom } from './events';
import { History } from './history';
import {
  actionsIn,
  askingIn,
  endingOf,
  faultIn,
  inputsIn,
  readIn,
  repliesIn,
  retryOf,
  toolCallsIn,
  transcriptOf,
} from './messages';
import { callBehind, formAnswer, permissionOf, questionOf } from './requests';

const loginNote =
  'Tasks run on a separate OpenCode database, which lacks your stored logins: run "Taskwright: Sign In" once for all projects.';

const shownOutputBytes = 4000;

export class OpenCode2 implements Adapter {
  private readonly client: Client;
  private readonly call: Client['call'];
  private readonly history: History;
  private readonly here: { location: { directory: string } };
  /** Conversations that were made with their agent and model, and have had no message yet. */
  private readonly prepared = new Set<string>();

  constructor(
    private readonly endpoint: Endpoint,
    site: Site,
  ) {
    this.client = new Client(endpoint);
    this.call = (request) => this.client.call(request);
    this.history = new History(site);
    this.here = { location: { directory: site.directory } };
  }

  async pluginLoaded(): Promise<boolean> {
    // The list of models waits for the folder's plugins to load, and the list of plugins does not.
    await new Client(this.endpoint, fetchWithin(firstRequestMs)).call(({ model }) =>
      model.list(this.here),
    );
    const { data } = await this.call(({ plugin }) => plugin.list(this.here));
    return data.some(({ id, state }) => id === 'taskwright' && state.status === 'active');
  }

  /** Built field by field, because the lists of models and providers hold API keys. */
  async catalog(): Promise<Catalog> {
    const [models, providers, agents] = await this.call(({ model, provider, agent }) =>
      Promise.all([model.list(this.here), provider.list(this.here), agent.list(this.here)]),
    );
    const nameOf = (model?: ModelRef): string | undefined =>
      model && `${model.providerID}/${model.id}`;
    return {
      loginNote,
      defaultModel: nameOf(await defaultModel(this.client, this.here.location.directory)),
      models: models.data
        .filter(({ enabled }) => enabled)
        .map(({ id, name, providerID, variants, capabilities }) => ({
          id: `${providerID}/${id}`,
          name: `${name} · ${providers.data.find((each) => each.id === providerID)?.name ?? providerID}`,
          variants: variants.map((variant) => variant.id),
          readsImages: capabilities.input.includes('image'),
        })),
      agents: agents.data
        .filter(({ hidden }) => !hidden)
        .map(({ id, mode, model, permissions }) => {
          const rule = permissions.findLast(
            ({ action, resource }) => ['edit', '*'].includes(action) && resource === '*',
          );
          return { name: id, mode, model: nameOf(model), edits: rule?.effect !== 'deny' };
        }),
    };
  }

  async depth(): Promise<number> {
    const { directory } = this.here.location;
    return (
      (await configured(this.client, directory, (each) => each.experimental?.subagent_depth)) ?? 1
    );
  }

  async open(spec: ConversationSpec): Promise<string> {
    const { ref, title, directory, parent, profile } = spec;
    const permissions = rulesOf(spec);
    const [above, chosen] = await Promise.all([
      parent === undefined ? undefined : this.session(parent),
      profile && agentAndModelFor(this.client, profile, directory),
    ]);
    // A child would take its parent's folder, so one with a worktree of its own is a root.
    const together = above?.location.directory === directory;
    const id = sessionIdFor(ref);
    const place = together ? { parentID: parent } : { location: { directory } };
    await this.call(({ session }) =>
      session.create({ id, title, permissions, ...chosen, ...place }),
    );
    if (chosen) this.prepared.add(id);
    return id;
  }

  async find(ref: string): Promise<string | undefined> {
    return (await this.session(sessionIdFor(ref)))?.id;
  }

  async send(
    ...[to, { id, text, profile, files, access }]: Parameters<Runtime['send']>
  ): Promise<void> {
    const sessionID = to.id;
    await Promise.all([
      !this.prepared.delete(sessionID) && this.useProfile(to, profile),
      access &&
        this.call(({ session }) => session.update({ sessionID, permissions: rulesOf(access) })),
    ]);
    const shown = files?.map(({ name, file }) => ({ name, uri: pathToFileURL(file).href }));
    await this.call(({ session }) =>
      session.prompt({ sessionID, id: messageId(id), text, files: shown }),
    );
  }

  async keepInstructions({ id: sessionID }: Address, value: string): Promise<void> {
    await this.call(({ experimental }) =>
      experimental.session.instructions.entry.put({ sessionID, key: 'taskwright', value }),
    );
  }

  async look({ id: sessionID, directory }: Address): Promise<Observation> {
    const wasBusy = await this.isBusy(sessionID);
    // In this order, input that is delivered meanwhile is seen twice instead of never.
    const inbox = await orGone(this.call(({ session }) => session.inbox.list({ sessionID })));
    const messages = inbox && (await orGone(this.client.messages(sessionID)));
    if (!inbox || !messages) return { kind: 'gone' };
    // Messages are final only if it was idle on both sides of reading them.
    const busy = wasBusy || (await this.isBusy(sessionID));
    const waiting = inbox.some(({ type }) => type === 'user');
    const delegates = toolCallsIn(messages).some(({ name }) => name === 'subagent');
    const retry = busy ? retryOf(messages) : undefined;
    const fault = faultIn(messages);
    // A retry stays on record while the request that it planned is open.
    const asking = busy && (retry?.nextAt ?? 0) < Date.now() ? askingIn(messages) : undefined;
    const provider = fault || asking ? await this.providerOf(sessionID, messages) : '';
    return {
      kind: 'seen',
      ending: busy ? undefined : waiting ? { kind: 'cut' } : endingOf(messages),
      retry,
      setback: fault && setbackOf(fault, { provider, now: Date.now(), retry }),
      asking: asking && { ...asking, provider },
      received: inputsIn([...messages, ...inbox]),
      read: readIn(messages),
      replies: repliesIn(messages),
      actions: actionsIn(messages, directory),
      requests: busy ? await this.requests(sessionID, messages) : [],
      helpers: delegates ? (await this.children(sessionID)).filter((id) => !refOf(id)) : [],
    };
  }

  async commandBehind(
    { id: sessionID, directory }: Address,
    requestID: string,
  ): Promise<Action | undefined> {
    const request = await this.call(({ permission }) => permission.get({ sessionID, requestID }));
    const call = callBehind(request, toolCallsIn(await this.client.messages(sessionID)));
    const action = call && actionOf(call.name, call.id, call.state.input, directory);
    return action?.kind === 'command' ? action : undefined;
  }

  answer({ id: sessionID }: Address, id: string, answer: Answer): Promise<void> {
    return this.call(async ({ permission, session }) => {
      const asked = { sessionID, formID: id };
      if (answer.kind === 'question') {
        const form = await session.form.get(asked);
        return session.form.reply({ ...asked, answer: formAnswer(form, answer.choices) });
      }
      if (answer.kind === 'declined' && answer.asked === 'question')
        return session.form.cancel({ ...asked, message: answer.message });
      const { choice: decision, message } = permissionReply(answer);
      return permission.reply({ sessionID, requestID: id, decision, message });
    });
  }

  async endTurn({ id: sessionID }: Address): Promise<void> {
    await this.call(({ session }) => session.interrupt({ sessionID }));
  }

  async interrupt(at: Address, { keepsInput = false } = {}): Promise<void> {
    const sessionID = at.id;
    await orGone(
      this.call(async ({ session }) => {
        await session.interrupt({ sessionID });
        if (keepsInput) return;
        // Input that waits would run with the next prompt.
        for (const { id: inboxID } of await session.inbox.list({ sessionID }))
          await session.inbox.cancel({ sessionID, inboxID });
      }),
    );
  }

  async active(directory: string): Promise<string[]> {
    const ids = Object.keys(await this.call(({ session }) => session.active()));
    const sessions = await Promise.all(ids.map((id) => this.session(id)));
    return sessions.flatMap((each) => (each?.location.directory === directory ? each.id : []));
  }

  async describe({ id }: Address): Promise<ConversationInfo | undefined> {
    const info = await this.session(id);
    if (!info) return undefined;
    const { title = '', location, parentID: parent } = info;
    return {
      title,
      directory: location.directory,
      parent,
      ref: refOf(id),
      children: await this.children(id),
    };
  }

  async transcript({ id }: Address, latest?: number): Promise<TranscriptEntry[]> {
    const { client } = this;
    return transcriptOf(await (latest ? client.latestMessages(id, latest) : client.messages(id)));
  }

  outputOf({ directory }: Address, id: string): Promise<string> {
    return this.call(async ({ shell }) => {
      const command = { id, location: { directory } };
      const { size } = (await shell.output({ ...command, limit: 1 })).data;
      const cursor = Math.max(0, size - shownOutputBytes);
      const { output } = (await shell.output({ ...command, cursor })).data;
      // Half a line could be half a secret, which would not be recognised.
      return cursor > 0 ? output.replace(/^.*\n?/, '') : output;
    });
  }

  async remove({ id: sessionID }: Address): Promise<void> {
    await orGone(this.call(({ session }) => session.remove({ sessionID })));
  }

  async release(directory: string): Promise<void> {
    await this.call(({ debug }) => debug.location.evict({ location: { directory } }));
  }

  async followable(): Promise<Followable[]> {
    const { project } = await this.call(({ location }) => location.get(this.here));
    return this.history.list(project.id);
  }

  followed(id: string): Promise<TranscriptEntry[] | undefined> {
    return this.history.transcript(id);
  }

  listen(fetch: typeof globalThis.fetch, signal: AbortSignal): AsyncIterable<Notice> {
    return noticesFrom(new Client(this.endpoint, fetch), this.here.location.directory, signal);
  }

  private async useProfile({ id: sessionID, directory }: Address, profile: Profile): Promise<void> {
    const [current, { agent, model }] = await Promise.all([
      this.call(({ session }) => session.get({ sessionID })),
      agentAndModelFor(this.client, profile, directory),
    ]);
    await this.call(async ({ session }) => {
      if (agent && agent !== current.agent) await session.switchAgent({ sessionID, agent });
      if (model && !isSameModel(model, current.model))
        await session.switchModel({ sessionID, model });
    });
  }

  private session(sessionID: string): Promise<SessionInfo | undefined> {
    return orGone(this.call(({ session }) => session.get({ sessionID })));
  }

  private async providerOf(sessionID: string, messages: SessionMessageInfo[]): Promise<string> {
    const reply = messages.findLast((message) => message.type === 'assistant');
    return (reply ?? (await this.session(sessionID)))?.model?.providerID ?? 'the provider';
  }

  private async isBusy(sessionID: string): Promise<boolean> {
    return sessionID in (await this.call(({ session }) => session.active()));
  }

  private async children(parentID: string): Promise<string[]> {
    const { data } = await this.call(({ session }) => session.list({ parentID, limit: 2000 }));
    return data.map(({ id }) => id);
  }

  private async requests(sessionID: string, messages: SessionMessageInfo[]): Promise<Request[]> {
    const [permissions, forms] = await this.call(({ permission, session }) =>
      Promise.all([permission.list({ sessionID }), session.form.list({ sessionID })]),
    );
    const calls = toolCallsIn(messages);
    return [...permissions.map((each) => permissionOf(each, calls)), ...forms.map(questionOf)];
  }
}

/** A session's rules outrank the user's, so the only ones that allow are for our own tools. */
function rulesOf({
  tools,
  readOnly,
  without = [],
  forbidden = [],
}: Access): SessionUpdateInput['permissions'] {
  const denied = ['taskwright_*', 'opencode_*', ...without, ...(readOnly ? ['edit'] : [])];
  return [
    ...denied.map((action) => ({ action, resource: '*', effect: 'deny' as const })),
    ...forbidden.map((resource) => ({ action: 'shell', resource, effect: 'deny' as const })),
    ...tools.map((action) => ({ action, resource: '*', effect: 'allow' as const })),
  ];
}
