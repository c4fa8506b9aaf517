import type { Settings } from '../src/engine/model/ports';

export function testSettings(): Settings {
  return {
    defaults: () => ({
      profiles: {},
      playbookProfiles: {},
      delegation: 'subagents',
      requiredChecks: [],
      budget: { cost: 0, requests: 0, minutes: 0 },
    }),
    mostWorkers: () => 4,
    mostTasks: () => 4,
    mostChecks: () => 2,
    monthlyLimit: () => 0,
    checkTimeoutMs: () => 30_000,
    providerSilenceMs: () => 300_000,
    sandbox: () => ({ mode: 'required', allowWrite: [] }),
    worktreeSetUp: () => ({ copy: [], command: '' }),
    allowedAuthors: () => [],
    trusted: () => true,
    trustsConfig: () => true,
  };
}
