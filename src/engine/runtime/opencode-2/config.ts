import type { ConfigEntry, ModelRef } from '@opencode/client';
import { splitModel } from '../catalog';
import type { Profile } from '../runtime';
import type { Client } from './client';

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
export async function castFor(
  client: Client,
  profile: Profile,
  directory: string,
): Promise<{ agent?: string; model?: ModelRef }> {
  const { data: agents } = await client.call(({ agent }) =>
    agent.list({ location: { directory } }),
  );
  // The default agent comes first.
  const agent = profile.agent ? agents.find(({ id }) => id === profile.agent) : agents[0];
  const model = profile.model
    ? refTo(profile.model)
    : (agent?.model ?? (await defaultModel(client, directory)));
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
async function defaultModel(client: Client, directory: string): Promise<ModelRef | undefined> {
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
