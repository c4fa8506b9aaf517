import assert from 'node:assert/strict';
import { cast, finish, fixCart, plan, report, shell, step, write } from '../../../dev/model/moves';
import { until } from '../../../dev/wait';
import { gatedCommand, generations } from '../../support/opencode';
import { oneStep, quickCheck, useResultsOn } from '../../support/results';

for (const generation of generations) {
  describe(`Work in worktrees, on OpenCode ${generation}`, () => {
    const t = useResultsOn(generation);
    const usual = { workIn: undefined, checks: [quickCheck] };

    it("has copies of the ignored files, and leaves the user's own and their git alone", async () => {
      t.sh('echo deps >> .git/info/exclude; mkdir deps; echo mine > deps/a; git branch other');
      const before = t.sh('git for-each-ref; git symbolic-ref HEAD');
      const git = 'git checkout -q other && git branch -D main && git tag theirs';
      await t.ready(
        oneStep(shell('cat deps/a && echo theirs > deps/a'), shell(git), fixCart),
        usual,
      );
      assert.match(t.h.results('a')[0], /^mine/);
      assert.match(t.h.results('a')[1], /Deleted branch main/);
      assert.equal(t.sh('git for-each-ref; git symbolic-ref HEAD'), before);
      assert.equal(t.sh('git status --short; cat deps/a'), ' M src/cart.js\nmine\n');
    });

    it('runs writing steps side by side, and gives a conflict back to the later one', async () => {
      const [first, second] = [gatedCommand(t.h, 'first'), gatedCommand(t.h, 'second')];
      const id = await t.h.start(
        cast({
          coordinator: [plan(step('a'), step('b')), finish()],
          a: [fixCart, write('both.js', '// a\n'), shell(first.command), report()],
          b: [
            write('both.js', '// b\n'),
            shell(second.command),
            report(),
            shell('cat both.js; printf "// a\\n// b\\n" > both.js'),
            report(),
          ],
        }),
        usual,
      );
      await Promise.all([first.begun(), second.begun()]);
      first.open();
      await until(() => t.h.task(id).steps[0].status === 'completed');
      second.open();
      await t.isReady(id);
      assert.match(t.h.results('b')[2], /both\.js/);
      assert.match(t.h.results('b')[3], /<{7}[^]*\/\/ a[^]*={7}[^]*\/\/ b/);
      assert.equal(t.read('both.js'), '// a\n// b\n');
    });
  });

  describe(`A variable that names the user's folder, on OpenCode ${generation}`, () => {
    const t = useResultsOn(generation);

    it("names the worktree in an agent's shell", async () => {
      // No other test reads this variable, so the shared server may keep it.
      Object.assign(t.h.sandbox.env, { SAMPLE_SOURCES: t.h.file('src') });
      await t.h.reopen();
      const { directory } = await t.run(oneStep(shell('echo "$SAMPLE_SOURCES"')), {
        workIn: 'worktree',
      });
      assert.equal(t.h.results('a')[0].split('\n')[0], `${directory}/src`);
    });
  });
}
