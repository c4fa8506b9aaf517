import { pathToFileURL } from 'node:url';
import { parse, type ParseError, printParseErrorCode } from 'jsonc-parser';
import * as z from 'zod';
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
  const errors: ParseError[] = [];
  const own: unknown = parse(env.OPENCODE_CONFIG_CONTENT?.trim() || '{}', errors, {
    allowTrailingComma: true,
  });
  const config = inlineConfig.safeParse(own).data;
  if (errors[0] || !config) {
    const cause = errors[0]
      ? `${printParseErrorCode(errors[0].error)} at character ${errors[0].offset + 1}`
      : 'it is not a config object';
    throw new Unavailable(
      'failed-to-start',
      `The variable OPENCODE_CONFIG_CONTENT cannot be read: ${cause}.`,
    );
  }
  const plugin = [...(config.plugin ?? []), [pathToFileURL(pluginFolder).href, options]];
  return { ...clientEnv(env), OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...config, plugin }) };
}
