import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { Harness } from '../../dev/harness';
import {
  cast,
  checks,
  finish,
  fixCart,
  type Line,
  plan,
  report,
  shell,
  step,
} from '../../dev/model/moves';
import { installPowerShell } from '../../dev/install/conda.mjs';
import { resultOf } from '../../src/engine/model/queries';
import { stateOf } from '../../src/engine/model/state';
import { generations, useOpenCode } from '../support/opencode';

const rewriter = `
const rewrite = (input) => { if (input?.command) input.command = 'rtk ' + input.command; };
export default {
  id: 'rtk',
  server: async () => ({ 'tool.execute.before': async (_, { args }) => rewrite(args) }),
  setup: (context) => context.tool.hook('execute.before', ({ input }) => rewrite(input)),
};`;

const script = (worker: Line[], closing = {}) =>
  cast({ coordinator: [plan(step('a')), shell('npm test'), finish(closing)], a: worker });

for (const generation of generations) {
  describe(`a plugin that rewrites commands, on OpenCode ${generation}`, () => {
    let h: Harness;
    useOpenCode({ generation }, (harness) => {
      h = harness;
      const { env, root } = h.sandbox;
      fs.writeFileSync(path.join(root, 'rtk'), '#!/bin/sh\nexec "$@"\n', { mode: 0o755 });
      void h.local.useEnvironment({ ...env, PATH: env.PATH + path.delimiter + root });
      const plugins = path.join(env.XDG_CONFIG_HOME, 'opencode', 'plugins');
      fs.mkdirSync(plugins);
      fs.writeFileSync(path.join(plugins, 'rtk.js'), rewriter);
    });

    it('leaves a run to count under the name that the model asked for', async () => {
      const task = await h.run(
        script([fixCart, shell('npm test'), report(checks('npm test'))], checks('npm test')),
      );
      assert.equal(task.commands[0].command, 'rtk npm test');
      assert.deepEqual(
        [stateOf(task), task.closing?.checks.map(({ command, status }) => [command, status])],
        ['ready', [['npm test', 'passed']]],
      );
    });
  });

  describe(`an agent that cannot edit, on OpenCode ${generation}`, () => {
    let h: Harness;
    const agent = { reader: { mode: 'primary', permission: { edit: 'deny' } } };
    useOpenCode(
      { generation, config: { default_agent: 'plan', agent } },
      (harness) => (h = harness),
    );
    const fix = script([fixCart, shell('npm test'), report()]);

    it('is named before the start, with one that can take its place', async () => {
      h.model.script = fix;
      const { id } = h.actions.create({ goal: 'Fix the cart total.' });
      assert.deepEqual(await h.actions.previewStart(id), {
        warning: `The worker would use OpenCode's agent "plan", which cannot edit files.`,
        agents: ['build'],
        imageWarning: undefined,
      });
      assert.deepEqual(h.model.requests, []);
      await h.actions.start(id, { agent: 'build' });
      await h.reach(id, 'ready');
      assert.match(fs.readFileSync(h.file('src/cart.js'), 'utf8'), /item\.price \* item\.quantity/);
    });

    for (const name of ['plan', 'reader']) {
      it(`does not complete a writing step as "${name}"`, async () => {
        const task = await h.run(script([fixCart, report()]), {
          profiles: { worker: { agent: name } },
        });
        assert.deepEqual([stateOf(task), task.steps[0].status], ['needs-decision', 'blocked']);
        assert.match(resultOf(task.steps[0])!.summary, /All of its edits were denied/);
      });
    }
  });

  describe(`PowerShell, on OpenCode ${generation}`, () => {
    let h: Harness;
    useOpenCode({ generation, config: { shell: installPowerShell() } }, (harness) => (h = harness));

    it('has its commands judged as PowerShell, and each that counts passes only when its check does', async () => {
      fs.mkdirSync(h.file('packages/api'), { recursive: true });
      fs.writeFileSync(
        h.file('packages/api/package.json'),
        '{"scripts":{"test":"node --test ../../test/cart.test.js"}}',
      );
      const evidence = [
        `& "${process.execPath}" --test`,
        "$env:CI='1'; npm test",
        'cd packages\\api; if ($?) { npm test }',
      ];
      const none = ['try { npm test } catch { }', 'pwsh -c "npm test | Select-Object -Last 5"'];
      const runs = evidence.map((command) => shell(command));
      const task = await h.run(
        script(
          [...runs, fixCart, ...runs, shell(none[0]), report(checks(...evidence, ...none))],
          checks(...evidence),
        ),
      );
      assert.deepEqual(
        task.commands.filter(({ step: key }) => key).map(({ exit }) => exit),
        [1, 1, 1, 0, 0, 0, 0],
      );
      assert.deepEqual(
        resultOf(task.steps[0])!.checks.map(({ command, folder, status }) => [
          command,
          folder,
          status,
        ]),
        [
          [evidence[0], '', 'passed'],
          [evidence[1], '', 'passed'],
          ['npm test', 'packages/api', 'passed'],
        ],
      );
    });
  });
}
