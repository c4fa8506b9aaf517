import assert from 'node:assert/strict';
import type { Locator } from 'playwright-core';
import { accessibilityViolations, waitFor } from '../../../dev/editor';
import { cast, decision, finish, replan, report, step } from '../../../dev/model/moves';
import { useSharedFlow } from '../../support/flow';

const title = 'Show hostile text';
const hostile = [
  '<script>document.title = "ran"</script><img src="x" onerror="document.title = \'ran\'">',
  '![pixel](https://tracker.invalid/pixel.png) [quit](command:workbench.action.closeFolder)',
  '[script](javascript:alert(1)) <command:workbench.action.closeFolder> $(bug)',
  `${'Unbroken'.repeat(30)} The end of it.`,
].join('\n\n');
const short = '![p](https://tracker.invalid/p) [q](command:x) <b>b</b>';

describe('every page, with hostile text from a model', () => {
  const flow = useSharedFlow(
    2,
    cast({
      coordinator: [
        replan({
          add: [step('a', { title: short, instructions: hostile, writes: false })],
          briefing: { summary: hostile },
        }),
        finish({ ...decision(`Which currency? ${short}`), summary: hostile }),
        finish({ summary: hostile, next: short }),
      ],
      a: [report({ summary: hostile })],
    }),
  );
  const live = 'img, script, a[href^="command:"], a[data-href^="command:"], a[href^="javascript:"]';
  const ask = /Which currency/;
  const pages: Record<string, () => Promise<unknown>> = {
    async overview() {
      await flow.window.row(short).click();
      await flow.page.getByRole('region', { name: 'Selected step' }).waitFor();
    },
    async answer() {
      await flow.window.row(ask).click();
      await flow.button('Send Answer').waitFor();
    },
    async report() {
      await flow.window.contextMenu(title, 'Open Report');
      await flow.button('Copy Markdown').waitFor();
    },
    async form() {
      await flow.window.command('Taskwright: Create Task');
      await flow.page.getByLabel('Daily').check();
      await flow.page.getByText('Options').click();
      await flow.button(/^Coordinator model/).waitFor();
    },
    async defaults() {
      await flow.window.command('Taskwright: Edit Defaults');
      await flow.button(/^Coordinator model/).waitFor();
    },
  };

  const tabTo = (control: Locator) =>
    waitFor(`the focus to reach ${String(control)}`, async () => {
      await flow.window.page.keyboard.press('Tab');
      return control.evaluate((element) => element.matches(':focus'));
    });

  it('creates and starts a task by keyboard alone', async () => {
    const { keyboard } = flow.window.page;
    await flow.window.command('Taskwright: Create Task');
    await flow.page.locator('textarea:focus').waitFor();
    await keyboard.type(title);
    await tabTo(flow.button('Create'));
    await keyboard.press('Enter');
    await flow.rowSays(title, 'Prepared');
    await tabTo(flow.button('Start'));
    await keyboard.press('Enter');
    await flow.window.row(ask).waitFor({ timeout: 90_000 });
    await flow.window.clearNotifications();
    await flow.window.expand(title);
  });

  it('shows it as text in tooltips', async () => {
    const { window } = flow;
    for (const row of [short, ask]) {
      await window.row(row).hover();
      const tooltip = window.page
        .locator('.monaco-hover')
        .filter({ hasText: '[q](command:x) <b>b</b>' });
      await tooltip.waitFor();
      assert.equal(await tooltip.locator(`${live}, b`).count(), 0);
      await window.page.mouse.move(900, 500);
      await tooltip.waitFor({ state: 'hidden' });
    }
  });

  for (const [name, open] of Object.entries(pages)) {
    it(`keeps the ${name} inert and accessible, at 400 px and in every theme`, async () => {
      const { window, page } = flow;
      await open();
      const main = page.locator('main');
      assert.equal(await main.locator(live).count(), 0);
      if (!['form', 'defaults'].includes(name))
        await main.getByText('<script>document.title').first().waitFor();

      await window.withEditorWidth(400, async () => {
        const widths = await main.evaluate(() => [
          innerWidth,
          document.documentElement.scrollWidth,
        ]);
        await window.screenshot(`narrow ${name}`);
        assert.ok(widths[0] === 400 && widths[1] <= 400, `It is ${widths[1]} px in ${widths[0]}.`);
        for (const theme of ['dark', 'high-contrast', 'high-contrast-light', 'light'] as const) {
          await window.setTheme(theme);
          assert.deepEqual(await accessibilityViolations(page), [], theme);
        }
      });
      await window.command('View: Close All Editors');
    });
  }

  it('takes an answer by keyboard alone', async () => {
    const { keyboard } = flow.window.page;
    await pages.answer();
    await flow.window.command('View: Focus Active Editor Group');
    await tabTo(flow.page.getByRole('radio', { name: 'Euros' }));
    await keyboard.press('Space');
    await tabTo(flow.button('Send Answer'));
    await keyboard.press('Enter');
    await flow.rowSays(title, 'Ready');
    await flow.window.inlineAction(title, 'Open Overview');
    await flow.page.getByRole('heading', { name: 'Your answers' }).waitFor();
    assert.equal(await flow.page.locator('main').locator(live).count(), 0);
  });
});
