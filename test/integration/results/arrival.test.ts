import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import {
  cast,
  decision,
  finish,
  fixCart,
  plan,
  report,
  shell,
  step,
  write,
} from '../../../dev/model/moves';
import { until } from '../../../dev/wait';
import type { Script } from '../../../src/demo/scripted-model';
import { gatedCommand, turnSandboxOff } from '../../support/opencode';
import {
  edit,
  nextRound,
  oneStep,
  quickCheck,
  roundPrices,
  useResults,
} from '../../support/results';

describe('A task that is told nothing about where to work', () => {
  const t = useResults();
  const status = () => t.sh('git status --short');
  const usual = { workIn: undefined, checks: [quickCheck] };
  const ranOnFiles = (id: string) =>
    t.h.task(id).commands.filter(({ conversation, trial }) => !conversation && !trial).length;
  const answer = async (id: string, option: string) =>
    t.act({ kind: 'decide', task: id, ask: (await t.rested(id)).inbox[0].id, option });
  /** The user does `meanwhile` after the worktree is made, and before the step's first move. */
  const runWhile = (meanwhile: string, script: Script = oneStep(fixCart), draft = {}) => {
    let isDone = false;
    return t.run(
      (request) => {
        if (!isDone && request.role === 'worker') isDone = t.sh(meanwhile) !== undefined;
        return script(request);
      },
      { ...usual, ...draft },
    );
  };

  it('works in a worktree, and is not Ready before its result is in the folder', async () => {
    const seen: string[] = [];
    t.h.api.subscribe((change) => {
      if (
        change.kind === 'announcement' ||
        (change.kind === 'task' && change.row?.state === 'ready')
      )
        seen.push(`${change.kind} ${status()}`);
    });
    const task = await t.run(oneStep(fixCart), usual);
    assert.notEqual(task.directory, t.h.sandbox.folder);
    assert.deepEqual(
      [task.state, task.unapplied, fs.existsSync(task.directory)],
      ['ready', false, false],
    );
    assert.deepEqual([...new Set(seen)].sort(), [
      'announcement  M src/cart.js\n',
      'task  M src/cart.js\n',
    ]);
    assert.equal(seen.filter((each) => each.startsWith('announcement')).length, 1);
    assert.ok(task.can.includes('mark-reviewed'));
    await t.act({ kind: 'undo', task: task.id });
    assert.equal(status(), '');
  });

  it('works in the folder where there is no git', async () => {
    t.sh('rm -rf .git');
    assert.equal((await t.run(oneStep(fixCart), usual)).directory, t.h.sandbox.folder);
  });

  it("checks the result again with the user's newer code, and asks no model", async () => {
    const task = await runWhile('echo 1 > src/mine.js', oneStep(fixCart), {
      checks: [`ls src >> '${t.h.sandbox.root}/seen' && ${quickCheck}`],
    });
    assert.deepEqual([task.state, status()], ['ready', ' M src/cart.js\n?? src/mine.js\n']);
    assert.match(t.sh('tail -3 ../seen'), /mine\.js/);
    assert.equal(t.h.model.requests.length, 4);
  });

  it('needs no new run after a change to prose', async () => {
    const task = await runWhile('echo More. >> README.md');
    assert.deepEqual([task.state, ranOnFiles(task.id)], ['ready', 1]);
    assert.equal(status(), ' M README.md\n M src/cart.js\n');
  });

  it('keeps a result out that fails with the newer code', async () => {
    const task = await runWhile('echo 1 > src/mine.js', oneStep(fixCart), {
      checks: ['test ! -e src/mine.js || ! grep -q "price \\* item" src/cart.js'],
    });
    assert.deepEqual([task.state, status()], ['needs-decision', '?? src/mine.js\n']);
    assert.match(task.inbox[0].why, /not with the newer files of your folder/);
  });

  it('arrives although the user keeps typing, and says what the checks have not seen', async () => {
    turnSandboxOff(t.h);
    t.sh(`echo "echo 1 >> '$PWD/src/mine.js'" > ../typist.sh`);
    const task = await t.run(oneStep(fixCart), {
      ...usual,
      checks: [`sh '${t.h.sandbox.root}/typist.sh'`],
    });
    assert.deepEqual([task.state, t.h.task(task.id).rounds.length], ['ready', 2]);
    assert.equal(status(), ' M src/cart.js\n?? src/mine.js\n');
    assert.match(
      await t.report(task.id),
      /checks ran before your latest changes to `src\/mine\.js`/,
    );
  });

  it('checks results that arrive together on top of each other', async () => {
    const gate = gatedCommand(t.h);
    const script = oneStep(shell(gate.command), ({ prompts }) =>
      write(/Write (\S+)/.exec(prompts[0])![1], '1\n'),
    );
    const ids = [];
    for (const name of ['a', 'b', 'c', 'd'])
      ids.push(
        await t.h.start(script, { ...usual, checks: ['true'], goal: `Write ${name}.js now.` }),
      );
    await gate.begun(4);
    gate.open();
    for (const id of ids) await t.isReady(id);
    assert.equal(status(), '?? a.js\n?? b.js\n?? c.js\n?? d.js\n');
    for (const id of ids) assert.doesNotMatch(await t.report(id), /before your latest/);
    assert.deepEqual(ids.map((id) => t.h.task(id).rounds.length).sort(), [0, 1, 1, 1]);
  });

  describe('whose result conflicts', () => {
    const settle = write(
      'src/cart.js',
      'export const total = (items) => items.reduce((sum, item) => sum + Math.round(item.price) * item.quantity, 0);\n',
    );

    it('applies nothing, and the user may keep it for review', async () => {
      const task = await runWhile(roundPrices, oneStep(fixCart, write('src/other.js', '1\n')));
      const [{ why, options }] = task.inbox;
      assert.deepEqual(
        [task.state, options.map(({ id }) => id)],
        ['needs-decision', ['resolve', 'keep']],
      );
      assert.match(why, /src\/cart\.js/);
      await t.h.reopen();
      await answer(task.id, 'keep');
      assert.equal((await t.isReady(task.id)).unapplied, true);
      assert.deepEqual(
        [status(), /quantity,/.test(t.read('src/cart.js'))],
        [' M src/cart.js\n', false],
      );
    });

    it('arrives once the task has resolved that', async () => {
      const { id } = await runWhile(roundPrices, oneStep(fixCart), { checks: ['true'] });
      t.play((request) =>
        request.role === 'worker' ? cast({ worker: [settle, report()] })(request) : finish(),
      );
      await answer(id, 'resolve');
      await t.isReady(id);
      assert.match(t.read('src/cart.js'), /Math\.round\(item\.price\) \* item\.quantity/);
    });

    it('asks no longer once the user merges it by hand', async () => {
      const { id: task } = await runWhile(roundPrices);
      await t.act({ kind: 'merge-by-hand', task, worktree: task });
      assert.deepEqual((await t.isReady(task)).inbox, []);
    });
  });

  it('asks before it applies onto another branch', async () => {
    const task = await runWhile('git checkout -qb other; echo 1 > other.js');
    assert.match(task.inbox[0].why, /began on main.* on other/);
    await answer(task.id, 'apply');
    await t.isReady(task.id);
    assert.equal(status(), ' M src/cart.js\n?? other.js\n');
  });

  it('asks again if the user has switched once more before they answer', async () => {
    const task = await runWhile('git checkout -qb other; echo 1 > other.js');
    t.sh('git checkout -qb third');
    await answer(task.id, 'apply');
    await until(async () => /on third/.test((await t.rested(task.id)).inbox[0]?.why ?? ''));
    assert.equal(status(), '?? other.js\n');
  });

  it('writes no file that has unsaved text, and arrives once that is saved', async () => {
    const unsaved = [t.h.file('src/cart.js')];
    await t.h.reopen({ unsavedFiles: () => Promise.resolve(unsaved) });
    const { id: task, state, inbox } = await t.run(oneStep(fixCart), usual);
    assert.deepEqual([state, status()], ['needs-decision', '']);
    assert.match(inbox[0].why, /src\/cart\.js has unsaved/);
    await assert.rejects(t.act({ kind: 'apply', task, worktree: task }), { reason: 'unsaved' });
    unsaved.pop();
    await until(async () => (await t.h.api.task(task)).state === 'ready');
    assert.equal(status(), ' M src/cart.js\n');
  });

  it('arrives after a runner that was killed at Ready', async () => {
    const { trees } = t.h.project.ports;
    const write = trees.write.bind(trees);
    let isKilled = false;
    trees.write = (directory, changes) => {
      if (directory !== t.h.sandbox.folder) return write(directory, changes);
      t.h.crash();
      isKilled = true;
      return new Promise(() => {});
    };
    const id = await t.h.start(oneStep(fixCart), usual);
    await until(() => isKilled);
    await t.h.open();
    await t.isReady(id);
    assert.equal(status(), ' M src/cart.js\n');
  });

  it('applies a later round too', async () => {
    const { id: task } = await t.run(oneStep(fixCart), usual);
    t.play(nextRound(write('src/more.js', '1\n')));
    await t.act({ kind: 'revise', task, note: 'More.' });
    await t.isReady(task);
    assert.equal(status(), ' M src/cart.js\n?? src/more.js\n');
  });

  it('says that the folder needs an install only if dependencies changed', async () => {
    const change = (script: string) =>
      oneStep(
        shell(`node -e '
      const p = JSON.parse(fs.readFileSync("package.json")); ${script}; fs.writeFileSync("package.json", JSON.stringify(p))'`),
      );
    const draft = { ...usual, checks: ['true'] };
    const plain = await t.run(change('p.description = "A cart"'), draft);
    const installing = await t.run(change('p.dependencies = { luxon: "3" }'), draft);
    assert.doesNotMatch(await t.report(plain.id), /reinstall the dependencies/);
    assert.match(await t.report(installing.id), /`package\.json`, so reinstall the dependencies/);
  });

  describe("that deletes the user's uncommitted lines", () => {
    const mine = 'export function discount(price) {\n  return price * 0.9;\n}\n';
    const dropping = edit('src/cart.js', mine, '');
    beforeEach(() => fs.appendFileSync(t.h.file('src/cart.js'), mine));
    const insisting = cast({
      coordinator: [plan(step('a')), finish(), finish(), finish()],
      a: [fixCart, dropping, report()],
    });

    it('is told at its close, and arrives once it has put them back', async () => {
      const script = cast({
        coordinator: [plan(step('a')), finish(), plan(step('b')), finish()],
        a: [fixCart, dropping, report()],
        b: [shell(`printf '${mine}' >> src/cart.js`), report()],
      });
      assert.equal((await t.run(script, usual)).state, 'ready');
      assert.match(
        t.h.results('coordinator').join(),
        /deletes uncommitted work of the user's in src\/cart\.js.*discount/,
      );
      assert.ok(t.read('src/cart.js').endsWith(mine));
    });

    for (const [option, isKept] of [
      ['leave', false],
      ['restore', true],
    ] as const)
      it(`asks if it keeps the deletion, and the user may choose ${option}`, async () => {
        const task = await t.run(insisting, usual);
        assert.match(task.inbox[0].why, /src\/cart\.js.*discount/);
        assert.doesNotMatch(t.read('src/cart.js'), /item\.quantity,/);
        await answer(task.id, option);
        await t.isReady(task.id);
        assert.match(t.read('src/cart.js'), /item\.quantity,/);
        assert.equal(t.read('src/cart.js').includes(mine), isKept);
      });

    it('asks no second time about a deletion that the user has applied early', async () => {
      t.sh('git checkout .');
      fs.writeFileSync(t.h.file('src/discount.js'), mine);
      const script = cast({
        coordinator: [
          plan(step('a')),
          finish(decision('Which currency?')),
          finish(),
          finish(),
          finish(),
        ],
        a: [fixCart, shell('rm src/discount.js'), report()],
      });
      const { id: task } = await t.run(script, usual);
      await t.act({ kind: 'apply', task, worktree: task });
      await answer(task, '1');
      await t.isReady(task);
      assert.equal(status(), ' M src/cart.js\n');
    });

    it('asks again when it deletes more of a file than the user has agreed to', async () => {
      const more = 'export const vouchers = new Map([["spring", 5]]);\n';
      fs.appendFileSync(t.h.file('src/cart.js'), `\n// Vouchers\n${more}`);
      const script = cast({
        coordinator: [
          ...[plan(step('a')), finish(decision('Which currency?'))],
          ...[plan(step('b')), finish(), finish(), finish()],
        ],
        a: [fixCart, dropping, report()],
        b: [edit('src/cart.js', more, ''), report()],
      });
      const { id: task } = await t.run(script, usual);
      await t.act({ kind: 'apply', task, worktree: task });
      await answer(task, '1');
      const { why } = (await t.rested(task)).inbox[0];
      assert.deepEqual([/vouchers/.test(why), /discount/.test(why)], [true, false]);
    });

    it('needs no question to rewrite or move them', async () => {
      const moved = oneStep(
        fixCart,
        dropping,
        write('src/discount.js', mine.replace('0.9', '0.8')),
      );
      assert.equal((await t.run(moved, usual)).state, 'ready');
    });
  });

  describe('that rests unfinished', () => {
    const asking = cast({
      coordinator: [
        plan(step('a')),
        finish(decision('Which currency?')),
        plan(step('b')),
        finish(),
      ],
      a: [fixCart, report()],
      b: [write('src/euro.js', '1\n'), report()],
    });

    it('can be applied while it waits, and goes on from there', async () => {
      const { id: task, can } = await t.run(asking, usual);
      assert.deepEqual([can.includes('apply'), await t.paths(task)], [true, ['src/cart.js']]);
      await t.act({ kind: 'apply', task, worktree: task });
      assert.deepEqual(
        [status(), (await t.rested(task)).can.includes('apply')],
        [' M src/cart.js\n', false],
      );
      await answer(task, '1');
      await t.isReady(task);
      assert.deepEqual(await t.paths(task), ['src/cart.js', 'src/euro.js']);
      assert.equal(status(), ' M src/cart.js\n?? src/euro.js\n');
      await t.act({ kind: 'undo', task });
      assert.equal(status(), '');
    });

    it('arrives whole if the user has tried its work and taken that out again', async () => {
      const { id: task } = await t.run(asking, usual);
      await t.act({ kind: 'apply', task, worktree: task });
      t.sh('git checkout .');
      await answer(task, '1');
      await t.isReady(task);
      assert.equal(status(), ' M src/cart.js\n?? src/euro.js\n');
      await t.act({ kind: 'undo', task });
      assert.equal(status(), '');
    });

    for (const kind of ['pause', 'stop'] as const)
      it(`is applied only on request after ${kind}`, async () => {
        const gate = gatedCommand(t.h);
        const task = await t.h.start(oneStep(fixCart, shell(gate.command)), usual);
        await gate.begun();
        await assert.rejects(t.act({ kind: 'apply', task, worktree: task }), {
          reason: 'not-over',
        });
        await t.act({ kind, task });
        assert.deepEqual([status(), await t.paths(task)], ['', ['src/cart.js']]);
        await t.act({ kind: 'apply', task, worktree: task });
        assert.equal(status(), ' M src/cart.js\n');
      });
  });
});

describe('whenReady', () => {
  const t = useResults();
  const run = (whenReady: string, draft = {}) =>
    t.run(oneStep(fixCart), { workIn: undefined, checks: [quickCheck], whenReady, ...draft });

  it('makes a branch, frees the worktree, and keeps the result for all that may follow', async () => {
    const { id: task, state, branch, directory } = await run('branch');
    assert.deepEqual(
      [state, t.sh('git status --short'), fs.existsSync(directory)],
      ['ready', '', false],
    );
    assert.equal(t.sh(`git diff --name-only main ${branch!.name}`), 'src/cart.js\n');
    t.play(nextRound(write('src/more.js', '1\n')));
    await t.act({ kind: 'revise', task, note: 'More.' });
    assert.equal((await t.isReady(task)).can.includes('delete'), true);
    assert.equal(t.sh(`git diff --name-only main ${branch!.name}`), 'src/cart.js\nsrc/more.js\n');
    await t.act({ kind: 'apply', task, worktree: task });
    assert.equal(t.sh('git status --short'), ' M src/cart.js\n?? src/more.js\n');
  });

  it('asks when a hook refuses the commit, and tries again', async () => {
    const hook = t.h.file('.git/hooks/pre-commit');
    fs.mkdirSync(path.dirname(hook), { recursive: true });
    fs.writeFileSync(hook, '#!/bin/sh\necho Not today.; exit 1\n', { mode: 0o755 });
    const { id: task, inbox } = await run('branch');
    assert.match(inbox[0].why, /Not today/);
    fs.rmSync(hook);
    await t.act({ kind: 'decide', task, ask: inbox[0].id, option: 'try-again' });
    assert.ok((await t.isReady(task)).isCommitted);
  });

  it('does not start a task whose result could go nowhere', async () => {
    await assert.rejects(run('pull-request'), { reason: 'undeliverable' });
    t.sh('git checkout -q --orphan empty');
    await assert.rejects(run('branch'), { reason: 'undeliverable' });
    assert.equal(t.h.model.requests.length, 0);
  });

  it("pushes none of the user's own commits unseen", async () => {
    t.sh('git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main');
    t.sh('git commit -q --allow-empty -m Private');
    const { inbox } = await run('pull-request');
    assert.match(inbox[0].why, /not pushed.*1 commit of yours/);
    assert.equal(t.sh('git -C ../remote for-each-ref --format="%(refname)"'), 'refs/heads/main\n');
  });

  it('lets a schedule whose results are on branches be deleted', async () => {
    const { api } = t.h;
    t.play(oneStep(fixCart));
    const rule = { time: '9:00', zone: 'UTC' };
    const draft = { goal: 'Fix it.', checks: [quickCheck], whenReady: 'branch', rule } as const;
    const schedule = await api.act({ kind: 'create-schedule', draft });
    await api.act({ kind: 'run-now', schedule });
    await until(async () =>
      (await api.schedule(schedule)).history.some((each) => each.result === 'ready'),
    );
    await api.act({ kind: 'delete', schedule });
    assert.deepEqual((await api.list()).tasks, []);
    assert.equal(t.sh('git branch').trim().split('\n').length, 2);
  });
});
