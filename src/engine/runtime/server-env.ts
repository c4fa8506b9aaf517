import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { readJsonc } from '../jsonc';
import { messageOf } from '../refusal';
import type { PluginOptions } from './plugin/protocol';
import { Unavailable } from './runtime';

const inlineConfig = z.looseObject({ plugin: z.array(z.unknown()).optional() });

/** The user's environment for a process of OpenCode's that talks to loopback. */
export function clientEnv(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const direct = [env.NO_PROXY, env.no_proxy, '127.0.0.1,localhost'].filter(Boolean).join(',');
  return { ...env, NO_PROXY: direct, no_proxy: direct, ELECTRON_RUN_AS_NODE: undefined };
}

/** That, with the plugin added to whatever inline config the user has. */
export function serverEnv(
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
