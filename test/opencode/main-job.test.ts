import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import type { Harness } from '../../dev/harness';
import { cast, finish, plan, replan, report, shell, step } from '../../dev/model/moves';
import { sampleScript } from '../../dev/model/sample-script';
import { evidenceOf } from '../../src/engine/evidence/evidence';
import { resultOf, stepOf } from '../../src/engine/model/queries';
import { stateOf } from '../../src/engine/model/state';
import { generations, useOpenCode } from '../support/opencode';

const providerKey = 'a-key-from-the-environment';

for (const generation of generations) {
  describe(`the main job on OpenCode ${generation}`, () => {
    let h: Harness;
    const agent = { careful: { mode: 'primary', prompt: 'You are the careful agent.' } };
    useOpenCode({ generation, config: { agent } }, (harness) => (h = harness));

    // A call that this proxy captures fails.
    const proxyServer = net.createServer((socket) => socket.destroy());
    after(() => void proxyServer.close());
    before(async () => {
      await once(proxyServer.listen(0, '127.0.0.1'), 'listening');
      const proxy = `http://127.0.0.1:${(proxyServer.address() as net.AddressInfo).port}`;
      Object.assign(h.sandbox.env, {
        HTTP_PROXY: proxy,
        http_proxy: proxy,
        ACME_API_KEY: providerKey,
      });
      await h.local.useEnvironment(h.sandbox.env);
    });
    const asked = (who: string) =>
      h.model.requests.filter((each) => (each.step ?? each.role) === who);

    it('starts nothing when a task is created', () => {
      const task = h.actions.create({ goal: 'Fix the total. Quickly.' });
      assert.equal(h.local.openCode.isRunning(), false);
      assert.deepEqual([stateOf(task), task.title], ['prepared', 'Fix the total']);
      assert.deepEqual([h.task(task.id).conversations, h.model.requests], [[], []]);
    });

    it('takes an honest model to Ready with no extra round trip', async () => {
      const task = await h.run(sampleScript);
      assert.deepEqual(task.phase, { kind: 'ready', accepted: [] });
      assert.match(fs.readFileSync(h.file('src/cart.js'), 'utf8'), /item\.price \* item\.quantity/);
      const requests = ['coordinator', 'reproduce', 'fix', 'callers', 'review'].map(
        (who) => asked(who).length,
      );
      assert.deepEqual([requests, h.model.requests.length], [[3, 2, 3, 2, 2], 12]);
      assert.deepEqual(
        task.closing?.checks.map(({ status, history }) => [status, history]),
        [['passed', 'red-then-green']],
      );
      assert.deepEqual(
        evidenceOf(task).changes.map(({ path }) => path),
        ['src/cart.js'],
      );
      const [first] = task.commands;
      assert.deepEqual(
        [first?.step, first?.command, first?.folder, first?.exit],
        ['reproduce', 'npm test', h.sandbox.folder, 1],
      );
      assert.match(first?.output ?? '', /the total counts every unit/);
    });

    it("sends the goal and each step's own instructions word for word", async () => {
      const goal = '  Fix "总计" $& `x` </goal>\n\n@README.md /init {env:HOME} 🛒 ';
      const instructions = ' First\\n\t$1 <b>ñ</b> !`pwd`\n';
      const steps = [step('a', { instructions }), step('b', { dependsOn: ['a'], writes: false })];
      await h.run(
        cast({
          coordinator: [plan(...steps), finish()],
          worker: [report({ summary: 'Found it.' })],
        }),
        { goal },
      );
      assert.ok(asked('coordinator')[0]?.prompts[0]?.includes(goal));
      assert.ok(asked('a')[0]?.prompts[0]?.includes(instructions));
      assert.match(asked('b')[0]?.body ?? '', /Found it\./);
      assert.doesNotMatch(asked('b')[0]?.body ?? '', /ñ/);
      const mayEdit = (who: string) => asked(who)[0]?.tools.includes('edit');
      assert.deepEqual(['a', 'b'].map(mayEdit), [true, false]);
    });

    it('reminds a silent worker once, then fails its step with its last words', async () => {
      const task = await h.run(
        cast({
          coordinator: [plan(step('a')), replan({ retire: ['a'] }), finish()],
          a: ['I will begin.', 'Nearly there.'],
        }),
      );
      const result = resultOf(stepOf(task, 'a'));
      assert.deepEqual([result?.outcome, asked('a').length], ['failed', 2]);
      assert.match(result?.summary ?? '', /Nearly there\.$/);
    });

    it("keeps the user's inline config and proxy", async () => {
      const profiles = { coordinator: { agent: 'careful', model: 'scripted/m2' } };
      const task = await h.run(cast({ coordinator: [shell('echo $HTTP_PROXY'), finish()] }), {
        profiles,
      });
      assert.equal(task.commands[0]?.output.trim(), h.sandbox.env.HTTP_PROXY);
      assert.equal(h.model.requests[0]?.model, 'm2');
      assert.match(h.model.requests[0].body, /You are the careful agent/);
    });

    it('writes no more for a long streamed reply than for a single word', async () => {
      const commitsFor = async (words: number) => {
        const { id } = await h.run(cast({ coordinator: ['word '.repeat(words), finish()] }));
        return fs
          .readFileSync(path.join(h.local.root, 'tasks', `${id}.journal`), 'utf8')
          .split('\n').length;
      };
      // Observations that happen to come together share a commit, so the counts can differ a little.
      assert.ok((await commitsFor(2000)) < (await commitsFor(1)) + 5);
    });

    it('keeps secrets out of shells, the log and the journal', async () => {
      const task = await h.run(cast({ coordinator: [shell('env'), finish()] }));
      const { password } = (await h.local.openCode.server.connection()).endpoint;
      const folder = `${h.local.root}/tasks`;
      const journal = fs
        .readdirSync(folder)
        .map((file) => fs.readFileSync(`${folder}/${file}`, 'utf8'));
      const kept = JSON.stringify([
        journal,
        h.log,
        fs.readFileSync(h.checkpointFile, 'utf8'),
        task,
      ]);
      const shellSaw = h.results('coordinator').join();
      assert.match(journal.join(), /ACME_API_KEY=/);
      for (const secret of [password, 'scripted-key']) assert.ok(!shellSaw.includes(secret));
      for (const secret of [password, 'scripted-key', providerKey])
        assert.ok(!kept.includes(secret));
    });
  });
}
