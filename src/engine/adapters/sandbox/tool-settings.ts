// Variables for the few tools that go wrong in a sandbox.

import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { readFile } from '../system';

export function variablesForTools(
  { home, temporary, checkout }: Record<'home' | 'temporary' | 'checkout', string>,
  env: NodeJS.ProcessEnv,
): Record<string, string> {
  const store = pnpmStoreOf(checkout, home, env);
  const name = createHash('sha256').update(checkout).digest('hex').slice(0, 12);
  return {
    // A build's server keeps the sandbox that it began in, so none may serve another folder, or the user.
    GRADLE_OPTS: `${env.GRADLE_OPTS ?? ''} -Dorg.gradle.daemon=false`.trim(),
    MSBUILDDISABLENODEREUSE: '1',
    UseSharedCompilation: 'false',
    SCCACHE_SERVER_UDS: path.join(temporary, `taskwright-sccache-${name}`),
    // Chrome does not start unless it can write its crash reports.
    CHROME_CONFIG_HOME: path.join(temporary, `taskwright-chrome-${process.getuid?.()}`),
    // pnpm finds that it cannot link from its store, and would start a new one in the project.
    ...(store && { npm_config_store_dir: store, pnpm_config_store_dir: store }),
  };
}

/** The store that the project was installed from, or else the usual one. */
function pnpmStoreOf(checkout: string, home: string, env: NodeJS.ProcessEnv): string | undefined {
  if (env.npm_config_store_dir || !fs.existsSync(path.join(checkout, 'pnpm-lock.yaml')))
    return undefined;
  const modules = readFile(checkout, 'node_modules/.modules.yaml') ?? '';
  const [, used] = /^\s*"?storeDir"?: "?(.+?)\/v\d+"?,?$/m.exec(modules) ?? [];
  const data = env.XDG_DATA_HOME || path.join(home, '.local', 'share');
  const usual = process.platform === 'darwin' ? path.join(home, 'Library') : data;
  return used ?? path.join(env.PNPM_HOME || path.join(usual, 'pnpm'), 'store');
}
