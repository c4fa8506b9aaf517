import { setTimeout as sleep } from 'node:timers/promises';
import {
  type ConfigEntry,
  type ModelRef,
  OpenCode,
  type OpenCodeClient,
  type SessionMessageInfo,
} from '@opencode/client';
import { messageOf } from '../../../base/errors';
import type { Profile } from '../../../model/runtime';
import {
  authorization,
  type Endpoint,
  fetchWithin,
  firstRequestMs,
  requestMs,
  splitModel,
} from '../adapter';
import { failure } from '../faults';

const largestPage = 200;

/** OpenCode 2's client, with its failures sorted into the port's. */
export class Client {
  readonly api: OpenCodeClient;

  constructor(endpoint: Endpoint, send = fetchWithin(requestMs)) {
    this.api = OpenCode.make({
      baseUrl: endpoint.url,
      headers: authorization(endpoint),
      async fetch(input, init) {
        const attempt = (): Promise<Response> =>
          send(input, init).catch((error: unknown) => {
            throw failure(undefined, messageOf(error));
          });
        let response = await attempt();
        // It waits only five seconds for a folder's plugins, and then says 503. Asking again works.
        const deadline = Date.now() + firstRequestMs;
        while (response.status === 503 && init?.method === 'GET' && Date.now() < deadline) {
          await Promise.all([response.body?.cancel(), sleep(200)]);
          response = await attempt();
        }
        if (!response.ok) throw failure(response.status, await response.text());
        return response;
      },
    });
  }

  /** The client wraps whatever its `fetch` throws. */
  call<T>(request: (api: OpenCodeClient) => Promise<T>): Promise<T> {
    return request(this.api).catch((error: unknown) => {
      throw error instanceof Error && error.cause instanceof Error ? error.cause : error;
    });
  }

  /** The last `limit`, oldest first. */
  async latestMessages(sessionID: string, limit: number): Promise<SessionMessageInfo[]> {
    const { data } = await this.call(({ message }) =>
      message.list({ sessionID, limit: Math.min(limit, largestPage), order: 'desc' }),
    );
    return data.toReversed();
  }

  /** Oldest first. */
  async messages(sessionID: string): Promise<SessionMessageInfo[]> {
    const messages: SessionMessageInfo[] = [];
    for (let from: { order: 'asc' } | { cursor: string } = { order: 'asc' }; ;) {
      const { data, cursor } = await this.call(({ message }) =>
        message.list({ sessionID, limit: largestPage, ...from }),
      );
      messages.push(...data);
      if (data.length < largestPage || !cursor.next) return messages;
      from = { cursor: cursor.next };
    }
  }
}

type Config = Extract<ConfigEntry, { type: 'document' }>['info'];

/** One setting, from the last of the folder's config documents that has it. */
export async function configured<T>(
  client: Client,
  directory: string,
  setting: (config: Config) => T | undefined,
): Promise<T | undefined> {
  const entries = await client.call(({ config }) => config.get({ location: { directory } }));
  return entries
    .map((entry) => (entry.type === 'document' ? setting(entry.info) : undefined))
    .findLast((value) => value !== undefined);
}

/** A conversation keeps or inherits its agent and model, so even the defaults must be named. */
export async function agentAndModelFor(
  client: Client,
  profile: Profile,
  directory: string,
): Promise<{ agent?: string; model?: ModelRef }> {
  const [{ data: agents }, fallback] = await Promise.all([
    client.call(({ agent }) => agent.list({ location: { directory } })),
    profile.model ? undefined : defaultModel(client, directory),
  ]);
  // The default agent comes first.
  const agent = profile.agent ? agents.find(({ id }) => id === profile.agent) : agents[0];
  const model = profile.model ? refTo(profile.model) : (agent?.model ?? fallback);
  return {
    agent: profile.agent ?? agent?.id,
    model: model && { ...model, variant: profile.variant ?? model.variant },
  };
}

export function isSameModel(one: ModelRef, other: ModelRef | undefined): boolean {
  const nameOf = ({ providerID, id, variant = 'default' }: ModelRef): string =>
    `${providerID}/${id}#${variant}`;
  return other !== undefined && nameOf(one) === nameOf(other);
}

/** Where the configured model lacks its login, OpenCode's own default is that of another provider. */
export async function defaultModel(
  client: Client,
  directory: string,
): Promise<ModelRef | undefined> {
  const chosen = await configured(client, directory, ({ model }) => model);
  if (typeof chosen === 'string') return refTo(chosen);
  if (chosen) return { providerID: chosen.providerID, id: chosen.model, variant: chosen.variant };
  const { data } = await client.call(({ model }) => model.default({ location: { directory } }));
  return data ? { providerID: data.providerID, id: data.id } : undefined;
}

function refTo(model: string): ModelRef {
  const { provider, id } = splitModel(model);
  return { providerID: provider, id };
}
