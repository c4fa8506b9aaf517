import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { difference, mapValues, sortBy, union } from 'lodash-es';
import * as z from 'zod';
import { minute } from '../../../base/clock';
import { readJson, writeJson } from '../../system';
import { authorization, type Endpoint, fetchWithin, requestMs } from '../adapter';

/** A later OpenCode may stop refreshing its file, and must not be held to an old list for good. */
const longestUnrefreshedMs = 7 * 24 * 60 * minute;

const knownModel = z.looseObject({
  status: z.string().optional(),
  cost: z.looseObject({ input: z.number() }).optional(),
});
const knownProviders = z.record(
  z.string(),
  z.looseObject({ models: z.record(z.string(), z.unknown()) }),
);
type Providers = z.output<typeof knownProviders>;

/**
 * OpenCode 1 converts its list of the world's models, which has thousands, for every folder that it
 * works in. That takes half a second of its one thread, and the memory is kept for an hour. So its
 * server gets a list in which only the providers in use have all their models. Every other provider
 * keeps one, so that OpenCode still reports it once the user has signed in to it.
 */
export class ShortModelList {
  private constructor(
    private readonly root: string,
    private readonly known: string[],
    private readonly complete: string[],
  ) {}

  /** Returns nothing if OpenCode has not lately saved its list, or if the user gives it another. */
  static write(root: string, env: NodeJS.ProcessEnv): ShortModelList | undefined {
    const providers =
      env.OPENCODE_MODELS_PATH || env.OPENCODE_MODELS_URL ? undefined : savedIn(env);
    if (!providers) return undefined;
    const complete = readJson<string[]>(providersFile(root)) ?? [];
    const list = new ShortModelList(root, Object.keys(providers), complete);
    writeJson(
      list.file,
      mapValues(providers, (each, id) => (complete.includes(id) ? each : withOneModel(each))),
    );
    return list;
  }

  get file(): string {
    return path.join(this.root, 'models.json');
  }

  /** Returns whether a server with this list lacks models that it could use. The next list has them. */
  async extendFor(server: Endpoint): Promise<boolean> {
    const inUse = await providersInUse(server);
    const lacking = difference(inUse, this.complete).filter((id) => this.known.includes(id));
    if (lacking.length > 0) writeJson(providersFile(this.root), [...this.complete, ...lacking]);
    return lacking.length > 0;
  }
}

/** The providers that the user has a login or a key for, or that their config names. */
async function providersInUse(server: Endpoint): Promise<string[]> {
  const get = async <T>(route: string, schema: z.ZodType<T>): Promise<T> => {
    const headers = authorization(server);
    const response = await fetchWithin(requestMs)(`${server.url}${route}`, { headers });
    return schema.parse(await response.json());
  };
  const [{ connected }, { provider = {} }] = await Promise.all([
    get('/provider', z.object({ connected: z.array(z.string()) })),
    get('/config', z.object({ provider: z.record(z.string(), z.unknown()).optional() })),
  ]);
  return union(connected, Object.keys(provider));
}

/** Where OpenCode 1 saves the list that it downloads. */
export function savedModelsFile(env: NodeJS.ProcessEnv): string {
  const cache = env.XDG_CACHE_HOME || path.join(env.HOME ?? os.homedir(), '.cache');
  return path.join(cache, 'opencode', 'models.json');
}

function savedIn(env: NodeJS.ProcessEnv): Providers | undefined {
  const file = savedModelsFile(env);
  const savedAt = fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (Date.now() - savedAt > longestUnrefreshedMs) return undefined;
  return knownProviders.safeParse(readJson(file)).data;
}

/** OpenCode hides models that have a status, and those that cost money where the user has no key. */
function withOneModel(provider: Providers[string]): Providers[string] {
  const models = sortBy(Object.entries(provider.models), ([, model]) => {
    const { status, cost } = knownModel.safeParse(model).data ?? {};
    return status ? Infinity : (cost?.input ?? 0);
  });
  return { ...provider, models: Object.fromEntries(models.slice(0, 1)) };
}

function providersFile(root: string): string {
  return path.join(root, 'providers-in-use.json');
}
