import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { AwakeTimer } from '../../base/clock';
import { messageOf, Unavailable } from '../../base/errors';
import { readJsonc } from '../../base/jsonc';
import type { Log } from '../../model/ports';
import type { Catalog } from '../../model/runtime';
import { toolDefinitions } from '../../prompts/tools';
import { systemClock } from '../system-clock';
import type { Adapter, Endpoint, Generation, Site } from './adapter';
import { type Binary, findBinary } from './binary';
import { bridgeFile } from './bridge';
import { ShortModelList } from './v1/model-list';
import type { PluginOptions } from './plugin/bridge-client';
import { ServerProcess } from './process';

export interface ServerOptions {
  /** The project's folder. */
  directory: string;
  /** The project's store. */
  root: string;
  /** The folder with the built plugin. */
  dist: string;
  env: NodeJS.ProcessEnv;
  binarySetting(): string;
  trusted(): boolean;
  log: Log;
}

/** A server that is up, has loaded the plugin and has a model. */
export interface Connection {
  process: ServerProcess;
  generation: Generation;
  endpoint: Endpoint;
  adapter: Adapter;
  catalog: Catalog;
}

const listenMs = 120_000;

/** `signal` gives up on a server that is still starting. */
export async function launchServer(
  options: ServerOptions,
  signal: AbortSignal,
): Promise<Connection> {
  requireTrust(options);
  return launch(
    await findBinary(options.binarySetting(), options.env, options.root),
    options,
    signal,
  );
}

async function launch(
  found: Binary,
  options: ServerOptions,
  signal: AbortSignal,
): Promise<Connection> {
  const { directory, root, dist, log } = options;
  const { path: binary, version, generation } = found;
  log.info(`Starting OpenCode ${version} (${binary}) in ${directory}`);
  const password = randomBytes(24).toString('hex');
  const models = generation.needsShortModelList
    ? ShortModelList.write(root, options.env)
    : undefined;
  const plugin = {
    bridge: path.join(root, bridgeFile),
    shells: path.join(root, 'shells'),
    tools: toolDefinitions(),
    hasShortModelList: models !== undefined,
  };
  const env = {
    ...serverEnv(options.env, path.join(dist, 'plugin'), plugin),
    ...generation.env(password),
    ...(models && { OPENCODE_MODELS_PATH: models.file }),
  };
  const process = await ServerProcess.start(
    { binary, args: generation.serveArgs, env, cwd: directory, password },
    log,
  );
  const giveUp = (): void => void process.stop();
  signal.addEventListener('abort', giveUp);
  if (signal.aborted) giveUp();
  const connection = await connect(process, { generation, models }, options).finally(() =>
    signal.removeEventListener('abort', giveUp),
  );
  if (connection) return connection;
  log.info('Restarting OpenCode to load all the models of a newly used provider.');
  await process.stop();
  return launch(found, options, signal);
}

export function requireTrust(options: ServerOptions): void {
  if (!options.trusted())
    throw new Unavailable(
      'untrusted',
      'This folder is not trusted. OpenCode loads plugins and runs commands from it, so OpenCode was not started.',
    );
}

/** Returns nothing if the server's list lacks models that the user can use. */
async function connect(
  process: ServerProcess,
  { generation, models }: { generation: Generation; models?: ShortModelList },
  { directory, env }: ServerOptions,
): Promise<Connection | undefined> {
  const { binary, password } = process.launch;
  const deadline = new AwakeTimer(systemClock, listenMs, () => void process.stop());
  try {
    const endpoint = { url: await process.ready, password };
    deadline.cancel();
    const adapter = await adapterFor(generation, endpoint, {
      directory,
      binary,
      env: clientEnv(env),
    });
    if (!(await adapter.pluginLoaded())) {
      throw new Unavailable(
        'plugin-not-loaded',
        "OpenCode started without Taskwright's plugin, so models could not plan or report. Check that plugins are not turned off (OPENCODE_PURE).",
      );
    }
    if (await models?.extendFor(endpoint)) return undefined;
    const catalog = await adapter.catalog();
    if (catalog.models.length === 0) {
      throw new Unavailable(
        'no-model',
        `OpenCode has no model to use. ${catalog.loginNote ?? 'Sign in to a provider, or add one to its config.'}`,
      );
    }
    return { process, generation, endpoint, adapter, catalog };
  } catch (error) {
    deadline.cancel();
    await process.stop();
    throw error instanceof Unavailable
      ? error
      : new Unavailable('failed-to-start', `OpenCode failed to start. ${messageOf(error)}`);
  }
}

/** Loads the generation's client only now, so that an idle runner is spared its memory. */
export async function adapterFor(
  { major }: Generation,
  endpoint: Endpoint,
  site: Site,
): Promise<Adapter> {
  switch (major) {
    case 1:
      return new (await import('./v1/adapter')).OpenCode1(endpoint, site.directory);
    case 2:
      return new (await import('./v2/adapter')).OpenCode2(endpoint, site);
  }
}

const inlineConfig = z.looseObject({ plugin: z.array(z.unknown()).optional() });

/** The user's environment for a process of OpenCode's that talks to loopback. */
export function clientEnv(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const direct = [env.NO_PROXY, env.no_proxy, '127.0.0.1,localhost'].filter(Boolean).join(',');
  return { ...env, NO_PROXY: direct, no_proxy: direct, ELECTRON_RUN_AS_NODE: undefined };
}

/** That, with the plugin added to whatever inline config the user has. */
function serverEnv(
  env: NodeJS.ProcessEnv,
  pluginFolder: string,
  options: PluginOptions,
): NodeJS.ProcessEnv {
  const config = ownConfig(env.OPENCODE_CONFIG_CONTENT?.trim() || '{}');
  const plugin = [...(config.plugin ?? []), [pathToFileURL(pluginFolder).href, options]];
  return { ...clientEnv(env), OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...config, plugin }) };
}

function ownConfig(text: string): z.output<typeof inlineConfig> {
  try {
    return readJsonc(text, inlineConfig, 'The variable OPENCODE_CONFIG_CONTENT');
  } catch (error) {
    throw new Unavailable('failed-to-start', messageOf(error));
  }
}
