import assert from 'node:assert/strict';
import type { Harness } from '../../../dev/harness';
import { cast, finish, fixCart, plan, report, shell, step } from '../../../dev/model/moves';
import { totalOf } from '../../../src/engine/usage/state/usage';
import { generations, useSharedOpenCode } from '../../support/opencode';

for (const generation of generations) {
  describe(`a provider's cache, on OpenCode ${generation}`, () => {
    let h: Harness;
    useSharedOpenCode({ generation }, (harness) => (h = harness));
    let task: string;
    after(() => (h.model.cachedTokens = 0));

    before(async () => {
      h.model.cachedTokens = 1000;
      const script = cast({
        coordinator: [shell('ls'), plan(step('a')), finish()],
        a: [shell('ls'), fixCart, report()],
      });
      task = (await h.run(script, { checks: ['npm test'] })).id;
    });

    it('finds each request to begin with the whole of the one before it', () => {
      for (const role of ['coordinator', 'worker']) {
        const bodies = h.model.requests
          .filter((each) => each.role === role)
          .map(({ body }) => JSON.parse(body));
        assert.equal(bodies.length, 3);
        for (const [index, later] of bodies.slice(1).entries()) {
          const { tools, messages } = bodies[index];
          assert.equal(JSON.stringify(later.tools), JSON.stringify(tools));
          assert.deepEqual(later.messages.slice(0, messages.length), messages);
        }
      }
    });

    it('shows in the usage and the report', async () => {
      assert.equal(totalOf((await h.api.usage()).lines).cached, 4000);
      assert.match((await h.api.document(task)).markdown, /tokens \(4,000 read from cache\)/);
    });
  });
}
