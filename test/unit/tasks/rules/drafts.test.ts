import assert from 'node:assert/strict';
import { testSettings } from '../../../../dev/settings';
import { titleFrom } from '../../../../src/engine/model/title';
import { playbookNamed } from '../../../../src/engine/playbooks';
import { resolveDraft } from '../../../../src/engine/tasks/rules/drafts';
import { invalidField } from '../../../support/refusals';

const family = '👨‍👩‍👧';

describe('a title made from a goal', () => {
  for (const [behaviour, goal, title] of [
    ['is the first sentence', 'Fix the total. Then test it.', 'Fix the total'],
    ['keeps a question mark', 'Why is it slow? Find out.', 'Why is it slow?'],
    ['keeps paths and numbers whole', 'Use 3.14 in src/a.ts. Now.', 'Use 3.14 in src/a.ts'],
    ['ends at a Chinese full stop', '修复购物车。然后测试。', '修复购物车'],
    ['keeps Spanish marks', '¿Por qué falla? ¡Arréglalo!', '¿Por qué falla?'],
    ['reads past an abbreviation', 'Add units, e.g. kg. Then test.', 'Add units, e.g. kg'],
    [
      'reads past a Spanish abbreviation',
      'Añade unidades, p. ej. kg. Ya.',
      'Añade unidades, p. ej. kg',
    ],
    ['drops a heading mark', '\n## Fix the total\r\nDetails', 'Fix the total'],
    ['skips lines that hold only marks', '# \n```js\ntotal(items)\n```', 'total(items)'],
    ['is cut between words', 'seventeen '.repeat(9), `${'seventeen '.repeat(5)}seventeen…`],
    [
      'cuts a long one at a clause',
      'clamp() in mathutils always returns the upper bound, e.g. clamp(5, 0, 10) gives 10.',
      'clamp() in mathutils always returns the upper bound…',
    ],
    [
      'takes no comma in brackets for a clause',
      'The function in mathutils gives ten for clamp(5, 0, 10) every time',
      'The function in mathutils gives ten for clamp(5, 0, 10)…',
    ],
    ['counts an emoji as one character', family.repeat(60), family.repeat(60)],
    ['never splits an emoji', family.repeat(61), `${family.repeat(59)}…`],
  ] as const) {
    it(behaviour, () => assert.equal(titleFrom(goal), title));
  }
});

describe('a draft', () => {
  const defaults = testSettings().defaults();

  for (const [behaviour, draft, field, limit] of [
    ['a blank goal', { goal: ' \n' }, 'goal'],
    ['a goal that is not text', { goal: 7 }, 'goal'],
    ['a goal past the limit', { goal: 'x'.repeat(50_001) }, 'goal', '50,000'],
    ['notes past the limit', { notes: 'x'.repeat(50_001) }, 'notes', '50,000'],
    ['a title past the limit', { title: 'x'.repeat(61) }, 'title', '60'],
    ['a model without a provider', { profiles: { worker: { model: 'm1' } } }, 'profiles'],
    ['a negative budget', { budget: { cost: -1 } }, 'budget'],
    ['a check past the limit', { requiredChecks: ['x'.repeat(2001)] }, 'requiredChecks', '2,000'],
  ] as const) {
    it(`is refused beside the field for ${behaviour}`, () => {
      assert.throws(
        () =>
          resolveDraft({ goal: 'Fix it.', ...draft }, { defaults, findPlaybook: playbookNamed }),
        invalidField(field, undefined, limit),
      );
    });
  }

  it('is accepted at the limits, with its goal untouched', () => {
    const wording = { goal: ' x\n '.repeat(12_500), title: family.repeat(60), notes: '' };
    const { setup, ...frozen } = resolveDraft(wording, { defaults, findPlaybook: playbookNamed });
    assert.deepEqual(frozen, wording);
  });

  it('takes what it leaves open from the defaults, and adds to their required checks', () => {
    const { setup } = resolveDraft(
      { goal: 'Fix it.', requiredChecks: [' lint ', '', 'test'], budget: { cost: 2 } },
      {
        defaults: { ...defaults, requiredChecks: ['test'], profiles: { worker: { model: 'a/b' } } },
        findPlaybook: playbookNamed,
      },
    );
    assert.deepEqual(setup.requiredChecks, ['test', 'lint']);
    assert.deepEqual(setup.profiles, {
      coordinator: {},
      worker: { model: 'a/b' },
      verifier: { model: 'a/b' },
    });
    assert.deepEqual(setup.budget, { ...defaults.budget, cost: 2 });
  });
});

describe('where a draft works, and where its result goes', () => {
  const placeOf = (draft: object, { config = {}, usesWorktrees = true } = {}) => {
    const defaults = { ...testSettings().defaults(), ...config };
    const sources = { defaults, usesWorktrees, findPlaybook: playbookNamed };
    const { workIn, whenReady } = resolveDraft({ goal: 'Fix it.', ...draft }, sources).setup;
    return [workIn, whenReady];
  };

  for (const [draft, around, expected] of [
    [{}, {}, ['worktree', 'apply']],
    [{}, { usesWorktrees: false }, ['folder', undefined]],
    [{ workIn: 'worktree' }, {}, ['worktree', 'keep']],
    [{ startFrom: 'head' }, {}, ['worktree', 'keep']],
    [{ workIn: 'worktree', whenReady: 'apply' }, {}, ['worktree', 'apply']],
    [{ workIn: 'folder', whenReady: 'apply' }, {}, ['folder', undefined]],
    [{}, { config: { workIn: 'worktree' } }, ['worktree', 'keep']],
    [{}, { config: { whenReady: 'branch' } }, ['worktree', 'branch']],
    [{ workIn: 'folder' }, { config: { whenReady: 'branch' } }, ['folder', undefined]],
    [{ whenReady: 'branch' }, { config: { workIn: 'folder' } }, ['worktree', 'branch']],
  ] as const)
    it(`is ${expected.filter(Boolean).join(' and ')} for ${JSON.stringify({ draft, ...around })}`, () =>
      assert.deepEqual(placeOf(draft, around), expected));

  it('is refused for a branch from the folder', () =>
    assert.throws(
      () => placeOf({ workIn: 'folder', whenReady: 'branch' }),
      invalidField('whenReady', 'needs-worktree'),
    ));
});
