import assert from 'node:assert/strict';
import { checks, plan, report, step } from '../../../dev/model/moves';
import { isProseOrImage } from '../../../src/engine/evidence/changes';
import { recordedFolderState } from '../../../src/engine/evidence/check-list';
import { assessCheck } from '../../../src/engine/evidence/checks';
import { evidenceOf } from '../../../src/engine/evidence/evidence';
import { assertRefused, type Outcome, PaperTask } from '../../support/paper-task';

let t: PaperTask;
const test = (outcome?: Outcome) => t.run('coordinator', 'test', outcome);
const skipTest = { checks: [{ command: 'test', skipped: 'It is gone.' }] };

describe('a check', () => {
  beforeEach(() => void (t = new PaperTask()));

  const statuses: [string, (() => unknown)[], string][] = [
    ['that exits 0 on the final files has passed', [test], 'passed'],
    ['that was only claimed is not run', [], 'not run (claimed, but never seen to run)'],
    ['is judged by its latest run', [test, () => test({ exit: 2 })], 'failed (exit 2)'],
    ['that timed out has failed', [() => test({ exit: 'timed-out' })], 'failed (timed out)'],
    ['that was denied is not run', [() => test({ exit: 'denied' })], 'not run (it was denied)'],
    ['is stale after a later edit', [test, () => t.work()], 'stale (a.js changed since it began)'],
    [
      'is stale if it rewrote a source file',
      [() => test({ writes: { 'a.js': 'formatted' } })],
      'stale (a.js changed since it began)',
    ],
    [
      'is good again when an edit is undone',
      [test, () => t.work(), () => t.run('coordinator', 'sed', { writes: { 'a.js': 's1' } })],
      'passed',
    ],
    [
      'that ran only masked is not run',
      [() => t.run('coordinator', 'test | tail')],
      'not run (claimed, but seen only in another form or folder: test | tail)',
    ],
    [
      'that ran outside the folder is not run',
      [() => test({ folder: '../copy' })],
      'not run (claimed, but seen only in another form or folder: test)',
    ],
    [
      'is not made stale by a file that it leaves behind',
      [() => test({ writes: { coverage: '1' } })],
      'passed',
    ],
  ];
  for (const [behaviour, activities, status] of statuses) {
    it(behaviour, async () => {
      await t.work();
      for (const activity of activities) await activity();
      await t.finish(checks('test'));
      assert.deepEqual(t.checks, [`test: ${status}`]);
      assert.equal(t.state, status === 'passed' ? 'ready' : 'working');
    });
  }

  it('is stale by the record alone, after a save during another command', async () => {
    await t.work();
    await test();
    await t.run('coordinator', 'lint', { meanwhile: () => t.userSaves('a.js') });
    const name = { command: 'test', folder: '' };
    const { status } = assessCheck(evidenceOf(t.task), name, recordedFolderState(t.task));
    assert.equal(status, 'stale');
  });

  it('is recorded once, though its end is announced after the transcript has shown it', async () => {
    const place = t.place('coordinator');
    const run = {
      kind: 'command',
      call: 'late',
      command: 'test',
      folder: t.task.directory,
    } as const;
    const ended = { ...run, exit: 0, output: '' };
    await t.recorder.readBack(place, [{ ...ended, startedAt: 1, endedAt: 2 }], false);
    await t.recorder.ended(place, ended);
    assert.equal(t.task.commands.length, 1);
  });

  it('is pending while it runs', async () => {
    await test({ meanwhile: () => t.finish(checks('test')) });
    assert.deepEqual([t.state, t.checks], ['working', ['test: pending (it is still running)']]);
  });

  it('is the same whether its folder came from cd or from the tool', async () => {
    await test({ folder: 'web' });
    await t.finish(checks('cd web && test'));
    assert.deepEqual(t.checks, ['test (in web): passed']);
  });

  it('that failed is not cleared by a pass in another folder', async () => {
    await t.work({ runs: { test: { exit: 1 } }, says: checks('test') });
    await test({ folder: 'web' });
    await t.finish(checks('test'));
    assert.deepEqual(t.checks, ['test: failed (exit 1)', 'test (in web): passed']);
  });

  for (const [exit, line, state] of [
    [0, 'test: skipped (It is gone.)', 'ready'],
    [1, 'test: failed (exit 1)', 'working'],
  ] as const) {
    it(`that last ${exit ? 'failed may not' : 'passed may'} be skipped`, async () => {
      await t.work({ runs: { test: { exit } }, says: checks('test') });
      await t.work();
      await t.run('coordinator', 'lint');
      await t.finish({ checks: [{ command: 'lint' }, ...skipTest.checks] });
      assert.deepEqual([t.state, t.checks], [state, [line, 'lint: passed']]);
    });
  }

  it('that the coordinator once named cannot be dropped after it fails', async () => {
    await t.work();
    await t.finish(checks('test'));
    await test({ exit: 1 });
    await t.run('coordinator', 'lint');
    assertRefused(await t.finish(checks('lint')), /`test` failed/);
  });

  it('that the coordinator misspelt can be dropped', async () => {
    await test();
    await t.finish(checks('tset'));
    await t.finish(checks('test'));
    assert.deepEqual([t.state, t.checks], ['ready', ['test: passed']]);
  });

  for (const [behaviour, before, after, history] of [
    ['shows RED, then GREEN', 1, 0, 'red-then-green'],
    ['says that it already failed at the start', 1, 1, 'failed-at-start'],
    ['has no history if the task broke it', 0, 1, undefined],
    ['has no history if it never failed', 0, 0, undefined],
  ] as const) {
    it(behaviour, async () => {
      await test({ exit: before });
      await t.work();
      await test({ exit: after });
      await t.finish(checks('test'));
      assert.deepEqual(
        t.task.closing?.checks.map((check) => check.history),
        [history],
      );
    });
  }

  it('that is only flaky does not show RED, then GREEN', async () => {
    await t.work();
    await test({ exit: 1 });
    await test();
    await t.finish(checks('test'));
    assert.deepEqual(
      t.task.closing?.checks.map((check) => check.history),
      [undefined],
    );
  });

  it('that rewrites an older file on every run passes the second time', async () => {
    t.files.cache = '0';
    await t.work();
    for (const cache of ['1', '2']) await test({ writes: { cache } });
    assert.equal((await t.finish(checks('test'))).ok, true);
  });

  it("is left out of a worker's report when masked, and the report is accepted", async () => {
    await t.call('coordinator', plan(step('a')));
    assert.equal((await t.call('a', report(checks('test || true')))).ok, true);
    assert.deepEqual(t.task.steps[0].results[0].checks, []);
  });
});

describe("a task's changes", () => {
  beforeEach(async () => {
    t = new PaperTask();
    await t.call('coordinator', plan(step('a')));
  });
  const sed = (content: string, more = {}) =>
    t.run('a', 'sed', { writes: { 'a.js': content }, ...more });

  const cases: [string, (() => unknown)[], string[]][] = [
    ['include what its commands wrote', [() => sed('new')], ['a.js']],
    [
      'keep their order when the clock is set back',
      [() => (t.now += 1000), () => sed('1'), () => (t.now -= 1000), () => sed('2')],
      ['a.js'],
    ],
    ['leave out what it undid', [() => sed('new'), () => sed('broken')], []],
    [
      "leave out the user's edits between its commands",
      [() => sed('1'), () => (t.files.mine = 'x'), () => sed('2')],
      ['a.js'],
    ],
    [
      "leave out the user's save during a command",
      [() => sed('1', { meanwhile: () => t.userSaves('mine') })],
      ['a.js'],
    ],
    [
      'include a shell edit that follows a failed edit of that file',
      [() => t.beginEdit('a', 'a.js'), () => sed('new')],
      ['a.js'],
    ],
    [
      "leave out the user's save of a file whose edit was rejected",
      [() => t.beginEdit('a', 'a.js'), () => t.userSaves('a.js'), () => t.recorder.abandon()],
      [],
    ],
    [
      'leave out what a check left behind',
      [
        () => t.run('a', 'test', { writes: { coverage: '1' } }),
        () => t.call('a', report(checks('test'))),
      ],
      [],
    ],
    [
      'include a file that a check created and the task then edited',
      [
        () => t.run('a', 'test', { writes: { golden: '1' } }),
        async () => (await t.beginEdit('a', 'golden'))('2'),
        () => t.call('a', report(checks('test'))),
      ],
      ['golden'],
    ],
  ];
  for (const [behaviour, activities, changed] of cases) {
    it(behaviour, async () => {
      for (const activity of activities) await activity();
      assert.deepEqual(t.changed, changed);
    });
  }

  it('count as prose or images only when nothing runs or builds from them', () => {
    const prose = ['README', 'docs/a.MD', 'notes.txt', 'media/logo.png'];
    const code = [
      'a.js',
      'requirements-dev.txt',
      'requirements/base.txt',
      'CMakeLists.txt',
      'bin/changelog',
    ];
    assert.deepEqual([...prose, ...code].filter(isProseOrImage), prose);
  });
});
