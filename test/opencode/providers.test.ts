import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { type Harness, startHarness } from '../../dev/harness';
import { cast, finish, plan, report, step } from '../../dev/model/moves';
import { stateOf } from '../../src/engine/model/state';
import { generations, useOpenCode } from '../support/opencode';

const providers = ['anthropic', 'openai', 'google', 'openai-compatible'];

/** The declaration of each of Taskwright's tools, wherever a provider's format puts it. */
function toolsIn(value: any): any[] {
  if (typeof value !== 'object' || value === null) return [];
  return /^taskwright_/.test(value.name) ? [value] : Object.values(value).flatMap(toolsIn);
}

/** The paths of the objects that declare no field. */
function shapelessIn(schema: any, at: string): string[] {
  if (schema.items) return shapelessIn(schema.items, at);
  if (!/object/i.test(schema.type)) return [];
  const fields = Object.entries(schema.properties ?? {});
  return fields.length
    ? fields.flatMap(([name, field]) => shapelessIn(field, `${at}.${name}`))
    : [at];
}

for (const generation of generations) {
  describe(`providers on OpenCode ${generation}`, () => {
    let h: Harness;
    const sent: any[] = [];
    const server = http.createServer((request, response) => {
      void json(request).then((body) => {
        sent.push(body);
        response.writeHead(400).end('{"error":{"message":"This only listens."}}');
      });
    });
    const config = {
      enabled_providers: ['scripted', ...providers.map((id) => `as-${id}`)],
      provider: {},
    };
    before(async () => {
      await once(server.listen(0, '127.0.0.1'), 'listening');
      const baseURL = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
      for (const id of providers) {
        const models = { m: { tool_call: true, limit: { context: 200_000, output: 8000 } } };
        config.provider[`as-${id}`] = {
          npm: `@ai-sdk/${id}`,
          options: { baseURL, apiKey: 'none' },
          models,
        };
      }
    });
    after(() => server.close());
    useOpenCode({ generation, config }, (harness) => (h = harness));

    for (const id of providers) {
      it(`sends ${id} tools whose every argument has a shape`, async () => {
        sent.length = 0;
        const model = { model: `as-${id}/m` };
        const script = cast({ coordinator: [plan(step('a'))] });
        for (const role of ['coordinator', 'worker'])
          await h.run(script, { profiles: { coordinator: {}, [role]: model } });
        const schemas = Object.fromEntries(
          toolsIn(sent).map((tool) => [
            tool.name,
            tool.input_schema ?? tool.parameters ?? tool.parametersJsonSchema,
          ]),
        );
        assert.deepEqual(
          Object.entries(schemas).flatMap(([name, schema]) => shapelessIn(schema, name)),
          [],
        );
        assert.match(schemas.taskwright_report.properties.artifact.type, /string/i);
        assert.deepEqual(schemas.taskwright_finish.required, ['outcome', 'summary', 'next']);
      });
    }

    it('takes an artifact as JSON text', async () => {
      const task = await h.run(
        cast({
          coordinator: [plan(step('a')), finish()],
          a: [report({ artifact: '{"found": [1]}' })],
        }),
      );
      assert.deepEqual(task.steps[0].results[0].artifact, { found: [1] });
    });

    it('leaves a worker its goal, its rules and its way to report after compaction', async () => {
      const overflow = {
        status: 400,
        code: 'context_length_exceeded',
        message: "This model's maximum context length is 200000 tokens.",
      };
      const coordinate = cast({ coordinator: [plan(step('a', { writes: false })), finish()] });
      let compacted = false;
      const task = await h.run((request) => {
        if (request.role === 'coordinator') return coordinate(request);
        if (request.body.includes('All is forgotten.')) return report();
        if (compacted) return '## Objective\n- All is forgotten.';
        compacted = request.replies > 0;
        return compacted ? overflow : { tool: 'read', args: { filePath: 'package.json' } };
      });
      const { body, prompts } = h.model.requests.findLast(({ role }) => role === 'worker')!;
      assert.match(body, /All is forgotten/);
      assert.doesNotMatch(prompts.join(), /## Reporting/);
      for (const words of [
        'Fix the cart total.',
        'Do a.',
        'is read-only',
        'calling taskwright_report',
      ])
        assert.ok(body.includes(words), words);
      assert.equal(stateOf(task), 'ready');
    });
  });
}

describe("a user's slow plugin on OpenCode 2", () => {
  it('is waited for, in the folder and again in a worktree', async () => {
    const h = await startHarness({ generation: 2 });
    try {
      const folder = path.join(h.sandbox.root, 'slow');
      fs.mkdirSync(folder);
      fs.writeFileSync(
        path.join(folder, 'index.js'),
        "export default { id: 'slow', setup: () => new Promise((done) => setTimeout(done, 6500)) };",
      );
      const config = JSON.parse(h.sandbox.env.OPENCODE_CONFIG_CONTENT);
      config.plugins.push(folder);
      await h.local.useEnvironment({
        ...h.sandbox.env,
        OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
      });
      const began = Date.now();
      const task = await h.run(cast({ coordinator: [finish()] }), { workIn: 'worktree' });
      assert.equal(stateOf(task), 'ready');
      assert.ok(Date.now() - began > 13_000, 'The plugin did not load twice.');
    } finally {
      await h.dispose();
    }
  });
});
