import assert from 'node:assert/strict';
import { splitList } from '../../../src/engine/model/list';

describe('A goal that is a list', () => {
  const two = ['Fix the total', 'Round the tax'];
  const plainly = {
    dashes: '- Fix the total\n- Round the tax',
    'stars, with blank lines and CRLF': '\uFEFF* Fix the total\r\n\r\n* Round the tax\r\n',
    numbers: '1. Fix the total\n2) Round the tax',
    'a checklist': '- [ ] Fix the total\n- [] Round the tax',
    'bare boxes': '[ ] Fix the total\n[ ] Round the tax',
    'bullets from a word processor': '•\tFix the total\n•Round the tax',
    'all of it indented': '    - Fix the total\n    - Round the tax',
    'the margin of a quoted mail': '> - Fix the total\n>\n> - Round the tax',
    'a table': '| Bug |\n|---|\n| Fix the total |\n| Round the tax |',
    'an indented table with empty cells':
      '  Bug | Owner\r\n  :-- | --:\r\n  Fix the total | \r\n  | | |\r\n  Round the tax | \r\n',
    "a spreadsheet's cells": 'Bug\tOwner\r\nFix the total\t\r\nRound the tax\t\r\n',
    "a terminal's colours": '\x1b[31m- Fix the total\x1b[0m\n- Round the tax',
    'round bullets': '● Fix the total\n● Round the tax',
    'front matter': '---\ntags:\n  - work\n  - shop\n---\n\n- Fix the total\n- Round the tax',
    'an item in a comment': '- Fix the total\n<!-- Not yet:\n- Drop it\n-->\n- Round the tax',
    'a stray space': '- Fix the total\n - Round the tax',
    'an empty last item': '- Fix the total\n- Round the tax\n- ',
  };
  for (const [name, text] of Object.entries(plainly))
    it(`is split when written with ${name}`, () => {
      assert.deepEqual(splitList(text), { goals: two, context: '', done: 0, isPlainlyList: true });
    });

  it("leads each row of a table with its phrase, and names the row's other cells", () => {
    const table = [
      '# Bugs',
      '| ID | Done | Bug | Expected |',
      '|----|------|-----|----------|',
      '| B-1 | [ ] | The total is wrong | `a \\| b` is 3<br>in cents |',
      '| B-2 | [x] | The tax is wrong | |',
      '| B-3 | [ ] | The name is cut | |',
      'Add tests to all.',
    ];
    assert.deepEqual(splitList(table.join('\n')), {
      goals: [
        'The total is wrong\n\nID: B-1\nExpected: `a | b` is 3\nin cents',
        'The name is cut\n\nID: B-3',
      ],
      context: '# Bugs\nAdd tests to all.',
      done: 1,
      isPlainlyList: false,
    });
  });

  it('makes no task of a table with no rows, and keeps a table under an item in that item', () => {
    assert.deepEqual(splitList('| Bug |\n|---|').goals, []);
    assert.deepEqual(splitList('- Total\n  | a |\n  |---|\n  | 1 |\n- Tax').goals, [
      'Total\n| a |\n|---|\n| 1 |',
      'Tax',
    ]);
  });

  it('takes a table of data, or one in a code block, as notes for the list beside it', () => {
    const data = '| a | b |\n|---|---|\n| 1 | 2 |';
    for (const table of [data, '```\n| Bug |\n|---|\n| Total |\n```']) {
      const { goals, context } = splitList(`${table}\n\n- Total\n- Tax`);
      assert.deepEqual([goals, context], [['Total', 'Tax'], table]);
    }
  });

  it('prefers a column that is headed as a title, and ends a table where its rows do', () => {
    const { goals, context } = splitList(
      '| Bug | Steps | Title |\n|-|-|-|\n| B-1 | Open the cart twice | Total |\nRun a | b after each.',
    );
    assert.deepEqual(
      [goals, context],
      [['Total\n\nBug: B-1\nSteps: Open the cart twice'], 'Run a | b after each.'],
    );
  });

  it('finds a list that a mail quotes, and keeps a quotation under an item', () => {
    const { goals, context } = splitList('On Monday you wrote:\n> - Total\n> - Tax');
    assert.deepEqual([goals, context], [['Total', 'Tax'], 'On Monday you wrote:']);
    assert.deepEqual(splitList('- Total\n  > - said\n- Tax').goals, ['Total\n> - said', 'Tax']);
  });

  it('leaves out a row whose status is done', () => {
    const { goals, done } = splitList(
      '| Bug | Status |\n|-|-|\n| Old | Done |\n| Older | ✅ |\n| A | ✅ Done |\n| B | **Completed** |\n| New | Not done |',
    );
    assert.deepEqual([goals, done], [['New\n\nStatus: Not done'], 4]);
  });

  it('keeps what is only partly done, or may not be done', () => {
    const partial = ['50% done', 'Complete: 80%', '99.5% done', '3/5 done', 'Done (3 / 5)'];
    const doubted = ['Fixed?', '~~Done~~', '[ ] Done', '☐ Done', '❌ Fixed'];
    for (const label of [...partial, ...doubted]) {
      assert.equal(
        splitList(`| Bug | Status |\n|-|-|\n| Total | ${label} |`).goals.length,
        1,
        label,
      );
      assert.deepEqual(splitList(`## ${label}\n- Total`).goals, ['Total']);
    }
    const dated = ['Done 1/2/2030', 'Done 14/3', 'Done 03/2030'];
    const whole = ['100% done', 'Done 100.0%', 'Done (5/5)'];
    for (const label of ['Done (3)', '2. Done', '[x] Done', "❌ Won't fix", ...dated, ...whole])
      assert.deepEqual(splitList(`## ${label}\n- Total`).goals, [], label);
  });

  it('knows copied cells by a Status heading, and takes a legend as notes', () => {
    const cells = 'Key\tName\tStatus\n1\tThe total is wrong\tOpen\n2\tThe tax is wrong\tDone';
    assert.deepEqual(splitList(cells).goals, ['The total is wrong\n\nKey: 1\nStatus: Open']);
    const legend = '| Priority | Meaning |\n|-|-|\n| P1 | Now |';
    const { goals, context } = splitList(`| Bug |\n|-|\n| Total |\n\n${legend}`);
    assert.deepEqual([goals, context], [['Total'], legend]);
  });

  it('keeps a comment that is in an item or in code', () => {
    const goals = ['Remove <!-- this -->', 'Print\n```\n<!-- that -->\n```'];
    assert.deepEqual(splitList(`- ${goals.join('\n- ')}`).goals, goals);
  });

  it('leaves out the sections that are done or given up, and tells each item its own heading', () => {
    const { goals, context, done } = splitList(
      "# Bugs\n## Cart\n- Total\n## ✅ Done\n- Header\n### May\n- Footer\n## Shop\n- Tax\n- [x] Name\n## Won't do\n- Drop it",
    );
    assert.deepEqual(
      [goals, context, done],
      [['Total\n\nListed under: Cart', 'Tax\n\nListed under: Shop'], '# Bugs\n## Cart\n## Shop', 4],
    );
  });

  it('makes a task of each headed text, and none of a heading above plain lines', () => {
    for (const top of ['# Bugs', '# Bugs\n\nFrom May.', 'From May.']) {
      const { goals, context } = splitList(
        `${top}\n\n## Total\n\nIt is low.\n\n### Seen\nTwice.\n## Name\n## Login\nIt hangs.`,
      );
      assert.deepEqual(
        [goals, context],
        [['Total\n\nIt is low.\n\n### Seen\nTwice.', 'Name', 'Login\n\nIt hangs.'], top],
      );
    }
    assert.deepEqual(splitList('## Total\n### Steps\nAdd.\n## Tax\n### Steps\nPay.').goals, [
      'Total\n\n### Steps\nAdd.',
      'Tax\n\n### Steps\nPay.',
    ]);
    const { goals, context } = splitList('# To do\n\nFix the total\nRound the tax\n');
    assert.deepEqual([goals, context], [two, '# To do']);
  });

  it('does not guess between headings and the numbers that start again under each', () => {
    const { goals, ambiguity } = splitList('## Total\n1. Add\n2. Look\n\n## Login\n1. Open');
    assert.deepEqual([goals, ambiguity], [[], 'headings']);
    assert.equal(splitList('## Cart\n1. Total\n## Shop\n2. Tax').goals.length, 2);
  });

  it('does not guess between a table and a list', () => {
    for (const text of [
      '| Bug |\n|---|\n| Total |\n\n- Keep the API',
      'Print this:\n| a | b |\n|---|---|\n| 1 | 2 |\n\nRound the tax',
    ]) {
      const { goals, ambiguity } = splitList(text);
      assert.deepEqual([goals, ambiguity], [[], 'table']);
    }
  });

  it('takes the rows of a table under one line of introduction, whatever its headings', () => {
    for (const gap of ['\n', '\n\n'])
      for (const bug of ['Login broken', '合計が間違っている']) {
        const { goals, context } = splitList(`Bugs:${gap}| # | What |\n|-|-|\n| 1 | ${bug} |`);
        assert.deepEqual([goals, context], [[`${bug}\n\n#: 1`], 'Bugs:']);
      }
  });

  it("takes a cell as the row's tick only under a heading of state, or none", () => {
    const { goals, done } = splitList(
      '| | Bug | Reproduced | Expected |\n|-|-|-|-|\n| | Total | [x] | [] |\n| [x] | Tax | | |',
    );
    assert.deepEqual([goals, done], [['Total\n\nReproduced: [x]\nExpected: []'], 1]);
  });

  it("loses no row of a spreadsheet's cells without headings, and keeps a cell's lines together", () => {
    const rows = ['Bug\tThe total is wrong', 'Feature\tRound the tax'];
    assert.deepEqual(splitList(`${rows.join('\n')}\n`).goals, rows);
    assert.deepEqual(
      splitList('Bug\tSteps\r\nThe total\t"1. Add\r\n2. ""Pay"" now"\r\n"Tax" is off\t"No"').goals,
      ['The total\n\nSteps: 1. Add\n2. "Pay" now', '"Tax" is off\n\nSteps: "No"'],
    );
  });

  it('leaves out what is ticked, and keeps a heading as context', () => {
    assert.deepEqual(
      splitList('# Bugs\n- [x] Old\n- [ ] Fix the total\n- [X] Older\n- Round the tax'),
      {
        goals: two,
        context: '# Bugs',
        done: 2,
        isPlainlyList: true,
      },
    );
  });

  it('leaves out what is struck through, but nothing that has an open box under it', () => {
    const { goals, done } = splitList(
      '- ~~Old~~\n- [x] Cart\n  - [ ] Tax\n- [x] Shop\n  - [x] Name',
    );
    assert.deepEqual([goals, done], [['Cart\n- [ ] Tax'], 2]);
  });

  it('gives a closing sentence to every task, unless items have such lines of their own', () => {
    assert.equal(splitList('- Total\n- Tax\nAdd tests to all.').context, 'Add tests to all.');
    assert.deepEqual(splitList('- Total\nSeen in May.\n- Tax\nSeen in June.').goals, [
      'Total\nSeen in May.',
      'Tax\nSeen in June.',
    ]);
  });

  it('keeps details, inner lists and code with their item', () => {
    const text =
      '1. Fix the total\n   - with quantities\n\n   It is in cents.\n```\n- not an item\n\n# nor a heading\n```\n2. Round the tax\nto cents';
    assert.deepEqual(splitList(text).goals, [
      'Fix the total\n- with quantities\n\nIt is in cents.\n```\n- not an item\n\n# nor a heading\n```',
      'Round the tax\nto cents',
    ]);
  });

  it('is only offered for a goal with parts, and for plain lines or paragraphs', () => {
    const offered = (goals: string[], context = '') => ({
      goals,
      context,
      done: 0,
      isPlainlyList: false,
    });
    assert.deepEqual(
      splitList('Tidy the cart:\n- Fix the total\n- Round the tax\n\nKeep the API.'),
      offered(two, 'Tidy the cart:\nKeep the API.'),
    );
    assert.deepEqual(splitList('Fix the total\nRound the tax\n'), offered(two));
    assert.deepEqual(
      splitList('Fix\nthe total\n\nRound the tax'),
      offered(['Fix\nthe total', two[1]]),
    );
    assert.deepEqual(splitList('-1 is returned\n3.14 is not').goals, [
      '-1 is returned',
      '3.14 is not',
    ]);
  });
});
