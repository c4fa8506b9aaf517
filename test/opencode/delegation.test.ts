import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { type Harness, startHarness } from '../../dev/harness';
import { cast, finish, plan, report, shell, step, subagent } from '../../dev/model/moves';
import { until } from '../../dev/wait';
import { readDepth } from '../../src/engine/adapters/opencode/depth';
import { addressOf, coordinatorOf } from '../../src/engine/model/queries';
import { gatedCommand, mainlyOn } from '../support/opencode';

for (const generation of mainlyOn(1)) {
  describe(`Roles and delegation, on OpenCode ${generation}`, () => {
    let harness: Harness;
    before(async () => (harness = await startHarness({ generation })));
    after(() => harness.dispose());
    const helped = () => harness.model.requests.some(({ role }) => role === 'other');

    for (const delegation of ['subagents', 'independent']) {
      it(`sends each role's model and thinking level, with ${delegation}`, async () => {
        const task = await harness.run(
          cast({
            coordinator: [plan(step('a'), step('b', { role: 'fixer', continues: 'a' })), finish()],
            a: [subagent('Look around.'), report()],
            b: Array(5).fill(report()),
          }),
          {
            delegation,
            profiles: {
              coordinator: { model: 'scripted/m2', variant: 'high' },
              worker: { model: 'scripted/m3', variant: 'low' },
              fixer: { model: 'scripted/m2' },
            },
          },
        );
        const seen = harness.model.requests
          .filter(({ role }) => role !== 'other')
          .map(({ role, step, model, effort = '-' }) => `${step ?? role} ${model} ${effort}`);
        assert.deepEqual([...new Set(seen)].sort(), ['a m3 low', 'b m2 -', 'coordinator m2 high']);
        const workers = task.conversations.filter(({ kind }) => kind === 'worker');
        const info = await harness.local.openCode.describe(addressOf(workers[0])!);
        assert.equal(workers.length, 1);
        assert.equal(
          info?.parent,
          delegation === 'subagents' ? coordinatorOf(task)?.id : undefined,
        );
        // At OpenCode's default depth only a root conversation may call a helper.
        assert.equal(helped(), delegation === 'independent');
      });
    }

    it('lifts the depth limit once running work has ended, and aborts none of it', async () => {
      const { openCode } = harness.local;
      const gate = gatedCommand(harness);
      const script = cast({
        coordinator: [plan(step('a')), finish()],
        a: [shell(gate.command), subagent('Look around.'), report()],
      });
      const id = await harness.start(script);
      await gate.begun();
      await harness.local.saveDepth('2');
      const effective =
        generation === 1 ? { kind: 'waiting', depth: 1 } : { kind: 'known', depth: 2 };
      await until(async () =>
        isDeepStrictEqual(await readDepth(openCode), { saved: '2', effective }),
      );
      gate.open();
      assert.equal((await harness.reach(id, 'ready')).commands[0].exit, 0);

      await harness.run(script);
      assert.ok(helped());
      assert.deepEqual(await readDepth(openCode), {
        saved: '2',
        effective: { kind: 'known', depth: 2 },
      });
    });
  });
}
