import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { accessibilityViolations, waitFor } from '../../../dev/editor';
import { finish } from '../../../dev/model/moves';
import { sampleScript } from '../../../dev/model/sample-script';
import { useSharedFlow } from '../../support/flow';

const title = 'Fix the total in src/cart.js';
const goal = `${title}. It ignores quantities, and one test fails.`;

describe('the main job in the editor', () => {
  const flow = useSharedFlow(1, sampleScript);

  it('shows an error beside its field, and keeps the draft across a reload', async () => {
    const { window, page } = flow;
    await window.sidebar().getByRole('button', { name: 'Create Task' }).last().waitFor();
    await window.command('Taskwright: Create Task');
    await flow.button('Create').click();
    await page.getByRole('alert').getByText('Say what the task should do.').waitFor();
    await flow.textbox('What should the task do?').fill(goal);
    await page.getByRole('alert').waitFor({ state: 'detached' });
    await waitFor('the title', async () => (await flow.textbox('Title').inputValue()) === title);
    await window.reload();
    assert.equal(await flow.textbox('What should the task do?').inputValue(), goal);
    await window.screenshot('form');
  });

  it("offers OpenCode's models in a searchable list", async () => {
    const { window, page } = flow;
    await page.getByText('Options').click();
    await flow.button(/^Coordinator model/).click();
    await window.quickInput().fill('m2');
    await window.pick('scripted/m2');
    await flow.button('Coordinator model: scripted/m2').waitFor();
    await window.screenshot('form-options');
    assert.deepEqual(await accessibilityViolations(page), []);
  });

  it('creates one Prepared task on a double click, and asks no model', async () => {
    await flow.button('Create').dblclick();
    await flow.rowSays(title, 'Prepared');
    assert.equal((await flow.window.rows()).length, 1);
    assert.equal(flow.model.requests.length, 0);
  });

  it('fixes the bug on disk with a diamond-shaped plan', async () => {
    const { window } = flow;
    await window.inlineAction(title, 'Start');
    await flow.rowSays(title, /\d\/4/);
    await flow.rowSays(title, '+1 −1 · 1 file · Ready');
    await window.expand(title);
    await window.row('Review the change').locator('.codicon-check').waitFor();
    assert.match(
      fs.readFileSync(path.join(flow.sandbox.folder, 'src/cart.js'), 'utf8'),
      /item\.price \* item\.quantity/,
    );
    assert.equal(flow.model.requests[0].model, 'm2');
    await window.notification(`Ready: ${title}`).waitFor();
    await window.clearNotifications();
  });

  it('shows a selected step with its instructions, result and links', async () => {
    const { window, page } = flow;
    await window.row('Count quantities in the total').click();
    const step = page.getByRole('region', { name: 'Selected step' });
    await step.getByText('In src/cart.js, multiply each price by its quantity.').waitFor();
    await step.getByText('now multiplies each price').waitFor();
    await step.getByRole('button', { name: 'Reproduce the wrong total' }).click();
    await step.getByText('say which test fails').waitFor();
    await flow.button(/^Count quantities in the total\s*Completed/).click();
    await step.getByText('exit 0 · with the change').waitFor();
  });

  it('has an accessible overview and report in every theme', async () => {
    const { window, page } = flow;
    for (const theme of ['high-contrast', 'high-contrast-light', 'dark', 'light'] as const) {
      await window.setTheme(theme);
      await window.inlineAction(title, 'Open Report');
      await flow.button('Copy Markdown').waitFor();
      await page.getByText('(expected 2550, got 1650) and passes with it').waitFor();
      await window.screenshot(`report-${theme}`);
      assert.deepEqual(await accessibilityViolations(page), [], `report, ${theme}`);
      await window.tab(title).click();
      await page.getByRole('region', { name: 'Selected step' }).waitFor();
      await window.screenshot(`overview-${theme}`);
      assert.deepEqual(await accessibilityViolations(page), [], `overview, ${theme}`);
    }
  });

  it('finds everything there after a reload', async () => {
    const { window, page } = flow;
    await window.reload();
    await flow.rowSays(title, '+1 −1 · 1 file · Ready');
    await page
      .getByRole('region', { name: 'Selected step' })
      .getByText('now multiplies each price')
      .waitFor();
    await window.tab(`Report: ${title}`).click();
    await page.getByText('RED observed, then GREEN').waitFor();
  });

  it('opens the changes, a file and a conversation from the report and the tree', async () => {
    const { window, page } = flow;
    await flow.button('Review Changes').click();
    await window.page.locator('.multiDiffEditor').getByText('item.quantity').first().waitFor();
    await window.screenshot('changes');
    await window.tab(`Report: ${title}`).click();
    await page.getByRole('link', { name: 'src/cart.js' }).first().click();
    await window.tab('cart.js').waitFor();
    await window.contextMenu(title, 'Open Conversation');
    await flow.button(/^Taskwright: You are the coordinator/).click();
    await page.getByText(goal).waitFor();
    await flow.act('Open in OpenCode');
    await window.tab(/^OpenCode/).waitFor();
    // OpenCode's screen would keep a core busy through the next test.
    await window.command('Terminal: Kill All Terminals');
  });

  it('starts a task from a selection', async () => {
    const { window } = flow;
    await window.tab('cart.js').click();
    await window.command('Select All');
    await window.contextMenu(
      window.textEditor().locator('.view-line span span').first(),
      'Create Task from Selection',
    );
    assert.match(
      await flow.textbox('Notes').inputValue(),
      /^From src\/cart\.js:1:\n```\n[^]*item\.quantity/,
    );
    await flow.textbox('What should the task do?').fill('Add a discount.');
    flow.model.script = () => finish();
    // The form starts nothing before it has shown the checks that the task will run.
    await flow.page.getByRole('checkbox', { name: 'Run npm test' }).waitFor();
    await flow.textbox('What should the task do?').press('Control+Enter');
    await flow.rowSays('Add a discount', 'Ready');
  });
});
