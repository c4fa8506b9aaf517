import { execFileSync } from 'node:child_process';
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { openCodeBinary } from './install/opencode.mjs';
import { repository, tools } from './paths.mjs';
import { commitCopy, scratchEnvironment, scriptedConfig, seedHome } from '../src/demo/scratch';
import { savedModelsFile } from '../src/engine/adapters/opencode/v1/model-list';
import { writeJson } from '../src/engine/adapters/system';
import { homeOf } from '../src/engine/api/client';
import { cleanUpOnInterrupt } from './interrupt';
import { endRunners } from './runners';

export interface SandboxOptions {
  /** The scripted model's address, ending in /v1. A sandbox in which OpenCode never runs needs none. */
  modelUrl?: string;
  generation?: 1 | 2;
  /** OpenCode config with generation 1's keys, merged deeply over the sandbox's own. */
  config?: Config;
  folderName?: string;
}

export interface Sandbox {
  root: string;
  /** A committed copy of the sample project. */
  folder: string;
  /** A whole environment: pass it as it is, not on top of `process.env`. */
  env: Record<string, string>;
  binary: string;
  /** Taskwright's own, as that environment has it. */
  home: string;
  dispose(): Promise<void>;
}

/**
 * OpenCode runs on Bun, which optimises code and collects garbage early, for a long life. Most
 * servers of the tests live for seconds, and start more cheaply with these. The benchmark has none.
 */
const shortLivedBun = {
  BUN_GC_TIMER_DISABLE: '1',
  BUN_JSC_largeHeapSize: String(256 * 2 ** 20),
  BUN_JSC_numberOfGCMarkers: '1',
  BUN_JSC_useConcurrentGC: '0',
  BUN_JSC_useDFGJIT: '0',
};

/** A place where the real OpenCode runs without the user's config, data, keys or network. */
export async function createSandbox({
  modelUrl = '',
  generation = 1,
  config = {},
  folderName = 'shopping cart 购物车 100%',
}: SandboxOptions): Promise<Sandbox> {
  // The real path, because macOS reaches its temporary folder through a link.
  const root = await fs.realpath(await fs.mkdtemp(path.join(os.tmpdir(), 'taskwright-')));
  const home = path.join(root, 'home');
  const folder = path.join(root, folderName);
  const scratch = scratchEnvironment(home);
  const env = {
    ...scratch,
    ...(process.env.TASKWRIGHT_SUITE && shortLivedBun),
    // No test keeps the real machine awake.
    DBUS_SYSTEM_BUS_ADDRESS: `unix:path=${path.join(root, 'no-bus')}`,
    PATH: [scratch.PATH, path.join(tools, 'bin')].join(path.delimiter),
    OPENCODE_CONFIG_CONTENT: JSON.stringify(sandboxConfig(modelUrl, generation, config)),
  };
  await seedHome(home);
  // With no models to convert, OpenCode 1 starts a second sooner.
  if (process.env.TASKWRIGHT_SUITE && generation === 1) writeJson(savedModelsFile(env), {});
  await commitCopy(sample, folder, env);
  return {
    root,
    folder,
    env,
    binary: openCodeBinary(generation),
    home: homeOf(env),
    dispose: cleanUpOnInterrupt(async () => {
      await endRunners(homeOf(env));
      await fs.rm(root, { recursive: true, force: true, maxRetries: 10 });
    }),
  };
}

export const sample = path.join(repository, 'examples', 'shopping-cart');

export function git({ folder, env }: Sandbox, ...args: string[]) {
  return execFileSync('git', args, { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' });
}

/** Puts the sample back as it was committed. */
export function resetSample(sandbox: Sandbox) {
  git(sandbox, 'reset', '--hard');
  git(sandbox, 'clean', '-fdx');
}

export type Config = Record<string, unknown>;

/** OpenCode config in which the scripted model is the only provider. Overridden arrays are replaced. */
export function sandboxConfig(modelUrl: string, generation: 1 | 2, overrides: Config): Config {
  const { subagent_depth } = overrides;
  const renamed = generation === 2 && subagent_depth ? { experimental: { subagent_depth } } : {};
  return merge(scriptedConfig(modelUrl, generation), { ...overrides, ...renamed });
}

function merge(base: Config, overrides: Config): Config {
  const merged = { ...base };
  for (const [key, value] of Object.entries(overrides)) {
    const current = merged[key];
    merged[key] = isSection(current) && isSection(value) ? merge(current, value) : value;
  }
  return merged;
}

function isSection(value: unknown): value is Config {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
