import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import type { Harness } from '../../dev/harness';
import {
  cast,
  finish,
  fixCart,
  type Line,
  plan,
  report,
  shell,
  step,
  write,
} from '../../dev/model/moves';
import { until } from '../../dev/wait';
import { ownChanges } from '../../src/engine/results/effects/undo';
import { stateOf } from '../../src/engine/model/state';
import { unapplied } from '../../src/engine/results/state/worktrees';
import { generations, shareHarness } from '../support/opencode';
import { reportFor } from '../support/tasks';

const tidyUp = shell('git checkout -- . && git clean -fd');
const edit = (oldString: string, newString: string) => ({
  tool: 'edit',
  args: { filePath: 'src/cart.js', oldString, newString },
});

for (const generation of generations) {
  describe(`the user's own work, on OpenCode ${generation}`, () => {
    let h: Harness;
    shareHarness({ generation }, (harness) => (h = harness));
    const sh = (command: string) =>
      execSync(command, { cwd: h.sandbox.folder, env: h.sandbox.env, stdio: 'pipe' }).toString();
    const cart = () => fs.readFileSync(h.file('src/cart.js'), 'utf8');
    const prepend = (line: string) => fs.writeFileSync(h.file('src/cart.js'), `${line}\n${cart()}`);
    const run = (worker: Line[], draft = {}) =>
      h.run(cast({ coordinator: [plan(step('a')), finish()], a: [...worker, report()] }), {
        checks: ['node --check src/cart.js'],
        ...draft,
      });
    beforeEach(() => {
      prepend('// Mine');
      sh('mkdir notes; echo draft > notes/idea.txt; git stash clear');
    });

    it('is named beforehand, missed at once, and restored beside the fix', async () => {
      const { id, decisions } = await run([tidyUp, fixCart]);
      const { prompts, results } = h.model.requests.findLast(({ step: key }) => key === 'a')!;
      assert.match(prompts[0], /uncommitted work: src\/cart\.js.*notes\/idea\.txt/);
      assert.match(
        results[0],
        /removed the user's uncommitted work in notes\/idea\.txt.*src\/cart\.js/,
      );
      assert.equal(decisions[0].options[0].label, 'Restore my work');

      await h.actions.decide(id, decisions[0].id, 'restore');
      const task = await h.reach(id, 'ready');
      assert.match(cart(), /^\/\/ Mine\n[^]*item\.price \* item\.quantity/);
      assert.equal(sh('cat notes/idea.txt'), 'draft\n');
      assert.match(reportFor(task), /## Files changed\n\n- `src\/cart\.js`\n\n/);
    });

    it('is brought back by Undo Task when the task is stopped instead', async () => {
      const before = cart();
      const { id } = await run([tidyUp, fixCart]);
      await h.api.act({ kind: 'stop', task: id });
      assert.match(reportFor(h.task(id)), /Undo Task brings back: `notes\/idea\.txt`/);
      await h.api.act({ kind: 'undo', task: id });
      assert.deepEqual([cart(), sh('cat notes/idea.txt')], [before, 'draft\n']);
    });

    it('is restored as far as there are copies, and never over what the user has written since', async () => {
      sh('head -c 25000000 /dev/zero > large');
      const { id, decisions } = await run([tidyUp, fixCart]);
      assert.match(decisions[0].why, /`large` \(too large to have a copy/);
      sh('mkdir notes; echo newer > notes/idea.txt');
      await h.actions.decide(id, decisions[0].id, 'restore');
      assert.equal(sh('cat notes/idea.txt notes/idea.txt.restored-*'), 'newer\ndraft\n');
      assert.match(cart(), /^\/\/ Mine\n/);
    });

    it('is missed in a repository within the repository too', async () => {
      sh('git init -q lib; cd lib; seq 9 > a; git add a; git commit -m x; echo mine >> a');
      const { destroyed } = await run([shell('git -C lib checkout -- .')]);
      sh('rm -rf lib');
      assert.deepEqual(
        destroyed.map(({ path }) => path),
        ['lib/a'],
      );
    });

    it('is neither made nor removed by a change to what git ignores', async () => {
      sh('echo .env > .gitignore; echo secret > .env');
      const { id, destroyed } = await run([shell('echo notes > .gitignore')]);
      assert.deepEqual(
        destroyed.map(({ path }) => path),
        ['.gitignore'],
      );
      await h.api.act({ kind: 'stop', task: id });
      await h.api.act({ kind: 'undo', task: id });
      assert.equal(sh('cat .gitignore .env notes/idea.txt'), '.env\nsecret\ndraft\n');
    });

    for (const [how, move] of [
      [
        'a tool writes the whole file',
        () => write('src/cart.js', sh('git show HEAD:src/cart.js').replace('in cents', 'in pence')),
      ],
      [
        'one command reverts and edits',
        shell('git show HEAD:src/cart.js | sed "s/in cents/in pence/" > new; mv new src/cart.js'),
      ],
    ] as const) {
      it(`is restored beside the task's edit when ${how}`, async () => {
        fs.writeFileSync(h.file('src/cart.js'), `${sh('git show HEAD:src/cart.js')}// Mine\n`);
        const { id, decisions } = await run([
          { tool: 'read', args: { filePath: 'src/cart.js' } },
          move,
        ]);
        await h.actions.decide(id, decisions[0].id, 'restore');
        assert.match(cart(), /in pence[^]*\/\/ Mine\n$/);
      });
    }

    it('is missed when it was written after the start', async () => {
      const { destroyed } = await run([
        shell('ls'),
        () => (sh('echo new > later.txt'), shell('rm later.txt')),
      ]);
      assert.deepEqual(
        destroyed.map(({ path }) => path),
        ['later.txt'],
      );
    });

    it('keeps through Undo Task the files of which there is no copy, and names them', async () => {
      const task = await run([
        shell('head -c 25000000 /dev/zero > large; echo 1 > run.sh; chmod +x run.sh'),
      ]);
      sh('chmod -x run.sh');
      const { changes, left } = await h.api.previewUndo(task.id);
      assert.deepEqual([changes.map(({ path }) => path), left], [['run.sh'], ['large']]);
    });

    it('raises no question when it is only stashed for a moment, or mended', async () => {
      const task = await run([
        shell('git stash -u'),
        shell('git stash pop'),
        edit('// Mine', '// Ours'),
      ]);
      assert.deepEqual([stateOf(task), task.decisions, sh('git stash list')], ['ready', [], '']);
    });

    it('is committed in a worktree, where tidying up does it no harm', async () => {
      const { id } = await run([shell('git status --short; echo end'), tidyUp, fixCart], {
        workIn: 'worktree',
      });
      assert.match(h.results('a')[0], /^end/);
      await until(() => unapplied(h.task(id)).length);
      await h.api.act({ kind: 'apply', task: id, worktree: id });
      assert.match(cart(), /^\/\/ Mine\n[^]*item\.price \* item\.quantity/);
      assert.equal(
        sh('git status --short; git log --format=%s'),
        ' M src/cart.js\n?? notes/\nAdd the shopping cart\n',
      );

      await h.api.act({ kind: 'undo', task: id });
      assert.match(cart(), /^\/\/ Mine\n[^]*sum \+ item\.price,/);
    });

    it('stays in the stash, which a worktree may not use and cannot empty', async () => {
      sh('git stash -m kept');
      const list = sh('git stash list');
      const task = await run([shell('git stash pop'), shell('g=git; $g stash drop')], {
        workIn: 'worktree',
      });
      assert.deepEqual(
        task.commands
          .filter(({ step: key }) => key)
          .map(({ exit }) => exit)
          .sort(),
        [0, 'denied'],
      );
      assert.match(h.results('a')[1], /has been put back/);
      assert.equal(sh('git stash list'), list);
    });

    it('is left out of the review, kept by Undo Task, and kept by undoing that', async () => {
      const userEdits = () => (prepend('// Meanwhile'), edit('in cents', 'in whole cents'));
      const task = await run([fixCart, write('src/new/a.js', 'a'), userEdits]);
      const { snapshots } = h.project.ports;
      const [{ from }] = await ownChanges(snapshots, task);
      assert.match(
        String(await snapshots.read(from)),
        /^\/\/ Meanwhile\n[^]*in cents[^]*sum \+ item\.price,/,
      );

      prepend('// Later');
      const done = cart();
      assert.deepEqual(
        (await h.api.previewUndo(task.id)).changes.map(({ path }) => path),
        ['src/cart.js', 'src/new/a.js'],
      );
      assert.equal(cart(), done);
      await h.api.act({ kind: 'undo', task: task.id });
      assert.equal(cart(), `// Later\n// Meanwhile\n// Mine\n${sh('git show HEAD:src/cart.js')}`);
      assert.equal(fs.existsSync(h.file('src/new')), false);
      await h.api.act({ kind: 'redo', task: task.id });
      assert.deepEqual([cart(), sh('cat src/new/a.js')], [done, 'a']);
    });

    it("is never undone with the task's where both changed one line", async () => {
      const { id } = await run([fixCart, write('b.js', 'b')]);
      fs.writeFileSync(
        h.file('src/cart.js'),
        cart().replace('* item.quantity', '* (item.quantity ?? 1)'),
      );
      await assert.rejects(
        h.api.act({ kind: 'undo', task: id }),
        /Nothing was changed.*src\/cart\.js/,
      );
      assert.equal(fs.existsSync(h.file('b.js')), true);
    });
  });
}
