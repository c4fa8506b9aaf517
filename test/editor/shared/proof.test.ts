import assert from 'node:assert/strict';
import { accessibilityViolations } from '../../../dev/editor';
import { cast, finishTested, fixCart, plan, report, step, write } from '../../../dev/model/moves';
import { useSharedFlow } from '../../support/flow';
import { edit, nextRound } from '../../support/results';

const title = 'Count every unit';
const testOf = (name: string, assertion: string) =>
  `import assert from 'node:assert/strict';\nimport { test } from 'node:test';\nimport { addItem, total } from '../src/cart.js';\n\ntest('${name}', () => {\n  assert.${assertion};\n});\n`;
const summary = 'The total now counts quantities, and a cart takes at most 99 of a product.';

describe('proof in the editor', () => {
  const flow = useSharedFlow(
    2,
    cast({
      coordinator: [plan(step('fix')), finishTested({ summary })],
      fix: [
        [
          fixCart,
          edit('src/cart.js', 'quantity < 1', 'quantity < 1 || quantity > 99'),
          write(
            'test/units.test.js',
            testOf(
              'three teas cost three times as much',
              'equal(total([{ price: 450, quantity: 3 }]), 1350)',
            ),
          ),
        ],
        report(),
      ],
    }),
  );
  const editors = () => flow.window.page.locator('.part.editor');

  it('leads the report with the control run, and opens the output without the change', async () => {
    const { window, page } = flow;
    await flow.openForm(title);
    await flow.choose('When the result is ready', 'Keep it for my review');
    await flow.button('Create and Start').click();
    await flow.rowSays(title, 'tested');
    await window.clearNotifications();
    await window.contextMenu(title, 'Open Report');
    await flow.button('Copy Markdown').waitFor();
    await page.getByText('Tests need 1 of 2 changed parts.').waitFor();
    await page.getByText('(expected 1350, got 450) and passes with it').waitFor();
    await window.screenshot('report-proof');
    assert.deepEqual(await accessibilityViolations(page), []);
    await page.getByRole('link', { name: 'without this change' }).click();
    await page.getByText('not ok 1 - three teas cost').first().waitFor();
  });

  it('marks the part that no test needs in the diff, and asks for its test', async () => {
    const { window, model, page } = flow;
    const limit = testOf('100 are too many', 'throws(() => addItem([], {}, 100))');
    model.script = nextRound(write('test/limit.test.js', limit));
    await window.contextMenu(title, 'Review Changes');
    const mark = editors().locator('.review-comment:visible', { hasText: 'tests still pass' });
    await mark.hover();
    await window.screenshot('unneeded-part');
    await mark.getByRole('button', { name: 'Add Tests for These' }).click();
    await mark.waitFor({ state: 'detached' });
    await window.command('View: Toggle Panel Visibility');
    await window.tab(`Report: ${title}`).click();
    await page.getByText('Tests need 2 of 2 changed parts.').waitFor({ timeout: 60_000 });
  });
});
