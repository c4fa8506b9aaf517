import assert from 'node:assert/strict';
import { decision, plan, replan, report, step } from '../../../../dev/model/moves';
import { minute } from '../../../../src/engine/base/clock';
import type { Answer, Request } from '../../../../src/engine/model/runtime';
import { answerRequest } from '../../../../src/engine/tasks/rules/answers';
import { assertRefused, PaperTask } from '../../../support/paper-task';
import { invalidField } from '../../../support/refusals';

let t: PaperTask;

describe('a decision', () => {
  beforeEach(() => void (t = new PaperTask()));

  for (const question of [
    'Continue?',
    'OK, shall I proceed with the next step?',
    'Should I continue or stop?',
    '¿Continúo?',
    '继续吗？',
  ]) {
    it(`is refused when it only asks "${question}"`, async () => {
      assertRefused(await t.finish(decision(question)), /leave to go on/);
    });
  }

  for (const question of [
    'Continue with the migration, which drops the orders table?',
    '这会删除订单表。Continue?',
  ]) {
    it(`is raised for "${question}"`, async () => {
      await t.finish(decision(question));
      assert.equal(t.state, 'needs-decision');
    });
  }

  for (const [fault, args, message] of [
    ['no question', { outcome: 'needs-decision' }, /pass decision/],
    ['one option', decision('Which?', ['A']), /at least two/],
    ['equal options', decision('Which?', ['A', 'A']), /same label/],
  ] as const) {
    it(`is refused with ${fault}`, async () => assertRefused(await t.finish(args), message));
  }

  it('is settled once, with an offered option', async () => {
    await t.finish(decision('Which currency?'));
    const id = t.task.decisions[0]?.id;
    assert.throws(() => t.choose('Yen'), { code: 'invalid', reason: 'not-offered' });
    t.choose('Euros');
    assert.throws(() => t.choose('Dollars', id), { code: 'conflict' });
    assert.equal(
      t
        .heard('coordinator')
        .join()
        .match(/Their choice: Euros/g)?.length,
      1,
    );
  });

  it('is not answered by retrying its step, and is withdrawn with it', async () => {
    await t.work({ says: decision('Which currency?') });
    assertRefused(
      await t.call('coordinator', replan({ retry: [{ key: 's1' }] })),
      /waits for the user/,
    );
    await t.call('coordinator', replan({ retire: [{ key: 's1' }] }));
    assert.deepEqual(t.task.decisions[0]?.status, { kind: 'withdrawn' });
  });
});

describe('an answer', () => {
  const options = [{ label: 'A' }, { label: 'B' }];
  const requests: Request[] = [
    {
      kind: 'permission',
      id: 'permission',
      action: 'bash',
      targets: [],
      always: { patterns: [], reach: '' },
    },
    {
      kind: 'question',
      id: 'question',
      questions: [
        { header: 'One', text: 'One?', options, multiple: false, freeText: false },
        { header: 'Many', text: 'Many?', options, multiple: true, freeText: true },
      ],
    },
  ];
  const send = (id: string, answer: object) =>
    t.commit((tx) => answerRequest(tx, id, answer as Answer));
  const choose = (choices: unknown) => send('question', { kind: 'question', choices });
  beforeEach(() => {
    t = new PaperTask();
    for (const request of requests)
      t.emit({ type: 'request-seen', conversation: t.place('coordinator').ref, request });
  });

  for (const [fault, choices, expected] of [
    ['a question left out', [['A']], invalidField('1', 'no-answer')],
    [
      'two choices where one is asked for',
      [['A', 'B'], ['A']],
      invalidField('0', 'several-choices'),
    ],
    ['free text that was not offered', [['C'], ['A']], invalidField('0', 'not-offered')],
    ['blank free text', [['A'], [' ']], invalidField('1', 'no-answer')],
    ['an option chosen twice', [['A'], ['B', 'B']], invalidField('1', 'repeated-choice')],
    [
      'free text past the limit',
      [['A'], ['x'.repeat(50_001)]],
      invalidField('1', 'too-long', '50,000'),
    ],
    [
      'more answers than questions',
      [['A'], ['A'], ['A']],
      { code: 'invalid', reason: 'too-many-answers' },
    ],
  ] as const) {
    it(`is refused for ${fault}`, () => assert.throws(() => choose(choices), expected));
  }

  it('is refused for a permission unless it is one of the three', () => {
    assert.throws(() => send('permission', { kind: 'permission', choice: 'maybe' }), {
      code: 'invalid',
      reason: 'not-offered',
    });
    assert.throws(() => send('permission', { kind: 'question', choices: [] }), {
      code: 'invalid',
      reason: 'wrong-kind',
    });
  });

  it('is taken once, with free text where that was offered', () => {
    choose([['B'], ['A', 'B', 'Mine']]);
    assert.throws(() => choose([['A'], ['A']]), { code: 'conflict', reason: 'answered' });
  });

  it('is refused once the request has expired', () => {
    t.emit({ type: 'request-closed', id: 'question', status: { kind: 'expired' } });
    assert.throws(() => choose([['A'], ['A']]), { code: 'conflict', reason: 'expired' });
  });
});

describe('the coordinator', () => {
  const wakes = () => t.heard('coordinator').slice(1);
  async function planReaders(more = {}) {
    const steps = ['a', 'b', 'c'].map((key) => step(key, { writes: false, ...more }));
    await t.call('coordinator', plan(...steps));
    t.endTurn('coordinator');
  }
  beforeEach(() => void (t = new PaperTask()));

  it('is not woken for steps that went well or wait for the user, and hears of them later', async () => {
    await planReaders();
    await t.call('a', report());
    await t.call('b', report(decision('Which currency?')));
    t.now += 30 * minute;
    t.advance();
    assert.deepEqual(wakes(), []);
    await t.call('c', report({ outcome: 'failed' }));
    assert.match(wakes().join(), /"a": completed[^]*"b": waits for the user[^]*"c": failed/);
  });

  for (const [when, spec, keys, says] of [
    ['a step fails', {}, ['a'], { outcome: 'failed' }],
    ['a step is blocked', {}, ['a'], { outcome: 'blocked' }],
    ['a checkpoint settles', { checkpoint: true }, ['a'], {}],
    ['nothing is left to run', {}, ['a', 'b', 'c'], {}],
  ] as const) {
    it(`is woken at once when ${when}`, async () => {
      await planReaders(spec);
      for (const key of keys) await t.call(key, report(says));
      assert.equal(wakes().length, 1);
    });
  }

  it('is told to continue twice more after each piece of progress', async () => {
    for (let n = 0; n < 2; n++) t.endTurn('coordinator');
    await t.work();
    for (let n = 0; n < 4; n++) t.endTurn('coordinator');
    assert.equal(wakes().filter((text) => text.includes('Continue: act')).length, 4);
    assert.equal(t.state, 'needs-decision');
  });
});
