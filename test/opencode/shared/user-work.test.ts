import assert from 'node:assert/strict';
import { fixCart, shell } from '../../../dev/model/moves';
import { stashWarning } from '../../../src/engine/prompts/user-work';
import { generations } from '../../support/opencode';
import { oneStep, useResultsOn } from '../../support/results';

for (const generation of generations) {
  describe(`The user's own work, on OpenCode ${generation}`, () => {
    const t = useResultsOn(generation);
    beforeEach(() => t.sh('echo // Mine >> src/cart.js'));

    it('is missed in the result of the command that removed it, and restored', async () => {
      const { id: task, inbox } = await t.run(oneStep(shell('git checkout -- .'), fixCart));
      assert.match(t.h.results('a')[0], /Taskwright:.*src\/cart\.js/);
      await t.act({ kind: 'decide', task, ask: inbox[0].id, option: 'restore' });
      assert.match(t.read('src/cart.js'), /item\.price \* item\.quantity[^]*\/\/ Mine\n$/);
    });

    it('includes ignored files, which git clean may not delete', async () => {
      t.sh('echo "*.db" >> .git/info/exclude; echo rows > dev.db');
      const cleans = ['git clean -fdX', 'git clean -xdf', 'git clean -f -d -x'];
      const { id } = await t.run(oneStep(...cleans.map((each) => shell(each))));
      const exits = t.h.task(id).commands.flatMap(({ step, exit }) => (step ? exit : []));
      assert.deepEqual([exits, t.read('dev.db')], [cleans.map(() => 'denied'), 'rows\n']);
    });

    it('stays in the stash, which a worktree does not share and the folder cannot empty', async () => {
      t.sh('git stash -m kept');
      const list = t.sh('git stash list');
      const script = oneStep(shell('git stash pop'), shell('g=git; $g stash drop'));
      const { id } = await t.run(script, { workIn: 'worktree' });
      const exits = t.h.task(id).commands.flatMap(({ step, exit }) => (step ? exit : []));
      assert.deepEqual(exits.sort(), [1, 'denied']);
      await t.run(oneStep(shell('git stash drop')));
      assert.ok(t.h.results('a')[0].includes(stashWarning));
      assert.equal(t.sh('git stash list'), list);
    });
  });
}
