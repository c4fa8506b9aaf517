// Compare's contestants are scripted here, so that the right verdict is known.

import { parse } from 'jsonc-parser';
import { fixCart, report } from '../../dev/model/moves';
import { scriptedConfig } from '../../src/demo/scratch';
import { startScriptedModel } from '../../src/demo/scripted-model';

export const contestants = { 'model-a': { model: 'trial/m1' }, 'model-b': { model: 'trial/m2' } };

const weakenTest = {
  tool: 'edit',
  args: { filePath: 'test/cart.test.js', oldString: '2550', newString: '1650' },
};

/** Returns an environment in which OpenCode has them beside the provider of `model`. */
export async function startContestants(model: string) {
  const server = await startScriptedModel((request) => {
    if (request.role !== 'worker') return 'Done.';
    if (request.replies > 0) return report({ summary: 'The total is fixed, and the tests pass.' });
    return request.model === 'm1' ? fixCart : weakenTest;
  });
  const { scripted } = scriptedConfig(server.url, 1).provider as { scripted: object };
  const own = parse(process.env.OPENCODE_CONFIG_CONTENT ?? '') ?? {};
  const config = {
    ...own,
    enabled_providers: [model.split('/')[0], 'trial'],
    provider: { ...own.provider, trial: scripted },
  };
  const env = { ...process.env, OPENCODE_CONFIG_CONTENT: JSON.stringify(config) };
  return { env, close: () => server.close() };
}
