import assert from 'node:assert/strict';
import { checks, plan, replan, risk, step } from '../../../../dev/model/moves';
import { assertRefused, type Outcome, PaperTask } from '../../../support/paper-task';

let t: PaperTask;
const test = (outcome?: Outcome) => t.run('coordinator', 'test', outcome);
const fail = (command = 'test') => t.run('coordinator', command, { exit: 1 });
const close = (more = {}) => t.finish({ ...checks('test'), ...more });
const verify = (says = {}, runs = {}) => t.work({ spec: { role: 'verifier' }, says, runs });
const object = () => verify({ outcome: 'failed', summary: 'It leaks.' });
const retireLast = () =>
  t.call('coordinator', replan({ retire: [{ key: t.task.steps.at(-1)?.key }] }));
const work = () => t.work();
type Moves = (() => unknown)[];
async function play(moves: Moves) {
  for (const move of moves) await move();
}

describe('Ready', () => {
  beforeEach(() => void (t = new PaperTask()));

  const granted: [string, Moves, object][] = [
    ['for a change that the coordinator checked', [work, test], {}],
    ['without check or Risk line when nothing changed', [], { checks: [], risk: undefined }],
    ['without a command for prose', [() => t.work({ file: 'README.md' })], { checks: [] }],
    ['for a risk that a verifier examined', [work, verify, test], risk(2)],
    [
      "despite the user's edits when the task changed nothing",
      [test, () => t.userSaves('a.js')],
      {},
    ],
    [
      "after a verifier's objection was fixed",
      [work, object, retireLast, work, verify, test],
      risk(2),
    ],
  ];
  for (const [behaviour, moves, claim] of granted) {
    it(`is granted ${behaviour}`, async () => {
      await play(moves);
      assert.match((await close(claim)).text, /is Ready/);
      assert.deepEqual(t.task.phase, { kind: 'ready', accepted: [] });
    });
  }

  const refused: [string, Moves, object, RegExp][] = [
    [
      'while a step is open',
      [() => t.call('coordinator', plan(step('a'))), test],
      {},
      /"a" \(running\)/,
    ],
    [
      "while a retired step's worker runs",
      [() => t.call('coordinator', plan(step('a'))), retireLast, test],
      {},
      /taskwright_interrupt/,
    ],
    [
      "on a worker's run alone",
      [() => t.work({ runs: { test: {} }, says: checks('test') })],
      {},
      /coordinator itself/,
    ],
    [
      'when the only check is skipped',
      [work, test],
      { checks: [{ command: 'test', skipped: 'No need.' }] },
      /coordinator itself/,
    ],
    [
      'on a command that checks nothing',
      [work, () => t.run('coordinator', 'true')],
      checks('true'),
      /checks nothing/,
    ],
    ['without a Risk line', [work, test], { risk: undefined }, /no Risk line/],
    ['for a risk without a verifier', [work, test], risk(1), /no verifier/],
    [
      "for a worker's risk that the coordinator left out",
      [() => t.work({ says: risk(4) }), test],
      {},
      /no verifier/,
    ],
    [
      'for a risk that the coordinator took back',
      [work, test, () => close({ ...risk(2), untested: undefined })],
      {},
      /no verifier/,
    ],
    [
      'when the verifier came before the last change',
      [work, verify, work, test],
      risk(2),
      /no verifier/,
    ],
    ['when a verifier that objected was retired', [work, object, retireLast, test], {}, /It leaks/],
    [
      "when only an edit of the user's followed an objection",
      [work, object, retireLast, () => t.userSaves('notes.md'), test],
      {},
      /It leaks/,
    ],
    [
      'when a second verifier overrules the first',
      [work, object, retireLast, verify, test],
      risk(2),
      /It leaks/,
    ],
    [
      "when the user's edit made the check stale",
      [work, test, () => t.userSaves('b.js')],
      {},
      /does not count against you/,
    ],
  ];
  for (const [behaviour, moves, claim, message] of refused) {
    it(`is refused ${behaviour}`, async () => {
      await play(moves);
      assertRefused(await close({ ...claim, untested: undefined }), message);
      assert.equal(t.state, 'working');
    });
  }

  for (const command of ['cp draft b.js && test', 'echo code > b.js && test']) {
    it(`is refused when a new file is passed off as a by-product of ${command}`, async () => {
      await t.run('coordinator', command, { writes: { 'b.js': 'code' } });
      assertRefused(await t.finish({ ...checks(command), risk: undefined }), /no Risk line/);
    });
  }

  it('does not offer the user a pass that later edits have outdated', async () => {
    await play([work, test, () => close({ risk: undefined }), work]);
    for (let n = 0; n < 4; n++) t.endTurn('coordinator');
    assert.deepEqual(
      [t.state, t.checks],
      ['needs-decision', ['test: stale (files changed since it began)']],
    );
  });

  it("carries every worker's risk into the final line", async () => {
    await play([() => t.work({ says: risk(4, 'Locks') }), verify, test]);
    await close(risk(2, 'Auth'));
    assert.deepEqual(t.task.closing?.risk, [
      { item: 2, reason: 'Auth' },
      { item: 4, reason: 'Locks' },
      { item: 6, reason: 'no test shows this change', byEngine: true },
    ]);
  });

  const userEdits = () => t.userSaves('b.js');
  const rests: [string, Moves, string][] = [
    [
      'goes to the user when asked for three times with nothing supplied',
      [work, close, close, close],
      'needs-decision',
    ],
    [
      "goes to the user when a check that the user's edit spoiled is never run again",
      [work, test, userEdits, close, close, close, close],
      'needs-decision',
    ],
    [
      'stays open however often the user edits',
      [work, ...Array<Moves>(5).fill([test, userEdits, close]).flat()],
      'working',
    ],
    [
      'goes to the user when the files cannot be read',
      [() => (t.trees.take = () => Promise.reject(new Error('No git.'))), close],
      'needs-decision',
    ],
  ];
  for (const [behaviour, moves, state] of rests) {
    it(behaviour, async () => {
      await play(moves);
      assert.equal(t.state, state);
    });
  }
});

describe('a correction', () => {
  beforeEach(() => void (t = new PaperTask()));
  const failedClose = [() => fail(), close];
  const reportTest = () => t.work({ runs: { test: { exit: 1 } }, says: checks('test') });
  const giveUp = () =>
    t.work({ runs: { test: { exit: 1 } }, says: { outcome: 'failed', ...checks('test') } });

  for (const [behaviour, round, allowed] of [
    ['after Ready was refused', [work, ...failedClose], 3],
    ['when the coordinator never asks for Ready', [reportTest, () => fail()], 3],
    ['when workers keep failing a check', [giveUp], 3],
    ['when verifiers keep objecting', [work, object], 3],
    ['once a command that nobody names has failed twice', [work, () => fail()], 4],
  ] as [string, Moves, number][]) {
    it(`is allowed twice for the same blocker ${behaviour}`, async () => {
      for (let n = 0; n < 8 && t.state === 'working'; n++) await play(round);
      assert.equal(t.task.steps.filter(({ writes }) => writes).length, allowed);
      assert.deepEqual([t.state, t.task.decisions.length], ['needs-decision', 1]);
      assertRefused(await verify(), /waits for the user/);
    });
  }

  it('is not allowed a second time for a new blocker', async () => {
    await play([work, ...failedClose, work, test, () => fail('lint')]);
    assertRefused(await close(checks('test', 'lint')), /user now decides/);
    assert.equal(t.task.decisions[0]?.why, '- The check `lint` failed (exit 1).');
  });

  for (const [behaviour, moves] of [
    ['a test that a worker wrote to fail', [reportTest]],
    ['a run that was interrupted', [reportTest, () => test({ exit: 'interrupted' })]],
    ['a search that found nothing', [work, () => fail('grep x')]],
    ["a check that the user's edit made stale", [work, test, () => t.userSaves('b.js'), close]],
  ] as [string, Moves][]) {
    it(`is not spent on ${behaviour}`, async () => {
      await play([...moves, work]);
      assert.deepEqual(t.task.retryCounts.corrections, []);
    });
  }

  it('shows the latest result of each check when none is left', async () => {
    await play([work, test, () => close({ risk: undefined })]);
    for (let n = 0; n < 4; n++) await play([work, () => fail()]);
    assert.deepEqual([t.state, t.checks], ['needs-decision', ['test: failed (exit 1)']]);
  });

  it('starts afresh when the user says to try again', async () => {
    for (let n = 0; n < 3; n++) await play([work, ...failedClose]);
    t.choose('Try again');
    await play([work, test, close]);
    assert.deepEqual(t.task.phase, { kind: 'ready', accepted: [] });
  });

  it('leaves its blockers on a result that the user accepts', async () => {
    for (let n = 0; n < 3; n++) await play([work, ...failedClose]);
    t.choose('Accept as it is');
    assert.match(JSON.stringify(t.task.phase), /"ready","accepted":\["The check `test` failed/);
  });
});

describe('a required check', () => {
  beforeEach(() => void (t = new PaperTask({ requiredChecks: ['ci'] })));

  it('is run by the engine once after the last step, even if a model ran it', async () => {
    await t.work({ runs: { ci: {} } });
    t.endTurn('coordinator');
    await t.settle();
    assert.deepEqual(t.ranByEngine, ['ci']);
    await t.finish();
    assert.deepEqual([t.state, t.ranByEngine], ['ready', ['ci']]);
  });

  it('cannot be skipped, and shows the model its output', async () => {
    t.required = { exit: 3 };
    assertRefused(
      await t.finish({ checks: [{ command: 'ci', skipped: 'Slow.' }] }),
      /required check `ci` failed[^]*It ended with 3/,
    );
  });

  it('gets its correction even after two refusals for other things', async () => {
    t.required = { exit: 1 };
    await play([work, test, () => close({ risk: undefined }), () => close(risk(2)), verify]);
    assertRefused(await close(risk(2)), /Have a step fix the cause/);
  });

  it('may leave files behind', async () => {
    t.required = { writes: { coverage: '1' } };
    await play([work, test, close]);
    assert.deepEqual([t.state, t.changed], ['ready', ['a.js']]);
  });

  it('may run in a parent folder', async () => {
    t = new PaperTask({ requiredChecks: ['cd .. && ci'] });
    await t.finish();
    assert.deepEqual([t.state, t.checks], ['ready', ['ci (in ..): passed']]);
  });

  it('never runs in an untrusted workspace', async () => {
    t.trusted = false;
    assertRefused(await t.finish(), /trusted workspace/);
    assert.deepEqual([t.state, t.ranByEngine], ['needs-decision', []]);
  });

  it('gives no verdict when the window closes under it', async () => {
    t.required = { exit: 'interrupted', meanwhile: () => t.checking.abort() };
    await t.finish();
    assert.equal(t.state, 'checking');
  });
});
