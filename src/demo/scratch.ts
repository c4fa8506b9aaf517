// A home in which the real OpenCode runs without the user's config, data, keys or network.

import fs from 'node:fs/promises';
import path from 'node:path';
import { runProgramNow } from '../engine/adapters/programs';

// An allow-list, because a provider's key can have any name.
const inherited =
  /^(LANG|LC_\w+|TZ|TERM|SHELL|USER|USERNAME|LOGNAME|TMPDIR|TEMP|TMP|PATHEXT|COMSPEC|SYSTEMROOT|SYSTEMDRIVE|WINDIR|PROGRAMFILES)$/i;

/** A whole environment: pass it as it is, not on top of `process.env`. */
export function scratchEnvironment(home: string, from = process.env): Record<string, string> {
  const kept = Object.entries(from).filter(([name]) => inherited.test(name));
  return {
    ...Object.fromEntries(kept.map(([name, value]) => [name, value ?? ''])),
    // Node comes first: a version manager's shim would not find it from the scratch home.
    PATH: [path.dirname(process.execPath), from.PATH].join(path.delimiter),
    HOME: home,
    USERPROFILE: home,
    XDG_CONFIG_HOME: path.join(home, '.config'),
    XDG_CACHE_HOME: path.join(home, '.cache'),
    XDG_DATA_HOME: path.join(home, '.local', 'share'),
    XDG_STATE_HOME: path.join(home, '.local', 'state'),
    GIT_CONFIG_NOSYSTEM: '1',
    // A project's own .opencode folder is not seeded, and would start an install.
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
    POWERSHELL_TELEMETRY_OPTOUT: '1',
    POWERSHELL_UPDATECHECK: 'Off',
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_CLAUDE_CODE: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    OPENCODE_DISABLE_EXTERNAL_SKILLS: '1',
    OPENCODE_DISABLE_FREE_MODELS: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
  };
}

export async function seedHome(home: string): Promise<void> {
  // OpenCode 1 installs its plugin package here unless a lock file says that it already has.
  const config = path.join(home, '.config', 'opencode');
  await fs.mkdir(path.join(config, 'node_modules'), { recursive: true });
  await fs.writeFile(
    path.join(config, 'package-lock.json'),
    JSON.stringify({ packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } }),
  );
  await fs.writeFile(
    path.join(home, '.gitconfig'),
    '[user]\nname = Sample\nemail = sample@example.invalid\n[init]\ndefaultBranch = main\n',
  );
}

export async function commitCopy(
  sample: string,
  folder: string,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  await fs.cp(sample, folder, { recursive: true });
  const author = ['-c', 'user.name=Sample', '-c', 'user.email=sample@example.invalid'];
  const commit = [
    ...author,
    'commit',
    '--no-gpg-sign',
    '--no-verify',
    '-m',
    'Add the shopping cart',
  ];
  for (const args of [['init'], ['add', '.'], commit]) {
    runProgramNow('git', args, { cwd: folder, env });
  }
}

// OpenCode 2 probes the ports of these local model servers unless they are unloaded.
const localProviders = ['ollama', 'lmstudio', 'vllm'];

/** OpenCode config in which the scripted model is the only provider. */
export function scriptedConfig(modelUrl: string, generation: number): Record<string, unknown> {
  return {
    enabled_providers: ['scripted'],
    model: 'scripted/m1',
    small_model: 'scripted/m1',
    share: 'disabled',
    autoupdate: false,
    lsp: false,
    formatter: false,
    snapshot: false,
    provider: {
      scripted: {
        name: 'Scripted model (no AI)',
        npm: '@ai-sdk/openai-compatible',
        options: { baseURL: modelUrl, apiKey: 'scripted-key' },
        models: { m1: model('Scripted 1'), m2: model('Scripted 2'), m3: model('Scripted 3') },
      },
    },
    ...(generation === 2 && { plugins: localProviders.map((id) => `-opencode.provider.${id}`) }),
  };
}

function model(name: string): object {
  return {
    name,
    tool_call: true,
    reasoning: true,
    cost: { input: 3, output: 15 },
    limit: { context: 200_000, output: 8_000 },
  };
}
