import assert from 'node:assert/strict';
import { finish, plan, replan, report, step } from '../../../../../dev/model/moves';
import { stepStates } from '../../../../../src/engine/model/state';
import { assertRefused, PaperTask } from '../../../../support/paper-task';

describe('a plan', () => {
  let t: PaperTask;
  const after = (key: string, ...dependsOn: string[]) => step(key, { dependsOn });
  const states = () => Object.fromEntries(stepStates(t.task));
  beforeEach(async () => {
    t = new PaperTask();
    await t.work();
    await t.call('coordinator', plan(after('a', 's1'), after('b', 'a')));
  });

  for (const [fault, change, message] of [
    ['a cycle', { add: [after('x', 'y'), after('y', 'x')] }, /x → y → x/],
    ['a step that waits for itself', { add: [after('x', 'x')] }, /x → x/],
    [
      'a cycle made by rewiring',
      { add: [after('x', 'b')], rewire: [{ key: 'b', dependsOn: ['x'] }] },
      /b → x → b/,
    ],
    [
      'an unknown key',
      { add: [step('x'), after('y', 'z')] },
      /no step "z"\. The keys are: s1, a, b, x, y/,
    ],
    ['a key used twice', { add: [step('x'), step('x')] }, /used twice/],
    ['a key that is taken', { add: [step('a')] }, /already has a step "a"/],
    [
      'a live dependent of a retired step',
      { add: [step('x')], retire: [{ key: 'a' }] },
      /"b" would depend on the retired step "a"/,
    ],
    ['retiring a completed step', { retire: [{ key: 's1' }] }, /stays in the record/],
    [
      'a step that replaces itself',
      { retire: [{ key: 'b', replacedBy: 'b' }] },
      /cannot replace itself/,
    ],
    ['rewiring a running step', { rewire: [{ key: 'a', dependsOn: [] }] }, /already started/],
    ['retrying a running step', { retry: [{ key: 'a' }] }, /"a" is running/],
    [
      'a verifier that writes',
      { add: [step('x', { role: 'Verifier', writes: true })] },
      /is read-only: set writes to false/,
    ],
    [
      'more steps than the limit',
      { add: Array.from({ length: 998 }, (_, n) => step(`n${n}`)) },
      /at most 1000 steps/,
    ],
    ['no change at all', { reason: 'Because.' }, /changes nothing/],
  ] as const) {
    it(`is refused whole for ${fault}`, async () => {
      const before = t.task;
      assertRefused(await t.call('coordinator', replan(change)), message);
      assert.equal(t.task, before);
    });
  }

  it('moves dependents to a replacement, which waits for the retired writer to stop', async () => {
    await t.call(
      'coordinator',
      replan({ add: [step('x')], retire: [{ key: 'a', replacedBy: 'x' }] }),
    );
    assert.deepEqual(states(), { s1: 'completed', a: 'retired', b: 'waiting', x: 'queued' });
    await t.call('a', report());
    await t.call('x', report());
    assert.deepEqual(states(), { s1: 'completed', a: 'retired', b: 'running', x: 'completed' });
  });

  it('keeps each role to its own tools, and a worker to its own instructions', async () => {
    assertRefused(await t.call('a', plan(step('x'))), /not yours/);
    assertRefused(await t.call('a', finish()), /not yours/);
    assertRefused(await t.call('coordinator', report()), /no step of your own/);
    const inspect = { tool: 'taskwright_inspect', args: { key: 'b' } };
    assert.match((await t.call('coordinator', inspect)).text, /Do b\./);
    assert.doesNotMatch((await t.call('a', inspect)).text, /Do b\./);
  });

  it('takes one report a step, from its own worker', async () => {
    await t.call('a', report({ key: 'b' }));
    assertRefused(await t.call('a', report({ outcome: 'failed' })), /already has its result/);
    assert.deepEqual(states(), { s1: 'completed', a: 'completed', b: 'running' });
  });
});
