import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { Harness } from '../../dev/harness';
import { cast, finish, plan, report, shell, step, write } from '../../dev/model/moves';
import { until } from '../../dev/wait';
import { openDecisions } from '../../src/engine/model/queries';
import { runsOf } from '../../src/engine/schedules/state/schedule';
import { unapplied } from '../../src/engine/results/state/worktrees';
import { gatedCommand, mainlyOn, shareHarness } from '../support/opencode';

const apart = { workIn: 'worktree' };
const writing = (...moves) =>
  cast({ coordinator: [plan(step('write')), finish()], write: [...moves, report()] });

for (const generation of mainlyOn(1)) {
  describe(`Worktrees, on OpenCode ${generation}`, () => {
    let harness: Harness;
    shareHarness({ generation }, (shared) => (harness = shared));
    afterEach(() => (harness.settings.worktreeSetUp = () => ({ copy: [], command: '' })));
    const git = (...args: string[]) =>
      execFileSync('git', args, {
        cwd: harness.sandbox.folder,
        env: harness.sandbox.env,
      }).toString();
    const read = (name: string) => fs.readFileSync(harness.file(name), 'utf8');
    const kept = (id: string) => until(() => unapplied(harness.task(id))[0]);

    it('lets two tasks write at once while the user edits, and applies each on their word', async () => {
      const gate = gatedCommand(harness);
      const waiting = shell(`sh '${path.join(harness.sandbox.root, 'gate.sh')}'`);
      const script = writing(waiting, ({ prompts }) =>
        write(/Write (\S+)/.exec(prompts[0])![1], 'New.\n'),
      );
      const history = git('log', '--all', '--oneline');
      const ids = [];
      for (const name of ['one.md', 'two.md'])
        ids.push(await harness.start(script, { ...apart, goal: `Write ${name} now.` }));
      await gate.begun(2);
      fs.writeFileSync(harness.file('mine.md'), 'Mine.\n');
      gate.open();
      for (const id of ids) await harness.reach(id, 'ready');
      assert.equal(git('status', '--porcelain'), '?? mine.md\n');

      for (const id of ids) {
        const worktree = await kept(id);
        await assert.rejects(harness.actions.cleaner.delete(id, false), /Apply or discard/i);
        assert.deepEqual(await harness.api.previewApply(id, worktree.id), {
          paths: [`${id === ids[0] ? 'one' : 'two'}.md`],
          conflicts: [],
          canUpdate: true,
          ignored: [],
          folderMoved: true,
          worktreeMoved: false,
        });
        await harness.api.act({ kind: 'apply', task: id, worktree: worktree.id });
        await until(() => harness.task(id).worktrees[0].removed);
      }
      assert.equal(git('status', '--porcelain'), '?? mine.md\n?? one.md\n?? two.md\n');
      assert.equal(git('log', '--all', '--oneline'), history);
      assert.equal(git('worktree', 'list').trim().split('\n').length, 1);
      const cleaned = await harness.actions.cleaner.delete(ids[0], true);
      assert.deepEqual(
        cleaned.map(({ outcome }) => outcome),
        ['removed'],
      );
    });

    it('names a conflict, changes nothing, and keeps the work', async () => {
      const { id } = await harness.run(
        writing(write('one.md', 'Theirs.\n'), write('two.md', 'New.\n')),
        apart,
      );
      const worktree = await kept(id);
      fs.writeFileSync(harness.file('one.md'), 'Mine.\n');
      await assert.rejects(
        harness.api.act({ kind: 'apply', task: id, worktree: worktree.id }),
        /conflict in one\.md\./,
      );
      assert.equal(git('status', '--porcelain') + read('one.md'), '?? one.md\nMine.\n');
      assert.ok(fs.existsSync(path.join(worktree.directory, 'two.md')));
    });

    it('keeps work that is all in ignored files, and names them before Apply', async () => {
      fs.appendFileSync(harness.file('.gitignore'), '\n*.csv\n');
      const { id } = await harness.run(writing(write('totals.csv', '1\n')), {
        ...apart,
        checks: ['test -s totals.csv'],
      });
      const { paths, ignored } = await harness.api.previewApply(id, (await kept(id)).id);
      assert.deepEqual([paths, ignored], [[], ['totals.csv']]);
    });

    it('reports a failed set-up as the cause, asks no model, and can try again', async () => {
      harness.settings.worktreeSetUp = () => ({ copy: [], command: 'echo no registry; exit 7' });
      const task = await harness.run(writing(write('one.md', 'New.\n')), apart);
      const [decision] = openDecisions(task);
      assert.match(decision.question + decision.why, /set-up command[^]*exit 7[^]*no registry/);
      assert.equal(harness.model.requests.length, 0);

      harness.settings.worktreeSetUp = () => ({ copy: [], command: 'echo made > generated.txt' });
      await harness.actions.decide(task.id, decision.id, decision.options[0].id);
      await harness.reach(task.id, 'ready');
      await harness.api.act({ kind: 'apply', task: task.id, worktree: (await kept(task.id)).id });
      assert.equal(git('status', '--porcelain'), '?? one.md\n');
    });

    it("gives a schedule's run a worktree too", async () => {
      const { scheduleActions, schedules } = harness.project;
      harness.model.script = writing(write('one.md', 'New.\n'));
      const { id } = scheduleActions.create({
        goal: 'Write.',
        ...apart,
        rule: { time: '9:00', zone: 'UTC' },
      });
      await scheduleActions.runNow(id);
      await until(() => runsOf(schedules.get(id))[0]?.result === 'ready');
      const worktree = await kept(runsOf(schedules.get(id))[0].task);
      assert.ok(fs.existsSync(path.join(worktree.directory, 'one.md')));
      assert.equal(git('status', '--porcelain'), '');
    });
  });
}
