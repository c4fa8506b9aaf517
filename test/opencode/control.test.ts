import assert from 'node:assert/strict';
import { type Harness, startHarness } from '../../dev/harness';
import { cast, finish, plan, replan, report, shell, step, subagent } from '../../dev/model/moves';
import type { Script } from '../../src/demo/scripted-model';
import { until } from '../../dev/wait';
import {
  addressOf,
  coordinatorOf,
  openDecisions,
  resultOf,
  stepOf,
} from '../../src/engine/model/queries';
import { usageOf } from '../../src/engine/usage/state/usage';
import { gatedCommand, isAlive, mainlyOn } from '../support/opencode';
import { invalidField, notAllowed } from '../support/refusals';

for (const generation of mainlyOn(2))
  describe(`Controlling a task on OpenCode ${generation}`, () => control(generation));

function control(generation: 1 | 2) {
  const token = 'made-up"token';
  let harness: Harness;
  before(async () => {
    const config = { subagent_depth: 4, agent: { general: { permission: { task: 'allow' } } } };
    harness = await startHarness({ generation, config });
    await harness.local.useEnvironment({ ...harness.sandbox.env, ACME_TOKEN: token });
  });
  after(() => harness.dispose());

  const active = () => harness.local.openCode.active(harness.sandbox.folder);
  const row = (id: string) => harness.project.tasks.summary(id);
  const question = (id: string) => openDecisions(harness.task(id))[0];

  /** A worker whose subagent's subagent is in the middle of a command. */
  async function startNested() {
    const gate = gatedCommand(harness);
    const id = await harness.start(
      cast({
        coordinator: [
          plan(step('a'), step('b', { dependsOn: ['a'] })),
          replan({ retry: [{ key: 'a' }] }),
          'Retried.',
          finish(),
        ],
        a: [subagent('Outer.'), report()],
        b: [report()],
        other: [
          ({ prompts }) =>
            prompts[0].includes('Outer.') ? subagent('Inner.') : shell(gate.command),
        ],
      }),
    );
    await gate.begun();
    await until(() => !coordinatorOf(harness.task(id))?.inTurn);
    assert.equal((await active()).length, 3);
    return { id, gate };
  }

  describe('Pause, Resume and Stop', () => {
    it('pauses nested subagents and their shell, and on Resume names the interrupted step', async () => {
      const { id, gate } = await startNested();
      await harness.api.act({ kind: 'pause', task: id });
      assert.deepEqual(
        [row(id)?.state, row(id)?.remark, await active()],
        ['paused', undefined, []],
      );
      await until(() => !gate.pids().some(isAlive));
      assert.deepEqual(
        harness.task(id).steps.map(({ status }) => status),
        ['blocked', 'pending'],
      );

      await harness.actions.resume(id);
      await harness.reach(id, 'ready');
      assert.ok(
        harness.model.requests.some(({ prompts }) =>
          /interrupted part-way.*\n- a\n/.test(prompts.at(-1) ?? ''),
        ),
      );
      assert.equal(gate.pids().length, 1);
    });

    it('stops nested subagents and their shell, retires the steps, and is final', async () => {
      const { id, gate } = await startNested();
      await harness.api.act({ kind: 'stop', task: id });
      assert.deepEqual(
        [row(id)?.state, row(id)?.remark, await active()],
        ['stopped', undefined, []],
      );
      await until(() => !gate.pids().some(isAlive));
      assert.deepEqual(
        harness.task(id).steps.map(({ status }) => status),
        ['retired', 'retired'],
      );
      await assert.rejects(harness.actions.resume(id), notAllowed('wrong-state'));
      await assert.rejects(harness.actions.start(id), notAllowed('wrong-state'));
    });

    it("interrupts only the named retired step, and keeps another's late report as history", async () => {
      const [cut, late] = [gatedCommand(harness, 'cut'), gatedCommand(harness, 'late')];
      const id = await harness.start(
        cast({
          coordinator: [
            plan(step('cut', { writes: false }), step('late', { writes: false })),
            replan({ retire: [{ key: 'cut' }, { key: 'late' }] }),
            { tool: 'taskwright_interrupt', args: { key: 'cut' } },
            async () => {
              await until(() => stepOf(harness.task(id), 'late').results.length);
              return finish();
            },
          ],
          cut: [shell(cut.command), report()],
          late: [shell(late.command), report({ summary: 'Too late.' })],
        }),
      );
      await Promise.all([cut.begun(), late.begun()]);
      await harness.actions.sendMessage(id, 'Drop both steps.');
      await until(() => !cut.pids().some(isAlive));
      assert.deepEqual(late.pids().map(isAlive), [true]);
      late.open();
      const { steps } = await harness.reach(id, 'ready');
      assert.deepEqual(
        steps.map(({ status, results }) => [
          status,
          results.map((each) => [each.summary, each.late]),
        ]),
        [
          ['retired', []],
          ['retired', [['Too late.', true]]],
        ],
      );
    });
  });

  describe('Budgets', () => {
    for (const [limit, budget, why] of [
      ['requests', { requests: 6 }, /model requests; the limit is 6/],
      ['cost', { cost: 0.1 }, /has cost an estimated .* the limit is \$0\.10/],
    ] as const) {
      it(`counts a subagent's ${limit}, interrupts it at the limit, and goes on when extended`, async () => {
        const endless: Script = ({ role, replies }) => {
          if (role === 'other') return shell(`echo ${replies}`);
          return role === 'worker' ? subagent('Loop.') : ([plan(step('a'))][replies] ?? 'Planned.');
        };
        const { id, conversations } = await harness.run(endless, { budget });
        assert.match(question(id).why, why);
        assert.ok(usageOf(conversations.filter(({ kind }) => kind === 'helper')).requests > 0);
        await until(() => harness.task(id).halts.every(({ delivery }) => delivery === 'accepted'));
        assert.deepEqual(await active(), []);

        harness.model.script = ({ repliesThisTurn }) =>
          repliesThisTurn ? finish() : replan({ retire: [{ key: 'a' }] });
        await harness.actions.decide(id, question(id).id, 'extend');
        await harness.reach(id, 'ready');
      });
    }

    it('interrupts work at the limit on working time', async () => {
      const { id } = await harness.run(({ replies }) => shell(`sleep 0.2; echo ${replies}`), {
        budget: { minutes: 0.02 },
      });
      assert.match(question(id).why, /has worked for .* the limit is 0\.02/);
      await until(async () => (await active()).length === 0);
    });
  });

  describe('Provider faults', () => {
    it('shows a long wait for a rate limit with its reason and its end', async () => {
      const id = await harness.start(() => ({
        status: 429,
        message: 'Slow down',
        headers: { 'Retry-After': '3600' },
      }));
      const wait = await until(() => coordinatorOf(harness.task(id))?.wait);
      assert.match(wait.cause, /Slow down/);
      assert.deepEqual([wait.kind, wait.until > Date.now() + 3_000_000], ['limit', true]);
      assert.match(
        row(id)?.remark?.text ?? '',
        /^Waiting until .+ for the limit at scripted to reset/,
      );
      await harness.api.act({ kind: 'stop', task: id });
      assert.deepEqual(await active(), []);
    });

    it('names a bad key without quoting it', async () => {
      const task = await harness.run(() => ({
        status: 401,
        message: 'Incorrect API key provided: sk-secret123456',
      }));
      assert.match(question(task.id).why, /rejected the key/);
      assert.doesNotMatch(JSON.stringify([task, harness.log]), /secret123456/);
    });

    it("fails a worker's step on an exhausted quota, and tells the coordinator", async () => {
      const id = await harness.start(
        cast({
          coordinator: [plan(step('a'))],
          a: [{ status: 402, message: 'Out of credit' }],
        }),
      );
      await until(() =>
        harness.model.requests.some(({ prompts }) => /quota is exhausted/.test(prompts.join())),
      );
      assert.equal(resultOf(stepOf(harness.task(id), 'a'))?.outcome, 'failed');
      await harness.api.act({ kind: 'stop', task: id });
    });

    it('refuses to start with an unknown model or agent, and names it', async () => {
      // A refusal otherwise restarts the server, to read its config again.
      harness.local.holdServer('terminal');
      for (const worker of [{ model: 'scripted/none' }, { agent: 'none' }]) {
        const started = harness.start(() => 'Hello.', { profiles: { worker } });
        await assert.rejects(
          started,
          invalidField('profiles', undefined, Object.values(worker)[0]),
        );
        assert.deepEqual(harness.model.requests, []);
      }
      harness.local.closeTerminal('terminal');
    });

    it('ends a conversation that compacting cannot make fit, and names the cause', async () => {
      const overflow = {
        status: 400,
        code: 'context_length_exceeded',
        message: "This model's maximum context length is 200000 tokens.",
      };
      const { id } = await harness.run(({ tools }) => (tools.length ? overflow : 'A summary.'));
      assert.match(question(id).why, /no longer fits the model's context window/);
      await until(async () => (await active()).length === 0);
    });
  });

  it('hides secrets in a transcript, wherever they are said', async () => {
    const key = `sk-${'a1'.repeat(12)}`;
    const { password } = (await harness.local.openCode.server.connection()).endpoint;
    const secrets = `${token} ${password}\n${key}`;
    const task = await harness.run(
      cast({ coordinator: [shell(`echo '${secrets}'`), `I saw ${secrets}`, finish()] }),
      { goal: `Use ${secrets}` },
    );
    const entries = await harness.local.openCode.transcript(addressOf(coordinatorOf(task)!)!);
    const hidden = '[hidden] [hidden]';
    assert.deepEqual(
      entries.filter((each) => JSON.stringify(each).includes(hidden)).map(({ kind }) => kind),
      ['user', 'tool', 'assistant'],
    );
    for (const secret of ['made-up', key, password])
      assert.ok(!JSON.stringify(entries).includes(secret));
  });

  describe('Delete', () => {
    it("deletes only the workers' conversations that nothing else has used", async () => {
      const { openCode } = harness.local;
      const { id, conversations } = await harness.run(
        cast({
          coordinator: [plan(step('plain'), step('reused'), step('parent')), finish()],
          parent: [subagent('Help.'), report()],
          worker: [report()],
        }),
      );
      const addresses = conversations
        .filter(({ kind }) => kind !== 'helper')
        .map((each) => addressOf(each)!);
      await openCode.send(addresses[2], { id: 'typed', text: 'One more thing.', profile: {} });
      await until(async () => JSON.stringify(await openCode.look(addresses[2])).includes('typed'));

      const items = await harness.actions.cleaner.delete(id, true);
      assert.deepEqual(
        items.map(({ title, outcome, reason }) => [title, outcome, reason]),
        [
          ['Step plain', 'removed', undefined],
          ['Step reused', 'kept', 'it was used outside this task'],
          ['Step parent', 'kept', 'it has child conversations'],
        ],
      );
      const left = await Promise.all(addresses.map((at) => openCode.describe(at)));
      assert.deepEqual(left.map(Boolean), [true, false, true, true]);
      assert.equal(row(id), undefined);
    });
  });
}
