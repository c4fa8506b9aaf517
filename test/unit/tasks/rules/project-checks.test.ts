import assert from 'node:assert/strict';
import { once } from 'lodash-es';
import { check, checks, decision, plan, report, step } from '../../../../dev/model/moves';
import { openDecisions } from '../../../../src/engine/model/queries';
import { followUpNotes } from '../../../../src/engine/reports/report';
import { remarkOn } from '../../../../src/engine/reports/status';
import { changeChecks } from '../../../../src/engine/tasks/rules/check-controls';
import { edit } from '../../../../src/engine/tasks/rules/controls';
import { assertRefused, type Outcome, PaperTask } from '../../../support/paper-task';
import { reportFor, suiteRun } from '../../../support/tasks';

let t: PaperTask;
const green = suiteRun({ pass: 'a b' });
const red = suiteRun({ pass: 'a', fail: 'b' });
const known = (command = 'npm test') => ({ checks: [{ command, knownFailure: 'It is old.' }] });
const firstLine = () => reportFor(t.task).split('\n')[2];
const verify = (says = {}) => t.work({ spec: { role: 'verifier' }, says });

/** A task whose project check ends one way on the starting files, and another after any change. */
async function begin(before: Outcome, after: Outcome, draft = {}) {
  t = new PaperTask({ checks: ['npm test'], ...draft });
  const isChanged = ([file, text]: string[]) => /^(s\d|new)$/.test(text) && file.endsWith('.js');
  t.required = () => (Object.entries(t.files).some(isChanged) ? after : before);
  await t.settle();
}

describe('a project check', () => {
  it('is run once on the final files, and nobody else need run anything', async () => {
    await begin(red, green);
    await t.work();
    t.endTurn('coordinator');
    await t.settle();
    assert.match(
      t.heard('coordinator').at(-1) ?? '',
      /npm test: passed \[1 passed, 1 failed → 2 passed\]\n\nA test fails without the change.*\n\nReady needs nothing more/,
    );
    await t.finish();
    assert.deepEqual([t.state, t.ranByEngine], ['ready', ['npm test']]);
  });

  it('holds up no step, and has not run when the first one begins to write', async () => {
    await begin(red, green);
    await t.call('coordinator', plan(step('write')));
    assert.deepEqual([t.task.steps[0].status, t.ranByEngine, t.ranApart], ['running', [], []]);
  });

  it("has no baseline from a model's run during which the files changed", async () => {
    await begin(green, red);
    await t.run('coordinator', 'npm test', { ...red, meanwhile: () => t.userSaves('b.js') });
    await t.work();
    assertRefused(await t.finish(known()), /`npm test` failed/);
    assert.match(reportFor(t.task), /2 passed → 1 passed, 1 failed/);
  });

  it('has no baseline from a run that began in the same millisecond as the first change', async () => {
    await begin(green, red);
    Object.defineProperty(t, 'now', { get: () => 1000, set() {} });
    await t.work();
    assert.equal((await t.finish(known())).ok, false);
  });

  it('judges a file that only a build created, and takes no baseline from after it', async () => {
    t = new PaperTask({ checks: ['npm test'] });
    t.required = () => (t.files['gen.js'] ? red : green);
    await t.settle();
    await t.run('coordinator', 'npm run build', { writes: { 'gen.js': 'broken' } });
    assertRefused(await t.finish(known()), /`npm test` failed/);
    assert.match(reportFor(t.task), /2 passed → 1 passed, 1 failed/);
  });

  it("takes a model's run on the starting files as its baseline", async () => {
    await begin(red, red);
    await t.run('coordinator', 'npm test', red);
    await t.work({ file: 'README.md' });
    await t.finish(known());
    assert.deepEqual([t.state, t.ranApart], ['ready', []]);
  });

  it('asks for no test of a file that only a build has refreshed', async () => {
    t = new PaperTask({ checks: ['npm run build'] });
    t.files['dist.js'] = 'old';
    t.required = { writes: { 'dist.js': 'fresh' } };
    await t.work({ file: 'README.md' });
    await t.finish({ untested: undefined });
    assert.deepEqual([t.state, t.task.closing?.proof], ['ready', { kind: 'none' }]);
  });

  it('is not started once Edit has removed it', async () => {
    t = new PaperTask({ checks: ['lint', 'e2e'] });
    t.required = {
      meanwhile: () => t.commit((tx) => changeChecks(tx, { checks: ['lint'], requiredChecks: [] })),
    };
    await t.call('coordinator', check);
    assert.deepEqual(t.ranByEngine, ['lint']);
  });

  it('may be named by its tool', async () => {
    await begin(red, green);
    await t.work({ says: checks('taskwright_check') });
    assert.equal((await t.finish(checks('taskwright_check'))).ok, true);
  });

  it('does not hold up a task that changed nothing', async () => {
    await begin(red, red);
    await t.finish({ risk: undefined });
    assert.deepEqual([t.state, t.ranByEngine.length], ['ready', 0]);
  });

  it('is said in the report to have been declined', async () => {
    t = new PaperTask({ checks: [] }, { testCommand: 'npm test' });
    await t.work();
    await t.run('coordinator', 'node verify.js');
    await t.finish(checks('node verify.js'));
    assert.match(firstLine(), /\*\*Ready\*\* · You chose no project checks\.$/);
  });

  it('is never run by the engine in a folder that nobody has trusted, and is on the list all the same', async () => {
    t = new PaperTask({}, { testCommand: 'npm test' });
    await t.work();
    await t.run('coordinator', 'npm run lint');
    assertRefused(await t.finish(), /test command `npm test` was not run/);
    await t.finish({ checks: [{ command: 'npm test', skipped: 'It needs a database' }] });
    assert.deepEqual(t.ranByEngine, []);
    assert.match(
      firstLine(),
      /\*\*Ready\*\* · The project's tests \(`npm test`\) were not run: It needs a database\./,
    );
  });

  it('shows the task as Checking while its verifier works', async () => {
    await begin(red, green);
    await t.work();
    await t.call('coordinator', plan(step('v', { role: 'verifier' })));
    assert.equal(t.state, 'checking');
  });
});

describe('a known failure', () => {
  it('needs the reason, and is then in the first line with its tests below', async () => {
    await begin(red, red);
    await t.work();
    assertRefused(await t.finish(), /on the starting files too.*list it with knownFailure/);
    await t.finish(known());
    assert.match(firstLine(), /\*\*Ready\*\* · `npm test` failed before the task and still fails/);
    assert.match(reportFor(t.task), /\*\*known failure\*\* `npm test`.*It is old.*\n {2}- b\n/);
    assert.deepEqual(t.task.retryCounts.corrections, []);
    assert.equal(remarkOn(t.task)?.text, 'Ready, with a failing check');
  });

  it('is in doubt if an install in the same folder began during the check, and has not ended', async () => {
    await begin(red, red);
    await t.call('coordinator', plan(step('a')));
    await (
      await t.beginEdit('a', 'README.md')
    )('Read me.');
    const install = {
      kind: 'command',
      call: 'i',
      command: 'npm i pad',
      folder: '/project',
    } as const;
    const beginInstall = once(() => t.recorder.started(t.place('a'), install));
    t.required = { ...red, meanwhile: beginInstall };
    await t.call('a', check);
    await t.recorder.ended(t.place('a'), { ...install, exit: 0, output: '' });
    await t.call('a', report());
    t.endTurn('a');
    await t.finish(known());
    assert.equal(t.task.closing?.checks[0].doubt, 'other-dependencies');
  });

  it('is not hinted at when another test fails in the place of the old one', async () => {
    await begin(red, suiteRun({ pass: 'b', fail: 'a' }));
    await t.work();
    await t.finish();
    assert.match(reportFor(t.task), /1 passed, 1 failed\n {2}- a · \*\*new failure\*\*/);
  });

  it("is the user's to decide when test files do not load in a worktree", async () => {
    const unloaded = suiteRun({ pass: 'a', fail: 'b.test.js' });
    await begin(unloaded, unloaded, { workIn: 'worktree' });
    t.emit({
      type: 'worktree-changed',
      worktree: {
        ...t.task.worktrees[0],
        state: { kind: 'working', base: { copied: '', prepared: '', at: 0 } },
      },
    });
    await t.settle();
    await t.work();
    await t.finish(known());
    assert.match(
      openDecisions(t.task)[0].why,
      /do not load in the worktree: b\.test\.js\..*setUpCommand/,
    );
  });

  const refused: [string, Outcome, Outcome, object?][] = [
    ['the baseline passed', green, red],
    ['another test fails too', red, suiteRun({ fail: 'a b' })],
    ['as many tests fail, but others', red, suiteRun({ pass: 'b', fail: 'a' })],
    ['a second test of the same name fails', red, suiteRun({ pass: 'a', fail: 'b b' })],
    ['it now crashes before any test', red, { exit: 1, output: 'SyntaxError' }],
    ['it timed out both times', { exit: 'timed-out' }, { exit: 'timed-out' }],
    ['its output cannot be read', { exit: 1 }, { exit: 1 }],
    ['the check is required', red, red, { requiredChecks: ['npm test'] }],
  ];
  for (const [why, before, after, draft] of refused) {
    it(`is refused when ${why}`, async () => {
      await begin(before, after, draft);
      await t.work();
      assertRefused(await t.finish(known()), /`npm test` fail/);
    });
  }

  it('in which fewer tests run needs only one verifier', async () => {
    await begin(suiteRun({ pass: 'a c', fail: 'b' }), red);
    await t.work();
    await verify();
    assert.equal((await t.finish(known())).ok, true);
  });
});

describe('a check that was seen', () => {
  const single = 'node --test b.test.js';

  it('is history once the project check with its runner passes on later files', async () => {
    await begin(red, green);
    await t.run('coordinator', single, suiteRun({ fail: 'b' }));
    await t.run('coordinator', 'npm run lint');
    await t.work();
    await t.finish();
    assert.deepEqual([t.state, t.checks], ['ready', ['npm test: passed']]);
  });

  const linted = { exit: 1, output: 'a.js:1: is too long' };
  const other = { exit: 1, output: 'a.js:1: is not formatted' };
  for (const [what, script, narrower, outcome, state] of [
    ['the same test', 'node --test', single, red, 'ready'],
    ['the same linter', 'eslint .', 'npx eslint a.js', linted, 'ready'],
    ['the same linter, with another finding', 'eslint .', 'npx eslint a.js', other, 'working'],
    ['another use of the same program', 'ruff check .', 'ruff format --check', other, 'working'],
  ] as const) {
    it(`that fails in ${what} ${state === 'ready' ? 'is' : 'is not'} part of a known failure`, async () => {
      const whole = outcome === other ? linted : outcome;
      await begin(whole, whole);
      t.files['package.json'] = JSON.stringify({ scripts: { test: script } });
      await t.work({ runs: { [narrower]: outcome, 'npm run build': {} } });
      const { text } = await t.finish(known());
      assert.equal(t.state, state);
      if (state === 'working') assert.match(text, /has not run on the starting files/);
    });
  }

  it('is not excused by a scratch file that is only a part of it', async () => {
    await begin(green, green);
    const runs = {
      'touch verify.mjs': { writes: { 'verify.mjs': 'x' } },
      'node verify.mjs && npx tsc': { exit: 2 },
      'rm verify.mjs': { meanwhile: () => delete t.files['verify.mjs'] },
    };
    await t.work({ runs });
    assertRefused(await t.finish(), /npx tsc` failed/);
  });

  const blocking: [string, string, Outcome, boolean][] = [
    ['it failed after the last change', single, suiteRun({ fail: 'b' }), false],
    ['it has another runner', 'npx tsc', { exit: 2 }, true],
    [
      'its test is in a package that the project check never meets',
      single,
      { ...suiteRun({ fail: 'z' }), folder: 'ui' },
      true,
    ],
  ];
  for (const [why, command, outcome, changesAfter] of blocking) {
    it(`blocks, though nobody names it, if ${why}`, async () => {
      await begin(green, green);
      await t.work({ runs: { [command]: outcome } });
      if (changesAfter) await t.work();
      assertRefused(await t.finish(), /The check `(node|npx).* failed/);
    });
  }
});

describe('a pass in which no tests ran', () => {
  for (const [what, after] of [
    ['no test ran', suiteRun({})],
    ['all were skipped', suiteRun({ skip: 'a b' })],
  ] as const) {
    it(`has not passed when ${what}`, async () => {
      await begin(green, after);
      await t.work();
      assertRefused(await t.finish(), /has not passed \(no test ran\)/);
    });
  }

  for (const [what, after] of [
    ['gone', suiteRun({ pass: 'a c' })],
    ['skipped', suiteRun({ pass: 'a', skip: 'b' })],
  ] as const) {
    it(`is the user's to decide when a failing test is ${what}, whatever a verifier says`, async () => {
      await begin(red, after);
      await t.work();
      await verify();
      await t.finish();
      assert.equal(t.state, 'needs-decision');
      t.choose('Accept this failure');
      await t.settle();
      assert.match(firstLine(), /\*\*Ready\*\* · You accepted the failure of `npm test`/);
      assert.doesNotMatch(reportFor(t.task), /RED observed/);
    });
  }

  const pytest = (summary: string, failed = '') => ({
    exit: failed ? 1 : 0,
    output: `=== short test summary info ===\n${failed && `FAILED a.py::${failed}\n`}${summary} in 0.1s\n`,
  });
  const oneFails = pytest('1 failed, 5 passed', 'test_total');
  for (const [what, before, after, edited, asks] of [
    [
      'a file that did not load is no longer run',
      suiteRun({ pass: 'a', fail: 'b.test.js' }),
      suiteRun({ pass: 'a' }),
      '',
      true,
    ],
    ['a file loads at last', suiteRun({ pass: 'a', fail: 'b.test.js' }), green, '', false],
    [
      'only a namesake of the failing test passes',
      suiteRun({ pass: 'b', fail: 'b' }),
      suiteRun({ pass: 'b', skip: 'b' }),
      '',
      true,
    ],
    [
      'the failing test gives way to one with a longer name',
      oneFails,
      pytest('6 passed'),
      'def test_total_is_number():',
      true,
    ],
    [
      'the failing test is skipped and another is added',
      oneFails,
      pytest('6 passed, 1 skipped'),
      '@skip\ndef test_total():',
      true,
    ],
    [
      'the failing test is mended, and a new one is skipped',
      oneFails,
      pytest('6 passed, 1 skipped'),
      '',
      false,
    ],
  ] as const) {
    it(`${asks ? 'is' : 'is not'} the user's to decide when ${what}`, async () => {
      await begin(before, after);
      t.files['test_a.py'] = 'def test_total():';
      await t.work({ runs: edited ? { sed: { writes: { 'test_a.py': edited } } } : {} });
      await verify();
      await t.finish();
      assert.equal(t.state, asks ? 'needs-decision' : 'ready');
    });
  }

  it('needs a verifier, who is shown why, when fewer tests run', async () => {
    await begin(suiteRun({ pass: 'a c', fail: 'b' }), green);
    await t.work();
    assertRefused(
      await t.finish({ untested: undefined }),
      /Changes to the checks.*2 tests run, where 3 did/,
    );
    await verify();
    assert.match(t.heard('s2')[0], /<change of="npm test">\n2 tests run, where 3 did/);
    await t.finish();
    assert.match(
      reportFor(t.task),
      /Ready.*changed the checks[^]*“Step s2” examined these:\n\n> Done/,
    );
    assert.doesNotMatch(reportFor(t.task), /RED observed/);
  });

  it('needs a verifier, who is shown the hunks, when a test was changed', async () => {
    await begin(red, green);
    t.files['a.test.js'] = 'expect(1)';
    await t.work({ file: 'a.test.js' });
    await verify({ outcome: 'failed', summary: 'The goal does not call for it.' });
    assert.match(t.heard('s2')[0], /<change of="a\.test\.js">\nchanged\n@@.*\n-expect\(1\)\n\+s1/);
    assertRefused(await t.finish(), /does not call for it/);
  });

  it('is no such thing when tests were only added', async () => {
    await begin(red, suiteRun({ pass: 'a b c' }));
    await t.work({ file: 'c.test.js' });
    await t.finish();
    assert.match(reportFor(t.task), /Ready[^]*\*\*passed\*\* `npm test` · 3 passed/);
  });
});

describe('a waiver', () => {
  const ask = () => t.finish({ ...decision('Is this fine?'), ...checks('npm test') });

  it('covers no test that begins to fail later', async () => {
    await begin(green, red);
    await t.work();
    await ask();
    t.choose('Accept this failure');
    t.required = suiteRun({ fail: 'a b' });
    await t.work();
    assertRefused(await t.finish(), /`npm test` failed/);
  });

  it('for a check that could not run does not cover its failing', async () => {
    await begin({ exit: 127 }, { exit: 127 });
    await t.work();
    await ask();
    t.choose('Accept this failure');
    t.required = { exit: 2 };
    await t.work();
    assertRefused(await t.finish(), /`npm test` failed \(exit 2\)/);
  });

  it('does not close the task on its old request once the goal has been edited', async () => {
    await begin({ exit: 127 }, { exit: 127 });
    await t.work();
    await t.finish();
    t.endTurn('coordinator');
    t.commit((tx) => edit(tx, { title: 'VAT', goal: 'Add VAT too.', notes: '' }, 1));
    t.choose('Accept this failure');
    await t.settle();
    assert.equal(t.state, 'working');
    assert.match(t.heard('coordinator').at(-1) ?? '', /Add VAT too/);
  });

  it('is offered when a worker asks, and nobody is asked again', async () => {
    await begin(green, red);
    await t.call('coordinator', plan(step('a')));
    await (
      await t.beginEdit('a', 'a.js')
    )('new');
    await t.call('a', report(decision('`npm test` fails. Is this fine?')));
    t.endTurn('a');
    t.choose('Accept this failure');
    assert.match(t.heard('a').at(-1) ?? '', /accepts that these fail[^]*Go on with your step/);
    await t.call('a', report());
    await t.finish();
    assert.deepEqual([t.state, t.task.decisions.length], ['ready', 1]);
  });

  it('is not offered with a question about something else', async () => {
    await begin(red, red, { requiredChecks: ['ci'] });
    await t.finish(decision('Which currency?'));
    assert.deepEqual([t.task.decisions[0].options.length, t.ranByEngine], [2, []]);
  });

  it("is not given by one of the model's own options", async () => {
    await begin(green, red);
    await t.work();
    await ask();
    t.choose('Euros');
    assertRefused(await t.finish(), /`npm test` failed/);
  });

  it('is passed on to a follow-up, as are blockers that were accepted', async () => {
    await begin(green, red);
    await t.work();
    for (let n = 0; n < 3; n++) await t.finish();
    t.choose('Accept as it is');
    assert.match(
      followUpNotes(t.task),
      /blockers still open:\n- The check `npm test` failed[^]*which is unverified: The goal is met/,
    );
  });
});

describe('a mistyped check', () => {
  it('goes to the user at once, and the task goes on after Edit', async () => {
    t = new PaperTask({ checks: ['npm run tset'] });
    t.required = (command) =>
      command.includes('tset') ? { exit: 1, output: 'npm error Missing script: "tset"' } : green;
    await t.work();
    await t.finish();
    assert.match(openDecisions(t.task)[0].why, /`npm run tset` cannot run here/);
    t.commit((tx) => changeChecks(tx, { checks: ['npm test'], requiredChecks: [] }));
    await t.settle();
    assert.match(reportFor(t.task), /Ready[^]*You changed the check `npm run tset` to `npm test`/);
  });
});

describe('taskwright_check', () => {
  const names = (prefix: string) => Array.from({ length: 200 }, (_, n) => prefix + n).join(' ');
  async function checkAfterEdit() {
    await t.call('coordinator', plan(step('a')));
    await (
      await t.beginEdit('a', 'a.js')
    )('new');
    return (await t.call('a', check)).text.split('\n');
  }

  it('gives new failures with their output, then known ones, then counts, in 60 lines', async () => {
    await begin(
      suiteRun({ pass: names('new'), fail: names('old') }),
      suiteRun({ fail: `${names('old')} ${names('new')}` }),
      { checks: Array.from({ length: 30 }, (_, n) => `npm run test:${n}`) },
    );
    const lines = await checkAfterEdit();
    assert.ok(lines.length <= 60, String(lines.length));
    assert.match(
      lines.join('\n'),
      /^NEW FAILURE.*new0[^]*starting files too.*old0[^]*→ 400 failed/,
    );
  });

  it('shows why a new failure failed', async () => {
    await begin(green, red);
    assert.deepEqual(await checkAfterEdit(), [
      'NEW FAILURE in `npm test`: b',
      'not ok 1 - b',
      '  error: b is wrong',
      'npm test: failed (exit 1) [2 passed → 1 passed, 1 failed]',
    ]);
  });

  it('shows the new finding of a linter that already failed, wherever the old ones have moved', async () => {
    const lint = (...lines: string[]) => ({ exit: 1, output: lines.join('\n') });
    await begin(
      lint('a.js:1: unused x', 'b.js:9: too long', '2 problems'),
      lint('a.js:2: too long', 'a.js:14: unused x', 'b.js:9: too long', '3 problems'),
    );
    assert.deepEqual((await checkAfterEdit()).slice(0, 3), [
      'NEW FAILURE in `npm test`: a.js: too long',
      'a.js: too long',
      'Failed on the starting files too, in `npm test`: a.js: unused x, b.js: too long',
    ]);
  });

  it('reruns nothing whose files are unchanged, nor does closing', async () => {
    await begin(red, green);
    await checkAfterEdit();
    await t.call('a', check);
    await t.call('a', report());
    await t.finish();
    assert.deepEqual([t.state, t.ranByEngine.length], ['ready', 1]);
  });

  it('runs a failed check again once something has been installed', async () => {
    await begin(red, red);
    await checkAfterEdit();
    await t.run('a', 'npm install');
    t.required = green;
    assert.match((await t.call('a', check)).text, /^npm test: passed/);
  });
});
