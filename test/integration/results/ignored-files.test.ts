import assert from 'node:assert/strict';
import fs from 'node:fs';
import { fixCart, shell, write } from '../../../dev/model/moves';
import { until } from '../../../dev/wait';
import { turnSandboxOff } from '../../support/opencode';
import { edit, oneStep, useResults } from '../../support/results';

describe('The ignored files of a task in a worktree', () => {
  const t = useResults();
  const usual = { workIn: undefined, checks: ['cat node_modules/dep/index.js .env'] };
  const status = () => t.sh('git status --short');
  beforeEach(() =>
    t.sh(`printf 'node_modules/\\n.env\\nlib/\\n*.csv\\n' > .gitignore; git add .; git commit -qm Ignore
      mkdir -p node_modules/dep; echo dep > node_modules/dep/index.js; echo KEY=1 > .env`),
  );

  it('are there for its checks with no configuration, and its changes to them stay there', async () => {
    const task = await t.run(
      oneStep(fixCart, shell('echo broken > node_modules/dep/index.js'), edit('.env', '1', '2')),
      usual,
    );
    assert.deepEqual([task.state, status()], ['ready', ' M src/cart.js\n']);
    assert.equal(t.sh('cat node_modules/dep/index.js .env'), 'dep\nKEY=1\n');
    assert.match(
      await t.report(task.id),
      /edited its copy of `\.env`[^]*Files changed\n\n- `src\/cart\.js`\n\n/,
    );
  });

  it('are copied while the model plans, and no command runs before they are there', async () => {
    const { worktrees } = t.h.project.ports;
    const copy = worktrees.copyIgnored.bind(worktrees);
    worktrees.copyIgnored = (...args) =>
      until(() => t.h.model.requests.length > 1).then(() => copy(...args));
    await t.run(oneStep(shell('cp node_modules/dep/index.js seen.md')), { ...usual, checks: [] });
    assert.equal(t.read('seen.md'), 'dep\n');
  });

  it('stay out of the result when the task stops ignoring them', async () => {
    await t.run(oneStep(write('.gitignore', '')), { ...usual, whenReady: 'branch' });
    assert.equal(
      t.sh('git log --name-only --format= main..$(git branch | grep -v main | tr -d " ")'),
      '.gitignore\n',
    );
  });

  for (const [how, move] of [
    ['a tool', write('lib/tax.js', '1\n')],
    ['a command', shell('mkdir lib; echo 1 > lib/tax.js')],
  ] as const)
    it(`include a source file that ${how} wrote, which no branch has without saying so`, async () => {
      const { id: task } = await t.run(oneStep(fixCart, move), usual);
      assert.equal(t.read('lib/tax.js'), '1\n');
      assert.match(await t.report(task), /Git ignores `lib\/tax\.js`.*a branch lacks it/);
      await t.act({ kind: 'commit', task, name: 'tax', message: 'Add tax' });
      assert.deepEqual((await t.rested(task)).branch?.unchecked, ['lib/tax.js']);
    });

  it('include source code in a folder that is named like a build, but no build', async () => {
    t.sh('echo build/ >> .gitignore; git commit -qam Ignore');
    const made = `mkdir build src/build; echo 1 > build/plan.js; cp src/cart.js src/build/step.js
      cp src/cart.js build/out.js; node build/out.js`;
    await t.run(oneStep(shell(made)), usual);
    assert.equal(t.sh('find build src/build -type f'), 'build/plan.js\nsrc/build/step.js\n');
  });

  it('include a file that was moved among them', async () => {
    t.sh('mkdir notes; echo Mine > notes/a.txt; git add .; git commit -qm Notes');
    await t.run(oneStep(shell('mv notes lib')), usual);
    assert.deepEqual([t.read('lib/a.txt'), status()], ['Mine\n', ' D notes/a.txt\n']);
  });

  it('include files that the task stops tracking, which leave the branch and stay in the folder', async () => {
    t.sh(
      'mkdir conf; echo port=1 > conf/local.js; git add .; git commit -qm Port; echo My own notes > notes.txt',
    );
    const untrack = `printf 'conf/\\nnotes.txt\\n' >> .gitignore; git rm -r --cached conf notes.txt; echo port=3 > conf/local.js`;
    const { id: task, state } = await t.run(oneStep(shell(untrack)), usual);
    assert.deepEqual(
      [state, t.sh('cat conf/local.js notes.txt')],
      ['ready', 'port=3\nMy own notes\n'],
    );
    const report = await t.report(task);
    assert.match(report, /stop tracking `conf`, `notes\.txt`/);
    assert.doesNotMatch(report, /\(deleted\)|is unchanged/);
    await t.act({ kind: 'commit', task, name: 'untrack', message: 'Untrack' });
    assert.equal(t.sh('git diff --name-status HEAD untrack'), 'M\t.gitignore\nD\tconf/local.js\n');
  });

  it('are listed as changed files when they are in the result', async () => {
    const { id } = await t.run(oneStep(shell('mkdir lib; echo 1 > lib/tax.js')), usual);
    assert.match(await t.report(id), /Files changed\n\n- `lib\/tax\.js` \(new\)/);
  });

  it('are named when a command edits one', async () => {
    const { id } = await t.run(oneStep(fixCart, shell('echo B=2 >> .env')), usual);
    assert.match(await t.report(id), /edited its copy of `\.env`/);
  });

  it('keep such a source file through a recheck', async () => {
    const task = await t.ready(oneStep(write('lib/tax.js', '1\n')), { checks: usual.checks });
    t.sh('echo 1 > mine.js');
    assert.deepEqual(await t.act({ kind: 'recheck-and-apply', task, worktree: task }), {
      kind: 'applied',
      files: 1,
    });
  });

  it('are named when the result leaves out a new one', async () => {
    const { id } = await t.run(oneStep(fixCart, shell('echo 1 > rates.csv')), usual);
    assert.match(await t.report(id), /also made `rates\.csv`.*leaves it out/);
  });

  it('let no link out of the repository reach the result', async () => {
    const links = `rm -r node_modules; ln -s '${t.h.file('node_modules')}' node_modules
      ln -s ../../elsewhere src/up; ln -s /etc etc; ln -s cart.js src/inside`;
    const { id } = await t.run(oneStep(shell(links)), usual);
    assert.deepEqual([await t.paths(id), status()], [['src/inside'], '?? src/inside\n']);
    assert.match(await t.report(id), /leaves out `etc`, `src\/up`, because no link/);
  });

  it("are copies for a commit's hooks too", async () => {
    fs.mkdirSync(t.h.file('.git/hooks'), { recursive: true });
    const hook = '#!/bin/sh\ngrep -q dep node_modules/dep/index.js && rm -r node_modules/dep/*\n';
    fs.writeFileSync(t.h.file('.git/hooks/pre-commit'), hook, { mode: 0o755 });
    assert.ok((await t.run(oneStep(fixCart), { ...usual, whenReady: 'branch' })).isCommitted);
    assert.equal(t.read('node_modules/dep/index.js'), 'dep\n');
  });

  describe('with a set-up command', () => {
    const runs = () => Number(t.sh('wc -l < ../runs'));
    const checks = ['grep -q fresh node_modules/dep/index.js && test -e made.txt'];
    const run = async (...moves: Parameters<typeof oneStep>) =>
      assert.equal((await t.run(oneStep(...moves), { workIn: undefined, checks })).state, 'ready');
    beforeEach(() => {
      const command = `echo >> '${t.h.sandbox.root}/runs'; echo fresh > node_modules/dep/index.js; touch made.txt`;
      t.h.settings.worktreeSetUp = () => ({ copy: [], command });
    });

    it('keep its work, until a manifest or a lock file changes', async () => {
      await run(write('one.md', '1\n'));
      await run(write('two.md', '1\n'));
      assert.deepEqual([runs(), status()], [1, '?? one.md\n?? two.md\n']);
      t.sh('echo {} > package-lock.json');
      await run(write('three.md', '1\n'));
      assert.equal(runs(), 2);
    });

    it("pass nothing of a task's to the next, when a recheck has run it again", async () => {
      turnSandboxOff(t.h);
      const moving = `echo {} > '${t.h.file('package-lock.json')}'`;
      await run(write('one.js', '1\n'), shell(`echo KEY=2 > .env; echo 1 > own.csv; ${moving}`));
      // The task's worktree, the control run's, and the recheck.
      assert.equal(runs(), 3);
      await run(shell('cat .env *.csv > seen.js; true'));
      assert.equal(t.read('seen.js'), 'KEY=1\n');
    });

    it('have it run again after a task has changed what it made', async () => {
      await run(write('one.js', '1\n'), shell('echo spoiled >> node_modules/dep/index.js'));
      await run(shell('cp node_modules/dep/index.js seen.js'));
      assert.equal(t.read('seen.js'), 'fresh\n');
    });
  });

  describe('and the results of checks', () => {
    /** Whether a task whose check fails takes the last task's run on the same files for its baseline. */
    async function reusesRunAfter(...moves: Parameters<typeof oneStep>) {
      const draft = { checks: ['test ! -e two.md'], workIn: undefined };
      await t.run(oneStep(write('one.md', '1\n'), ...moves), draft);
      const { id } = await t.run(oneStep(write('two.md', '1\n')), draft);
      return t.h.task(id).commands.some(({ reused }) => reused);
    }

    it('let the next task on the same files reuse a run', async () =>
      assert.ok(await reusesRunAfter()));

    for (const [how, move] of [
      ['a command', shell('echo 2 > .env')],
      ['an edit', edit('.env', '1', '2')],
    ] as const)
      it(`keep the next task from reusing a run that came after ${how} to one`, async () =>
        assert.ok(!(await reusesRunAfter(move))));
  });
});
