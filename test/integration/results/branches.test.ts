import assert from 'node:assert/strict';
import { fixCart, shell, write } from '../../../dev/model/moves';
import { sampleScript } from '../../../dev/model/sample-script';
import { invalidField } from '../../support/refusals';
import { edit, nextRound, oneStep, roundPrices, useResults } from '../../support/results';

describe('Committing to a branch', () => {
  const t = useResults();
  const checkout = () =>
    t.sh(
      'git symbolic-ref HEAD; git rev-parse HEAD; git status --short; git diff; git diff --cached; git worktree list | grep -c worktrees/commit || true',
    );
  const commit = (task: string, more = {}) =>
    t.act({ kind: 'commit', task, name: 'fix', message: 'Fix the total', ...more });
  const log = (branch = 'fix') =>
    t.sh(`git log --format='%s' --name-only main..${branch} | grep .`);
  const hook = (name: string, script: string) =>
    t.sh(
      `mkdir -p .git/hooks; printf '#!/bin/sh\\n%s\\n' '${script}' > .git/hooks/${name}; chmod +x .git/hooks/${name}`,
    );

  for (const workIn of ['worktree', 'folder']) {
    it(`holds only the changes of a task in a ${workIn}, and leaves the checkout alone`, async () => {
      t.sh(
        `sed -i 's/Returns a new cart/Gives a new cart/' src/cart.js; echo staged > staged.md; git add staged.md`,
      );
      const task = await t.ready(oneStep(fixCart), { workIn });
      t.sh('echo later > later.md; git add later.md; git commit -qm Later later.md');
      const before = checkout();

      const { name, message, shared, choices } = await t.h.api.previewCommit(task);
      assert.deepEqual(
        [name, message, shared],
        ['fix-cart-total', 'Fix the cart total', ['src/cart.js']],
      );
      assert.deepEqual(
        choices.map(({ inclusion, unchecked }) => [inclusion, unchecked]),
        [
          ['none', ['src/cart.js', 'staged.md']],
          ['shared', ['staged.md']],
          ['all', []],
        ],
      );
      await assert.rejects(commit(task), invalidField('inclusion', undefined, 'src/cart.js'));
      await commit(task, { inclusion: 'none' });
      assert.equal(checkout(), before);
      assert.equal(
        t.sh(`git log -1 --format='%an: %s' --numstat fix; git rev-parse fix~`),
        `Sample: Fix the total\n\n1\t1\tsrc/cart.js\n${t.sh('git rev-parse main~')}`,
      );

      const { status, branch, can } = await t.rested(task);
      assert.deepEqual(
        [status, branch?.wantsCheck, can.includes('mark-reviewed')],
        ['Ready · on fix · tested', true, false],
      );
      await t.act({ kind: 'check-branch', task });
      assert.match(
        await t.report(task),
        /not the ones that the task checked[^]*\*\*Passed\*\* `node test\/cart.test.js`/,
      );
    });
  }

  it('shows a branch to fail that lacks what the change needs, and can take that along', async () => {
    t.sh(`echo 'export const times = (a, b) => a * b;' > src/times.js`);
    const using = edit(
      'src/cart.js',
      'sum + item.price, 0);\n}',
      "sum + times(item.price, item.quantity), 0);\n}\nimport { times } from './times.js';",
    );
    const task = await t.ready(oneStep(using));
    await commit(task);
    await t.act({ kind: 'check-branch', task });
    assert.equal((await t.rested(task)).branch?.checks?.[0].outcome, 'failed');
    await commit(task, { inclusion: 'all', message: 'Add times' });
    assert.deepEqual(
      [log(), (await t.rested(task)).branch?.unchecked],
      ['Add times\nsrc/times.js\nFix the total\nsrc/cart.js\n', []],
    );
  });

  it("runs the user's hooks with their tools, shows a failure, and loses nothing by it", async () => {
    const task = await t.ready(oneStep(fixCart));
    t.sh(
      `echo node_modules/ >> .git/info/exclude; mkdir -p node_modules/.bin; echo 'echo No tabs on $(git branch --show-current); exit 1' > node_modules/.bin/lint`,
    );
    hook('pre-commit', 'sh node_modules/.bin/lint');
    const before = checkout();
    await assert.rejects(commit(task), { reason: 'rolled-back', message: /No tabs on fix/ });
    assert.deepEqual([t.sh('git branch --list fix'), checkout()], ['', before]);

    hook('pre-commit', 'echo "// Formatted" >> src/cart.js; git add -A');
    hook('commit-msg', 'echo Reviewed-by: hook >> $1');
    await commit(task, { message: '#1 stays\n\n$(touch x) `id`' });
    assert.equal(
      t.sh('git log -1 --format=%B --name-only fix'),
      '#1 stays\n\n$(touch x) `id`\nReviewed-by: hook\n\n\nsrc/cart.js\n',
    );
    assert.deepEqual(
      [(await t.rested(task)).branch?.unchecked, t.sh('ls node_modules/.bin')],
      [['src/cart.js'], 'lint\n'],
    );
  });

  it("signs as the user's git does", async () => {
    const task = await t.ready(oneStep(fixCart));
    const signer = `${t.h.sandbox.root}/signer`;
    t.sh(
      `printf '#!/bin/sh\\ncat >/dev/null; printf "\\\\n[GNUPG:] SIG_CREATED \\\\n" >&2; echo signed\\n' > '${signer}'; chmod +x '${signer}'`,
    );
    t.sh(`git config commit.gpgsign true; git config gpg.program '${signer}'`);
    await commit(task).finally(() => t.sh('git config --unset commit.gpgsign'));
    assert.match(t.sh('git cat-file commit fix'), /^gpgsig signed/m);
  });

  it('overwrites no branch, and adds a later round to its own, on top of what the user added', async () => {
    const task = await t.ready(oneStep(fixCart));
    t.sh(
      'git branch taken; git branch folder/inside; git update-ref refs/remotes/origin/theirs HEAD',
    );
    for (const name of ['taken', 'main', 'theirs'])
      await assert.rejects(commit(task, { name }), invalidField('name', undefined, `"${name}"`));
    for (const name of ['folder', 'taken/more'])
      await assert.rejects(
        commit(task, { name }),
        invalidField('name', undefined, name.split('/')[0]),
      );
    for (const name of ['two words', '-D', 'a..b'])
      await assert.rejects(commit(task, { name }), invalidField('name', undefined, name));
    await commit(task);
    await assert.rejects(commit(task), { reason: 'nothing-to-commit' });
    t.sh(
      `git checkout -q fix; sed -i 's/Returns a new/Gives a new/' src/cart.js; git commit -qam Mine`,
    );

    t.play(
      nextRound(edit('src/cart.js', 'customer pays', 'buyer pays'), write('NOTES.md', 'New.\n')),
    );
    await t.act({ kind: 'revise', task, note: 'Say buyer.' });
    const { isBehind, needsCommit } = (await t.isReady(task)).branch!;
    assert.deepEqual([isBehind, needsCommit], [true, true]);
    await assert.rejects(commit(task), invalidField('name', 'checked-out'));
    t.sh('git checkout -q main');
    const { name, message } = await t.h.api.previewCommit(task);
    await commit(task, { name, message });
    assert.equal(
      log(),
      'Address the review\nNOTES.md\nsrc/cart.js\nMine\nsrc/cart.js\nFix the total\nsrc/cart.js\n',
    );
    assert.match(t.sh('git show fix:src/cart.js'), /Gives a new[^]*buyer pays[^]*item.quantity, 0/);
  });

  it("can keep the agents' commits with their messages, even after Apply and a git gc", async () => {
    t.sh('echo mine > mine.md');
    const task = await t.ready(
      oneStep(
        fixCart,
        shell('git commit -qam "Count quantities" -m "They were ignored."'),
        write('NOTES.md', 'One.\n'),
        shell('git add -A && git commit -qm "Add notes"'),
        write('LATER.md', 'Two.\n'),
      ),
    );
    await t.act({ kind: 'apply', task, worktree: task });
    await t.rested(task);
    t.sh('git reflog expire --expire=now --all; git gc -q --prune=now');
    await t.h.api.act({ kind: 'clean-up-storage' });
    await commit(task, { keepsCommits: true });
    assert.equal(
      log(),
      'Fix the total\nLATER.md\nAdd notes\nNOTES.md\nCount quantities\nsrc/cart.js\n',
    );
    assert.equal(t.sh('git log -1 --format=%b fix~2').trim(), 'They were ignored.');
  });

  it("takes in the user's newer commits when an update needed them, so that the branch merges", async () => {
    const task = await t.ready(oneStep(fixCart), { checks: ['npm test'] });
    await commit(task);
    t.sh(`${roundPrices}; git commit -qam Round`);
    t.play(sampleScript);
    await t.act({ kind: 'update', task });
    await t.isReady(task);
    assert.equal((await t.h.api.previewCommit(task)).merges, true);
    await commit(task, { message: 'Bring up to date' });
    assert.match(
      t.sh('git merge -q --ff-only fix; cat src/cart.js'),
      /Math.round\(item.price\) \* item.quantity, 0/,
    );
    assert.deepEqual((await t.rested(task)).branch?.unchecked, []);
  });

  it('asks again before it takes along uncommitted work that is newer than the last choice', async () => {
    t.sh('echo one > one.md');
    const task = await t.ready(oneStep(fixCart));
    await commit(task, { inclusion: 'all' });
    assert.equal((await t.h.api.previewCommit(task)).inclusion, 'all');
    t.sh('echo private > diary.md');
    await t.act({ kind: 'update', task });
    await t.isReady(task);
    await assert.rejects(commit(task), invalidField('inclusion'));
  });

  it('leaves out what git ignores, and says so', async () => {
    t.sh('echo .env > .gitignore; git add .; git commit -qm Ignore');
    const task = await t.ready(oneStep(fixCart, write('.env', 'KEY=1\n')), { workIn: 'folder' });
    assert.deepEqual((await t.h.api.previewCommit(task)).omitted, ['.env']);
    await commit(task);
    assert.equal(log(), 'Fix the total\nsrc/cart.js\n');
  });
});
