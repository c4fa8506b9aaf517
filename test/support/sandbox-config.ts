export type Config = Record<string, unknown>;

// OpenCode 2 probes the ports of these local model servers unless they are unloaded.
const localProviders = ['ollama', 'lmstudio', 'vllm'];

/** OpenCode config in which the scripted model is the only provider. Overridden arrays are replaced. */
export function sandboxConfig(modelUrl: string, generation: 1 | 2, overrides: Config): Config {
  const config = {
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
  const { subagent_depth } = overrides;
  const renamed = generation === 2 && subagent_depth ? { experimental: { subagent_depth } } : {};
  return merge(config, { ...overrides, ...renamed });
}

function model(name: string) {
  return {
    name,
    tool_call: true,
    reasoning: true,
    cost: { input: 3, output: 15 },
    limit: { context: 200_000, output: 8_000 },
  };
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
