import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { fixCart, shell, write } from '../../../dev/model/moves';
import { until } from '../../../dev/wait';
import { gatedCommand, turnSandboxOff } from '../../support/opencode';
import { oneStep, quickCheck, roundPrices, useResults } from '../../support/results';

describe('Applying a result', () => {
  const t = useResults();
  const apply = (task: string) => t.act({ kind: 'apply', task, worktree: task });
  const recheckAndApply = (task: string) =>
    t.act({ kind: 'recheck-and-apply', task, worktree: task });

  describe('that moves or deletes private files', () => {
    const modes = (names: string) =>
      names.split(' ').map((name) => (fs.statSync(t.h.file(name)).mode & 0o777).toString(8));
    let umask: number;
    before(() => (umask = process.umask(0o022)));
    after(() => process.umask(umask));
    beforeEach(() => {
      t.sh('seq 50 > token; chmod 600 token; mkdir -m 700 keys; seq 100 150 > keys/a; echo 1 > b');
      t.sh('git add .; git commit -qm "Add private files"');
    });

    it('brings them back as private as they were, even after a restart', async () => {
      const task = await t.ready(oneStep(fixCart, shell('rm -r token keys b')));
      await apply(task);
      await t.h.reopen();
      await t.act({ kind: 'undo', task });
      assert.deepEqual(modes('token keys keys/a b'), ['600', '700', '644', '644']);
    });

    it('keeps them private under their new names, and leaves new files open', async () => {
      const script = 'mv token .token; echo 51 >> .token; mkdir etc; mv keys etc/ssh; echo 2 > c';
      const task = await t.ready(oneStep(fixCart, shell(script)));
      await apply(task);
      assert.deepEqual(modes('.token etc/ssh etc c'), ['600', '700', '755', '644']);
      await t.act({ kind: 'undo', task });
      assert.deepEqual(modes('token keys'), ['600', '700']);
      await t.act({ kind: 'redo', task });
      assert.deepEqual(modes('.token etc/ssh'), ['600', '700']);
    });

    it('follows a user who has opened a file to all since', async () => {
      const task = await t.ready(oneStep(fixCart, shell('rm token')));
      await apply(task);
      await t.act({ kind: 'undo', task });
      t.sh('chmod 644 token');
      await t.act({ kind: 'redo', task });
      await t.act({ kind: 'undo', task });
      assert.deepEqual(modes('token'), ['644']);
    });
  });

  describe('with a recheck', () => {
    it('takes two results at once, and the checks have seen the two together', async () => {
      const log = path.join(t.h.sandbox.root, 'seen');
      const checks = [`echo $(ls -d *.js) >> '${log}'`];
      t.sh('touch a.js');
      const tasks = [
        await t.ready(oneStep(write('b.js', '1')), { checks }),
        await t.ready(oneStep(write('c.js', '1')), { checks }),
      ];
      const outcomes = await Promise.all(tasks.map(recheckAndApply));
      assert.deepEqual(outcomes, Array(2).fill({ kind: 'applied', files: 1 }));
      assert.equal(t.sh(`tail -1 '${log}'`), 'a.js b.js c.js\n');
    });

    it('leaves out the second of two results that fail together', async () => {
      const checks = ['test ! -e b.js -o ! -e c.js'];
      const tasks = [
        await t.ready(oneStep(write('b.js', '1')), { checks }),
        await t.ready(oneStep(write('c.js', '1')), { checks }),
      ];
      t.play(() => 'I cannot help.');
      const outcomes = await Promise.all(tasks.map(recheckAndApply));
      assert.deepEqual(
        outcomes.map(({ kind }) => kind),
        ['applied', 'needs-review'],
      );
      assert.equal(t.sh('git status --short'), '?? b.js\n');
    });

    it('gives up on a folder that changes during every recheck', async () => {
      turnSandboxOff(t.h);
      const moving = t.h.file('moving.js');
      t.sh(`echo "test ! -e '${moving}' || echo 1 >> '${moving}'" > ../typist.sh`);
      const task = await t.ready(oneStep(fixCart), {
        checks: [`sh '${t.h.sandbox.root}/typist.sh'`],
      });
      t.sh('touch moving.js');
      await assert.rejects(recheckAndApply(task), { reason: 'folder-keeps-moving' });
      assert.equal(t.sh('git status --short'), '?? moving.js\n');
    });

    it('applies nothing once it is cancelled', async () => {
      const gate = gatedCommand(t.h);
      const task = await t.ready(oneStep(fixCart), {
        checks: [`test ! -e mine.js || sh '${t.h.sandbox.root}/gate.sh'`],
      });
      t.sh('touch mine.js');
      const outcome = recheckAndApply(task);
      await gate.begun();
      await t.act({ kind: 'cancel-recheck', task });
      gate.open();
      assert.deepEqual(await outcome, { kind: 'cancelled' });
      assert.equal((await t.isReady(task)).unapplied, true);
    });

    it('applies nothing when it is cancelled while it looks at the folder', async () => {
      const task = await t.ready(oneStep(fixCart));
      const { worktrees } = t.h.project.ports;
      const snapshot = worktrees.snapshotOriginal.bind(worktrees);
      worktrees.snapshotOriginal = () => t.act({ kind: 'cancel-recheck', task }).then(snapshot);
      assert.deepEqual(await recheckAndApply(task), { kind: 'cancelled' });
      assert.equal(t.sh('git status --short'), '');
    });

    it('applies no merge whose checks were stopped, however often it is asked to', async () => {
      const gate = gatedCommand(t.h);
      const task = await t.ready(oneStep(fixCart), {
        checks: [`test ! -e mine.js || git diff --quiet || sh '${t.h.sandbox.root}/gate.sh'`],
      });
      t.sh('touch mine.js');
      const outcomes = Promise.all([recheckAndApply(task), recheckAndApply(task)]);
      await gate.begun();
      await t.act({ kind: 'stop', task });
      assert.deepEqual(await outcomes, Array(2).fill({ kind: 'needs-review' }));
      await t.rested(task);
      assert.deepEqual(await recheckAndApply(task), { kind: 'needs-review' });
      assert.equal(t.sh('git status --short'), '?? mine.js\n');
    });

    it('updates a task that wrote a file over 20 MB', async () => {
      const task = await t.ready(oneStep(fixCart, shell('truncate -s 21M large.bin')));
      t.sh('touch mine.js');
      assert.deepEqual(await recheckAndApply(task), { kind: 'applied', files: 2 });
      assert.equal(fs.statSync(t.h.file('large.bin')).size, 21 * 2 ** 20);
    });

    it('updates a task that deleted the last file of a folder', async () => {
      t.sh('mkdir -p old/er; echo 1 > old/er/last.js; git add .; git commit -qm old');
      const task = await t.ready(oneStep(fixCart, shell('rm -r old')));
      for (const name of ['one', 'two']) {
        t.sh(`echo 1 > ${name}.js`);
        await t.act({ kind: 'update', task });
        await t.isReady(task);
      }
      assert.deepEqual(await recheckAndApply(task), { kind: 'applied', files: 2 });
      assert.equal(fs.existsSync(t.h.file('old')), false);
    });
  });

  for (const [operation, command] of [
    ['rebase', 'rebase other'],
    ['rebase', 'rebase --apply other'],
    ['merge', 'merge other'],
    ['cherry-pick', 'cherry-pick other'],
  ])
    it(`is refused during git ${command}, and so is its preview`, async () => {
      const task = await t.ready(oneStep(fixCart));
      t.sh(
        'git checkout -qb other; echo 1 > x; git add x; git commit -qm 1; git checkout -q main; echo 2 > x; git add x; git commit -qm 2',
      );
      t.sh(`! git ${command}`);
      for (const refused of [
        () => t.h.api.previewApply(task, task),
        () => apply(task),
        () => recheckAndApply(task),
      ])
        await assert.rejects(refused, {
          reason: 'git-busy',
          message: new RegExp(`git ${operation} --abort`),
        });
      t.sh(`git ${operation} --abort`);
      await apply(task);
    });

  it("shows a result's own changes while its worktree is half removed", async () => {
    const task = await t.ready(oneStep(fixCart));
    const { worktrees } = t.h.project.ports;
    const remove = worktrees.remove.bind(worktrees);
    let shown: string[] = [];
    worktrees.remove = async (id) => {
      t.sh('rm -r src test', worktrees.folderOf(id));
      shown = await t.paths(task);
      await remove(id);
    };
    await apply(task);
    assert.deepEqual(shown, ['src/cart.js']);
  });

  it('claims no check for a worktree that was edited after Ready', async () => {
    const task = await t.ready(oneStep(fixCart));
    t.sh('echo broken >> src/cart.js', (await t.rested(task)).directory);
    await apply(task);
    assert.match(await t.report(task), /^\*\*Ready\*\* · .*no check has run on the applied files/m);
  });

  it('follows a rename both ways, with what the user has written since', async () => {
    t.sh('seq 30 > list; git add .; git commit -qm list');
    const task = await t.ready(oneStep(fixCart, shell('mv list moved')));
    await apply(task);
    t.sh('echo mine >> moved; mv src/cart.js src/basket.js');
    await t.act({ kind: 'undo', task });
    assert.equal(t.sh('test ! -e moved; tail -1 list'), 'mine\n');
    assert.equal(t.read('src/basket.js'), t.sh('git show HEAD:src/cart.js'));
  });

  // Other systems refuse such a name.
  for (const workIn of process.platform === 'linux' ? ['worktree', 'folder'] : [])
    it(`handles a file whose name is in Latin-1, from a ${workIn}`, async () => {
      const name = String.raw`"$(printf 'caf\351.txt')"`;
      const task = await t.ready(oneStep(fixCart, shell(`echo hello > ${name}`)), { workIn });
      await t.act({ kind: 'commit', task, name: 'fix', message: 'Fix it' });
      assert.equal(t.sh(`git show fix:${name}`), 'hello\n');
      if (workIn === 'worktree') await apply(task);
      assert.equal(t.sh(`cat ${name}`), 'hello\n');
      await t.act({ kind: 'undo', task });
      assert.equal(t.sh('git status --short'), '');
    });

  it('starts as many git processes for 120 files as for 3, to apply, undo and commit', async () => {
    const trace = path.join(t.h.sandbox.root, 'trace');
    const count = async (act: () => Promise<unknown>) => {
      fs.writeFileSync(trace, '');
      process.env.GIT_TRACE = trace;
      await act().finally(() => delete process.env.GIT_TRACE);
      return fs.readFileSync(trace, 'utf8').match(/built-in: git /g)?.length;
    };
    const counts = [];
    for (const files of [3, 120]) {
      const each = (script: string) =>
        `for n in $(seq ${files}); do f=f${files}-$n; ${script}; done`;
      t.sh(
        `echo '* text=auto' > .gitattributes; ${each('(echo $f; seq 9) > $f')}; git add .; git commit -qm more`,
      );
      const task = await t.ready(oneStep(shell(each('echo task >> $f; echo $f > $f.new'))), {
        checks: ['true'],
      });
      t.sh(each('sed -i 1imine $f'));
      counts.push([
        await count(() => t.act({ kind: 'commit', task, name: `fix-${files}`, message: 'Fix' })),
        await count(() => apply(task)),
        await count(async () => (t.sh(each('sed -i 1ilater $f')), t.act({ kind: 'undo', task }))),
      ]);
    }
    assert.ok(counts[0].every(Boolean));
    assert.deepEqual(counts[1], counts[0]);
  });

  describe('by hand', () => {
    const settled = (line: string) => `sed -i '/^<<<<<<</,/^>>>>>>>/c\\${line}' src/cart.js`;
    const right = 'return items.reduce((sum, item) => sum + item.price * item.quantity, 0);';
    const finish = async (task: string) => (
      await t.act({ kind: 'finish-merge', task }),
      t.rested(task)
    );
    let before: string;

    async function merging(checks = [quickCheck]) {
      t.sh('seq 20 > list; git add .; git commit -qm list');
      const task = await t.ready(oneStep(fixCart, shell('sed -i 1s/1/one/ list')), { checks });
      t.sh(roundPrices);
      before = t.read('src/cart.js');
      await t.act({ kind: 'merge-by-hand', task, worktree: task });
      return task;
    }

    it("keeps the user's own lines through Finish and Undo, in a clean file and beside a conflict", async () => {
      const task = await merging();
      t.sh(`${settled(right)}; echo mine >> list; echo '// Mine.' >> src/cart.js`);
      await finish(task);
      await t.act({ kind: 'undo', task });
      assert.equal(t.read('list'), t.sh('seq 20; echo mine'));
      assert.equal(t.read('src/cart.js'), `${before}// Mine.\n`);
    });

    it('takes the original text as a choice, and shows that the checks fail on it', async () => {
      const task = await merging();
      t.sh('git show HEAD:src/cart.js > src/cart.js');
      const { mergeChecks, warning } = await finish(task);
      assert.equal(t.sh('git status --short'), ' M list\n');
      assert.deepEqual(
        [mergeChecks?.length, (mergeChecks?.[0] as { outcome: string }).outcome, warning],
        [1, 'failed', true],
      );
      assert.match(
        (await t.h.api.overview(task)).result!,
        /^## Checks on your merge\s+- \*\*Failed[^]*# fail \d/,
      );
      assert.equal((await t.h.api.previewCommit(task, {})).wasMergedByHand, true);
    });

    it('runs the checks on the merged files, also after a restart in the middle of them', async () => {
      const gate = gatedCommand(t.h);
      const task = await merging([
        `test ! -e mine.md || sh '${t.h.sandbox.root}/gate.sh'; ${quickCheck}`,
      ]);
      t.sh(`${settled(right)}; touch mine.md`);
      await t.act({ kind: 'finish-merge', task });
      await gate.begun();
      assert.equal((await t.h.api.task(task)).mergeChecks, 'due');
      await t.h.reopen();
      gate.open();
      await until(async () => (await t.h.api.task(task)).mergeChecks !== 'due');
      assert.match(await t.report(task), /checks pass on the merged files/);
    });

    it("cancels with the user's lines kept: in their file where they fit, and else beside it", async () => {
      const task = await merging();
      t.sh('echo mine >> list');
      await t.act({ kind: 'cancel-merge', task });
      assert.deepEqual(
        [t.read('list'), t.read('src/cart.js')],
        [t.sh('seq 20; echo mine'), before],
      );

      await t.act({ kind: 'merge-by-hand', task, worktree: task });
      t.sh('sed -i 1s/one/uno/ list; chmod 600 list');
      const [copy] = await t.act({ kind: 'cancel-merge', task });
      assert.equal(t.sh(`head -qn1 list ${copy}`), '1\nuno\n');
      assert.equal(fs.statSync(t.h.file(copy)).mode & 0o777, 0o600);
    });

    it('keeps through Undo what the user wrote in a file that the task deleted', async () => {
      const task = await t.ready(oneStep(fixCart, shell('rm README.md')));
      t.sh('echo mine >> README.md');
      await t.act({ kind: 'merge-by-hand', task, worktree: task });
      t.sh('echo more >> README.md');
      await finish(task);
      await t.act({ kind: 'undo', task });
      assert.equal(t.sh('git status --short; tail -2 README.md'), ' M README.md\nmine\nmore\n');
    });

    it('shows the failure of a check that rewrites a merged file', async () => {
      const task = await merging(['test ! -e mine.md || { echo tidied >> list; false; }']);
      t.sh(`${settled(right)}; touch mine.md`);
      assert.deepEqual((await finish(task)).mergeChecks[0].outcome, 'failed');
    });

    it('records no pass of checks during which the merge left the folder', async () => {
      const gate = gatedCommand(t.h);
      const task = await merging([`test ! -e mine.md || sh '${t.h.sandbox.root}/gate.sh'`]);
      t.sh(`${settled(right)}; touch mine.md`);
      await t.act({ kind: 'finish-merge', task });
      await gate.begun();
      t.sh('git stash -q');
      gate.open();
      assert.deepEqual((await t.rested(task)).mergeChecks, []);
    });
  });
});
