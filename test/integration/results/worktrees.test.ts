import assert from 'node:assert/strict';
import fs from 'node:fs';
import { shell, write } from '../../../dev/model/moves';
import { until } from '../../../dev/wait';
import { gatedCommand } from '../../support/opencode';
import { notAllowed } from '../../support/refusals';
import { oneStep, useResults } from '../../support/results';

const apart = { workIn: 'worktree', checks: [] };

describe('Worktrees', () => {
  const t = useResults();
  const status = () => t.sh('git status --porcelain');

  it('lets two tasks write at once while the user edits, and applies each on their word', async () => {
    const gate = gatedCommand(t.h);
    const waiting = shell(gate.command);
    const script = oneStep(waiting, ({ prompts }) =>
      write(/Write (\S+)/.exec(prompts[0])![1], 'New.\n'),
    );
    const history = t.sh('git log --all --oneline');
    const tasks = [];
    for (const name of ['one.md', 'two.md'])
      tasks.push(await t.h.start(script, { ...apart, goal: `Write ${name} now.` }));
    await gate.begun(2);
    t.sh('echo Mine. > mine.md');
    gate.open();
    for (const task of tasks) await t.isReady(task);
    assert.equal(status(), '?? mine.md\n');

    for (const task of tasks) {
      const [{ id: worktree, directory }] = (await t.rested(task)).worktrees;
      await assert.rejects(
        t.act({ kind: 'delete', task, withConversations: false }),
        notAllowed('unapplied'),
      );
      assert.deepEqual(await t.h.api.previewApply(task, worktree), {
        paths: [`${task === tasks[0] ? 'one' : 'two'}.md`],
        conflicts: [],
        canUpdate: true,
        ignored: [],
        deletes: [],
        manifests: [],
        goesOn: false,
        folderMoved: false,
        worktreeMoved: false,
      });
      await t.act({ kind: 'apply', task, worktree });
      await t.rested(task);
      assert.equal(fs.existsSync(directory), false);
    }
    assert.equal(status(), '?? mine.md\n?? one.md\n?? two.md\n');
    assert.equal(t.sh('git log --all --oneline'), history);
    assert.equal(t.sh('git worktree list').trim().split('\n').length, 1);
    const cleaned = await t.act({ kind: 'delete', task: tasks[0], withConversations: true });
    assert.deepEqual(
      cleaned.map(({ outcome }) => outcome),
      ['removed'],
    );
  });

  it('lets a task be deleted straight after Apply, with its worktree', async () => {
    const task = await t.ready(oneStep(write('one.md', 'New.\n')), apart);
    const [{ id: worktree, directory }] = (await t.rested(task)).worktrees;
    await t.act({ kind: 'apply', task, worktree });
    await t.act({ kind: 'delete', task, withConversations: false });
    assert.deepEqual(
      [t.h.project.tasks.summary(task), fs.existsSync(directory)],
      [undefined, false],
    );
  });

  it('names a conflict, changes nothing, and keeps the work', async () => {
    const task = await t.ready(
      oneStep(write('one.md', 'Theirs.\n'), write('two.md', 'New.\n')),
      apart,
    );
    t.sh('echo Mine. > one.md');
    await assert.rejects(t.act({ kind: 'apply', task, worktree: task }), {
      reason: 'conflicts',
      paths: ['one.md'],
    });
    assert.equal(status() + t.read('one.md'), '?? one.md\nMine.\n');
    const [{ directory, unapplied }] = (await t.rested(task)).worktrees;
    assert.deepEqual([unapplied, t.sh('cat two.md', directory)], [true, 'New.\n']);
  });

  it('keeps work that is all in ignored files, and names them before Apply', async () => {
    fs.appendFileSync(t.h.file('.gitignore'), '\n*.csv\n');
    const task = await t.ready(oneStep(shell('echo 1 > totals.csv')), {
      checks: ['test -s totals.csv'],
    });
    assert.equal((await t.rested(task)).unapplied, true);
    const { paths, ignored } = await t.h.api.previewApply(task, task);
    assert.deepEqual([paths, ignored], [[], ['totals.csv']]);
  });

  it('reports a failed set-up as the cause, asks no model, and can try again', async () => {
    t.h.settings.worktreeSetUp = () => ({ copy: [], command: 'echo no registry; exit 7' });
    const {
      id: task,
      inbox: [ask],
    } = await t.run(oneStep(write('one.md', 'New.\n')), apart);
    assert.match(ask.question + ask.why, /set-up command[^]*exit 7[^]*no registry/);
    assert.equal(t.h.model.requests.length, 0);

    t.h.settings.worktreeSetUp = () => ({ copy: [], command: 'echo made > generated.txt' });
    await t.act({ kind: 'decide', task, ask: ask.id, option: ask.options[0].id });
    await t.isReady(task);
    await t.act({ kind: 'apply', task, worktree: task });
    assert.equal(status(), '?? one.md\n');
  });

  it("gives a schedule's run a worktree too", async () => {
    const { api } = t.h;
    t.play(oneStep(write('one.md', 'New.\n')));
    const draft = { goal: 'Write.', ...apart, rule: { time: '9:00', zone: 'UTC' } };
    const schedule = await api.act({ kind: 'create-schedule', draft });
    await api.act({ kind: 'run-now', schedule });
    const run = await until(async () =>
      (await api.list()).tasks.find(({ unapplied }) => unapplied),
    );
    const [{ directory }] = (await t.isReady(run.id)).worktrees;
    await until(async () =>
      (await api.schedule(schedule)).history.some((entry) => entry.result === 'ready'),
    );
    assert.equal(t.sh('cat one.md', directory), 'New.\n');
    assert.equal(status(), '');
  });
});
