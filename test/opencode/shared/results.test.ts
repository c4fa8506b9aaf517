import assert from 'node:assert/strict';
import { fixCart, shell } from '../../../dev/model/moves';
import { sampleScript } from '../../../dev/model/sample-script';
import { generations } from '../../support/opencode';
import { edit, nextRound, oneStep, roundPrices, useResultsOn } from '../../support/results';

// The cases are in test/integration/results. This shows that a real conversation lives through them.
for (const generation of generations) {
  describe(`A result, on OpenCode ${generation}`, () => {
    const t = useResultsOn(generation);

    it('is updated, applied, revised in a new worktree after a restart, committed and undone', async () => {
      const task = await t.ready(oneStep(fixCart, shell('git commit -qam "Count quantities"')), {
        checks: ['npm test'],
      });
      const { coordinator } = await t.rested(task);
      assert.deepEqual((await t.h.api.previewCommit(task)).agentCommits, ['Count quantities']);
      assert.equal(t.sh('git status --short'), '');

      t.sh(`${roundPrices}; git commit -qam Round`);
      t.play(sampleScript);
      await t.act({ kind: 'update', task });
      await t.isReady(task);
      await t.act({ kind: 'apply', task, worktree: task });
      assert.match(t.read('src/cart.js'), /Math.round\(item.price\) \* item.quantity, 0/);
      await t.rested(task);

      await t.h.reopen();
      t.play(nextRound(edit('src/cart.js', 'customer pays', 'buyer pays')));
      await t.act({ kind: 'revise', task, note: 'Say buyer.' });
      assert.equal((await t.isReady(task)).coordinator, coordinator);
      for (const role of ['coordinator', 'worker'])
        assert.match(
          t.h.model.requests.find((each) => each.role === role)!.prompts.at(-1)!,
          /Say buyer/,
        );
      assert.doesNotMatch(t.read('src/cart.js'), /buyer/);

      await t.act({ kind: 'commit', task, name: 'fix', message: 'Fix the total' });
      await t.act({ kind: 'apply', task, worktree: task });
      assert.match(t.read('src/cart.js'), /buyer pays/);
      assert.equal(t.sh('git diff fix'), '');
      await t.act({ kind: 'undo', task });
      assert.equal(t.sh('git status --short'), '');
    });
  });
}
