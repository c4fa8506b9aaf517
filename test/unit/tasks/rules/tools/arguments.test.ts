import assert from 'node:assert/strict';
import { checks, risk, step } from '../../../../../dev/model/moves';
import { toolSchemas } from '../../../../../src/engine/prompts/tools';
import { parseArguments } from '../../../../../src/engine/tasks/rules/tools/arguments';

const done = { outcome: 'completed', summary: 'Done.' };
const report = (more: object) =>
  parseArguments(toolSchemas.taskwright_report, { ...done, ...more });
const plan = (args: unknown) => parseArguments(toolSchemas.taskwright_plan, args);

describe('tool arguments', () => {
  for (const [slip, sent, meant] of [
    ['a list sent as JSON text', { checks: '[{"command":"make"}]' }, checks('make')],
    ['a list of bare commands', { checks: ['make', 'lint'] }, checks('make', 'lint')],
    ['one item in place of a list', { checks: 'make' }, checks('make')],
    ['"none" for an empty list', { risk: 'None' }, { risk: [] }],
    ['a quoted number', { risk: [{ item: '2', reason: 'Auth' }] }, risk(2, 'Auth')],
    ['nulls and blanks for what is absent', { risk: null, decision: '' }, {}],
    ['false for not skipped', { checks: [{ command: 'make', skipped: false }] }, checks('make')],
    [
      '"false" for not skipped',
      { checks: [{ command: 'make', skipped: 'false' }] },
      checks('make'),
    ],
    [
      'another spelling of an outcome',
      { outcome: 'Needs_Decision' },
      { outcome: 'needs-decision' },
    ],
    [
      'a status that the model gave a check',
      { checks: [{ command: 'make', status: 'passed' }] },
      checks('make'),
    ],
  ] as const) {
    it(`forgive ${slip}`, () => assert.deepEqual(report(sent), { ...done, ...meant }));
  }

  it('forgive snake case, a numeric key and a quoted boolean in a plan', () => {
    assert.deepEqual(plan({ add: step('a', { depends_on: 1, writes: 'false' }) }), {
      add: [step('a', { dependsOn: ['1'], writes: false })],
    });
  });

  for (const [fault, parse, message] of [
    ['an unknown outcome', () => report({ outcome: 'great' }), /outcome: .*"completed"/],
    ['a blank summary', () => report({ summary: ' ' }), /summary must not be empty/],
    ['a summary past the limit', () => report({ summary: 'x'.repeat(50_001) }), /50,000/],
    ['an unknown risk item', () => report(risk(7)), /risk\[0\]\.item/],
    [
      'a field that a plan does not have',
      () => plan({ add: [step('a', { after: ['b'] })] }),
      /add\[0\].*after/,
    ],
    ['a key with a space', () => plan({ add: [step('a b')] }), /without spaces/],
    ['text in place of an object', () => plan('do it'), /nothing was done/],
  ] as const) {
    it(`are refused for ${fault}`, () => assert.throws(parse, { name: 'Refusal', message }));
  }

  it('are refused with what is missing, and with the keys that would fit', () => {
    assert.throws(
      () => parseArguments(toolSchemas.taskwright_plan, { steps: [], retire: [{ id: 'a' }] }),
      /retire\[0\]\.key: It is missing[^]*"id"\. The keys are: key, replacedBy[^]*"steps"\. The keys are: add,/,
    );
  });
});
