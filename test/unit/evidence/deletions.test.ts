import assert from 'node:assert/strict';
import { deletionIn } from '../../../src/engine/evidence/deletions';

const committed = 'function total(items) {\n  return sum(items);\n}\n';
const fixed = committed.replace('sum(items)', 'sum(items, byQuantity)');
const discount =
  'function discount(price, rate) {\n  const off = price * rate;\n  return price - off;\n}\n';
const shipping = 'function shipping(weight) {\n  return weight > 5 ? 700 : 400;\n}\n';
const helper = 'function byQuantity(item) {\n  return item.cost * item.quantity;\n}\n';

describe("A task's change to the user's uncommitted lines", () => {
  const deletions: [string, string, string, string][] = [
    ['drops a function', committed + discount, fixed, fixed + discount],
    [
      'keeps one line of many',
      `${committed}// Note\n${discount}${shipping}`,
      `${fixed}// Note\n`,
      `${fixed}// Note\n${discount}${shipping}`,
    ],
    [
      'drops one function of two',
      committed + discount + shipping,
      fixed + shipping,
      fixed + discount + shipping,
    ],
    [
      'puts an unrelated function in its place',
      committed + discount,
      committed + helper,
      committed + discount + helper,
    ],
    ['reverts a line', fixed, committed, fixed],
    [
      'drops a comment beside its own edit',
      committed.replace('{\n', '{\n  // Ask finance\n'),
      fixed,
      fixed.replace('{\n', '{\n  // Ask finance\n'),
    ],
    [
      'brings back lines that the user had deleted',
      'function total(items) {\n}\n',
      committed,
      'function total(items) {\n}\n',
    ],
  ];
  for (const [what, before, now, restored] of deletions)
    it(`is a deletion when it ${what}, and can be restored beside the task's edit`, () =>
      assert.equal(deletionIn({ committed, before, now })?.restored, restored));

  it('is a deletion when it overwrites a new file with something else', () => {
    const before = 'Buy milk\nCall the bank\nBook flights\n';
    assert.equal(deletionIn({ committed: '', before, now: 'Generated\n' })?.lines.length, 3);
  });

  for (const [mine, theirs] of [
    ['- call the bank\n- pay the rent\n- book the flight\n', 'Run the tests with npm.\n'],
    ['retries: 5\ntimeout: 30\n', 'color: blue\n'],
  ])
    it(`is a deletion when it puts ${JSON.stringify(theirs)} in the place of unrelated lines`, () => {
      const texts = { committed: 'Top\n', before: `Top\n${mine}`, now: `Top\n${theirs}` };
      assert.deepEqual(deletionIn(texts)?.lines, mine.trim().split('\n'));
    });

  const ordinary: [string, string, string, string[]?][] = [
    [
      'edits a line',
      committed + discount,
      committed + discount.replace('price - off', 'Math.round(price - off)'),
    ],
    [
      'renames a function',
      committed + discount,
      committed + discount.replace('discount', 'rebate'),
    ],
    [
      'shortens a function',
      committed + discount,
      `${committed}const discount = (price, rate) => price * (1 - rate);\n`,
    ],
    ['moves it within the file', committed + discount, discount + committed],
    ['moves it to another file', committed + discount, committed, discount.split('\n')],
    [
      'indents it and changes its line endings',
      committed + discount,
      (committed + discount).replace(/^/gm, '\t').replaceAll('\n', '\r\n'),
    ],
    [
      'replaces a note with code',
      committed.replace('{\n', '{\n  // TODO\n'),
      committed.replace('{\n', '{\n  validate(items);\n'),
    ],
    ['deletes only committed lines', committed + discount, discount],
  ];
  for (const [what, before, now, elsewhere] of ordinary)
    it(`is ordinary work when it ${what}`, () =>
      assert.equal(deletionIn({ committed, before, now, elsewhere }), undefined));

  it("may drop the task's own lines", () => {
    const texts = { committed, before: committed + discount + helper, now: committed + discount };
    assert.equal(deletionIn({ ...texts, tasksOwn: helper.split('\n') }), undefined);
  });
});
