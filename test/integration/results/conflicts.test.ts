import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cast, finish, fixCart, plan, report, shell, step, write } from '../../../dev/model/moves';
import { sampleScript } from '../../../dev/model/sample-script';
import { until } from '../../../dev/wait';
import { hasPassedRecheck } from '../../../src/engine/results/state/worktrees';
import { gatedCommand } from '../../support/opencode';
import { edit, oneStep, quickCheck, roundPrices, useResults } from '../../support/results';

describe('A folder that has moved on', () => {
  const t = useResults();
  const everything = () => t.sh('git status --short; git diff; cat NOTES.md 2>&1 || true');
  const inConflict = async (draft = {}) => {
    const task = await t.ready(oneStep(fixCart, write('NOTES.md', 'Fixed.\n')), draft);
    t.sh(roundPrices);
    return task;
  };

  it('takes five results one after another, each rechecked with no model', async () => {
    const numbers = [1, 2, 3, 4, 5];
    const test = (n: number) =>
      `import test from 'node:test'; import { n${n} } from '../src/n.js'; test('n${n}', () => { if (!n${n}) throw 1; });`;
    t.sh(
      `${numbers.map((n) => `echo "export const n${n} = 0;" >> src/n.js; echo "${test(n)}" > test/n${n}.test.js`).join(';')}; git add .; git commit -qm Numbers`,
    );
    const check = 'node --test test/n?.test.js';
    const closing = finish({ checks: [{ command: check, knownFailure: 'Other bugs.' }] });
    const tasks = [];
    for (const n of numbers) {
      const script = cast({
        coordinator: [plan(step('a')), closing],
        a: [edit('src/n.js', `n${n} = 0`, `n${n} = 1`), report()],
      });
      tasks.push(await t.ready(script, { checks: [check] }));
    }

    t.play(() => 'No model is needed.');
    for (const task of tasks) {
      if ((await t.h.api.previewApply(task, task)).folderMoved)
        await t.act({ kind: 'update', task });
      await t.isReady(task);
      const { folderMoved, paths } = await t.h.api.previewApply(task, task);
      assert.deepEqual([folderMoved, paths], [false, ['src/n.js']]);
      await t.act({ kind: 'apply', task, worktree: task });
    }
    assert.match(
      await t.report(tasks[4]),
      /`n5` fails without this change[^]*5 tests pass[^]*The merge was clean/,
    );
    assert.deepEqual(t.h.model.requests, []);
    t.sh(check);
  });

  it("does not take what the set-up installs again for the task's ignored work", async () => {
    t.sh('echo deps > .gitignore');
    t.h.settings.worktreeSetUp = () => ({
      copy: [],
      command: 'mkdir -p deps; date > deps/library',
    });
    const task = await t.ready(oneStep(fixCart, shell('echo 1 > deps/own')));
    await t.act({ kind: 'update', task });
    await t.isReady(task);
    assert.deepEqual((await t.h.api.previewApply(task, task)).ignored, ['deps/own']);
  });

  it('hands a clean merge that breaks a check to the coordinator', async () => {
    const task = await t.ready(oneStep(fixCart), { checks: ['npm test'] });
    const test = `import { total } from '../src/cart.js'; if (total([{ price: 2 }]) !== 2) throw new Error('No quantity');`;
    t.sh(`echo "${test}" > test/bare.test.js`);
    const mend = edit('src/cart.js', '* item.quantity,', '* (item.quantity ?? 1),');
    t.play(({ role, prompts, repliesThisTurn }) => {
      if (role === 'worker') return [mend, report()][repliesThisTurn];
      return prompts.at(-1)?.includes('is not Ready') ? plan(step('mend')) : finish();
    });
    await t.act({ kind: 'update', task });
    await t.isReady(task);
    assert.equal(hasPassedRecheck(t.h.task(task), task), false);
    assert.match(
      t.h.model.requests[0].prompts.at(-1)!,
      /merges its work onto them[^]*`npm test` failed[^]*bare.test.js/,
    );
  });

  it("has a step settle a conflict, and leaves the user's folder alone until Apply", async () => {
    const task = await inConflict({ checks: ['npm test'] });
    const before = everything();
    const { conflicts } = await t.h.api.previewApply(task, task);
    assert.deepEqual(
      conflicts.map(({ path, kind }) => [path, kind]),
      [['src/cart.js', 'lines']],
    );
    t.play(sampleScript);
    await t.act({ kind: 'update', task });
    const { steps } = await t.isReady(task);
    assert.deepEqual(
      [steps.at(-1)?.title, everything()],
      ['Resolve the conflicts in src/cart.js', before],
    );
    await t.act({ kind: 'apply', task, worktree: task });
    assert.match(
      t.read('src/cart.js') + t.read('NOTES.md'),
      /Math.round\(item.price\) \* item.quantity, 0[^]*Fixed/,
    );
  });

  it("names the user's side of a conflict alike in the file and to the step that settles it", async () => {
    const task = await t.ready(oneStep(fixCart, write('NOTES.md', 'Theirs.\n')));
    t.sh('echo Mine. > NOTES.md');
    let marked = '';
    t.play(({ role, repliesThisTurn }) => {
      if (role !== 'worker') return finish();
      marked ||= fs.readFileSync(path.join(t.h.task(task).directory, 'NOTES.md'), 'utf8');
      return [write('NOTES.md', 'Both.\n'), report()][repliesThisTurn];
    });
    await t.act({ kind: 'update', task });
    await t.isReady(task);
    assert.equal(marked, '<<<<<<< The user\nMine.\n=======\nTheirs.\n>>>>>>> The task\n');
    assert.match(t.h.model.requests[0].prompts[0], /"<<<<<<< The user" are the user's/);
  });

  it('is not Ready while conflict markers stand, though no check reads that file', async () => {
    const task = await t.ready(oneStep(fixCart, write('NOTES.md', 'Theirs.\n')));
    t.sh('echo Mine. > NOTES.md');
    t.play(({ role }) => (role === 'worker' ? report() : finish()));
    await t.act({ kind: 'update', task });
    const [ask] = (await t.rested(task)).inbox;
    assert.match(ask.why, /Conflict markers are still in NOTES.md/);
    await t.act({ kind: 'decide', task, ask: ask.id, option: 'accept' });
    assert.equal(t.sh('cat NOTES.md', (await t.rested(task)).directory), 'Theirs.\n');
  });

  it('has the user choose a side of a binary file, and takes no other result meanwhile', async () => {
    const other = await t.ready(oneStep(fixCart));
    const task = await t.ready(oneStep(shell(String.raw`printf '\0theirs' > logo.png`), fixCart));
    t.sh(String.raw`printf '\0mine' > logo.png`);
    await assert.rejects(t.act({ kind: 'update', task }), { reason: 'needs-user' });
    await t.act({ kind: 'merge-by-hand', task, worktree: task });
    await assert.rejects(t.act({ kind: 'finish-merge', task }), {
      reason: 'side-not-chosen',
      paths: ['logo.png'],
    });
    await assert.rejects(t.act({ kind: 'apply', task: other, worktree: other }), {
      reason: 'merging-by-hand',
    });
    await t.act({ kind: 'take-side', task, path: 'logo.png', side: 'ours' });
    await t.act({ kind: 'finish-merge', task });
    assert.equal(t.read('logo.png'), '\0mine');
  });

  for (const cut of ['stop', 'restart'] as const) {
    it(`loses no work to a ${cut} while the worktree holds only the newer files`, async () => {
      const gate = gatedCommand(t.h);
      const command = `test ! -e yarn.lock || ${gate.command}`;
      t.h.settings.worktreeSetUp = () => ({ copy: [], command });
      const task = await t.ready(oneStep(fixCart));
      t.sh('echo mine > yarn.lock');
      await t.act({ kind: 'update', task });
      await gate.begun();
      assert.deepEqual(await t.paths(task), ['src/cart.js']);
      t.play(() => 'No model is needed.');
      if (cut === 'stop') await t.act({ kind: 'stop', task });
      else {
        await t.h.reopen();
        gate.open();
        await until(async () => (await t.h.api.task(task)).can.includes('resume'));
        await t.act({ kind: 'resume', task });
      }
      assert.deepEqual(
        [(await t.rested(task)).state, t.h.model.requests],
        [cut === 'stop' ? 'stopped' : 'ready', []],
      );
      await t.act({ kind: 'apply', task, worktree: task });
      assert.equal(t.sh('git status --short'), ' M src/cart.js\n?? yarn.lock\n');
    });
  }

  it('is merged by hand with the other files applied, and cancelling restores everything', async () => {
    const task = await inConflict();
    const before = everything();
    await t.act({ kind: 'merge-by-hand', task, worktree: task });
    assert.match(t.read('NOTES.md') + t.read('src/cart.js'), /Fixed[^]*<<<<<<< Your folder/);
    await assert.rejects(t.act({ kind: 'finish-merge', task }), {
      reason: 'markers-left',
      paths: ['src/cart.js'],
    });
    await assert.rejects(t.act({ kind: 'discard', task, worktree: task }), {
      reason: 'merging-by-hand',
    });
    t.sh('git show HEAD:src/cart.js > src/cart.js');
    await t.h.reopen();
    await t.act({ kind: 'cancel-merge', task });
    assert.equal(everything(), before);

    await t.act({ kind: 'merge-by-hand', task, worktree: task });
    await t.act({ kind: 'take-side', task, path: 'src/cart.js', side: 'theirs' });
    await t.act({ kind: 'finish-merge', task });
    assert.equal((await t.rested(task)).worktrees[0].status, 'applied to your folder');
    t.sh(quickCheck);
    await t.act({ kind: 'undo', task });
    assert.equal(everything(), before);
  });

  it('applies a lock file that the set-up made and the task changed', async () => {
    t.h.settings.worktreeSetUp = () => ({ copy: [], command: 'echo one > package-lock.json' });
    const task = await t.ready(
      cast({
        coordinator: [plan(step('a'), step('v', { role: 'verifier', dependsOn: ['a'] })), finish()],
        a: [fixCart, shell('echo two >> package-lock.json'), report()],
        v: [report()],
      }),
    );
    await t.act({ kind: 'commit', task, name: 'lock', message: 'Lock' });
    await t.act({ kind: 'apply', task, worktree: task });
    assert.equal(
      t.sh('cat package-lock.json; git show lock:package-lock.json'),
      'one\ntwo\none\ntwo\n',
    );
  });
});
