import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { type Harness, startHarness } from '../../dev/harness';
import { cast, finish, shell } from '../../dev/model/moves';
import { savedModelsFile } from '../../src/engine/adapters/opencode/v1/model-list';
import { readJson, writeJson } from '../../src/engine/adapters/system';

const provider = (id: string) => ({
  id,
  name: id,
  env: [`${id.toUpperCase()}_KEY`],
  npm: '@ai-sdk/openai-compatible',
  api: 'http://127.0.0.1:9/v1',
  models: Object.fromEntries(
    ['retired', 'large', 'small'].map((name) => [
      name,
      {
        id: name,
        name,
        release_date: '2026-01-01',
        limit: { context: 1000, output: 100 },
        status: name === 'retired' ? 'deprecated' : undefined,
      },
    ]),
  ),
});

describe('the list of models that OpenCode 1 is given', () => {
  let h: Harness;
  const ids = ['keyed', 'signed', 'named', 'unused'];
  const modelsWith = async (variables: NodeJS.ProcessEnv = {}) => {
    await h.local.close();
    h.log.length = 0;
    await h.open({ env: { ...h.sandbox.env, KEYED_KEY: 'key', ...variables } });
    const { models } = await h.project.ports.runtime.catalog();
    return models
      .map(({ id }) => id)
      .filter((id) => !id.startsWith('scripted/'))
      .sort();
  };
  const starts = () => h.log.filter((line) => line.startsWith('Starting OpenCode')).length;
  const whole = (...names: string[]) => names.flatMap((id) => [`${id}/large`, `${id}/small`]);

  before(async () => {
    h = await startHarness({
      config: {
        enabled_providers: ['scripted', ...ids],
        provider: { named: { whitelist: ['small'] } },
      },
    });
    writeJson(
      savedModelsFile(h.sandbox.env),
      Object.fromEntries(ids.map((id) => [id, provider(id)])),
    );
  });
  after(() => h.dispose());

  it('has every model that the user can use, and one of each other provider', async () => {
    assert.deepEqual(await modelsWith(), [...whole('keyed'), 'named/small']);
    const given = readJson<any>(path.join(h.local.root, 'models.json'));
    assert.deepEqual(Object.keys(given.unused.models), ['large']);
  });

  it('needs one start once the providers in use are known', async () => {
    assert.deepEqual(await modelsWith(), [...whole('keyed'), 'named/small']);
    assert.equal(starts(), 1);
  });

  it('gains the models of a provider that the user signs in to', async () => {
    const logins = path.join(h.sandbox.env.XDG_DATA_HOME, 'opencode', 'auth.json');
    writeJson(logins, { signed: { type: 'api', key: 'key' } });
    assert.deepEqual(await modelsWith(), [...whole('keyed'), 'named/small', ...whole('signed')]);
    fs.rmSync(logins);
  });

  it("is not passed on to an agent's shell", async () => {
    await modelsWith();
    await h.run(cast({ coordinator: [shell('echo "[$OPENCODE_MODELS_PATH]"'), finish()] }));
    assert.match(h.results('coordinator')[0], /\[\]/);
  });

  it("is the user's own, if they name one", async () => {
    const own = path.join(h.sandbox.root, 'own.json');
    writeJson(own, { other: provider('other'), unused: provider('unused') });
    assert.deepEqual(
      await modelsWith({ OPENCODE_MODELS_PATH: own, UNUSED_KEY: 'key' }),
      whole('unused'),
    );
  });
});
