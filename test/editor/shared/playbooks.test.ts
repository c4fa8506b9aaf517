import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { accessibilityViolations, waitFor } from '../../../dev/editor';
import { sampleScript } from '../../../dev/model/sample-script';
import { useSharedFlow } from '../../support/flow';

describe('playbooks in the editor', () => {
  const flow = useSharedFlow(2, sampleScript);
  const cart = () => fs.readFileSync(path.join(flow.sandbox.folder, 'src/cart.js'), 'utf8');
  const fill = async (title: string, playbook: string, whenReady?: string) => {
    await flow.openForm(title);
    await flow.choose('Playbook', playbook);
    if (whenReady) await flow.choose('When the result is ready', whenReady);
  };
  const start = async (title: string) => {
    await flow.button('Create').click();
    await flow.window.inlineAction(title, 'Start');
    await flow.window.row(title).click();
  };
  const answer = async (title: string, question: RegExp, choice: RegExp) => {
    await flow.window.row(question).click({ timeout: 90_000 });
    await flow.window.answerPage();
    await flow.page.getByRole('radio', { name: choice }).check();
    await flow.window.screenshot(`${title} question`);
    await flow.button('Send Answer').click();
    await flow.window.row(title).click();
  };
  const look = async (title: string, text: string) => {
    await flow.window.notification(`Ready: ${title}`).waitFor({ timeout: 120_000 });
    await flow.window.clearNotifications();
    await flow.page.getByText(text).first().scrollIntoViewIfNeeded();
    await flow.window.screenshot(title);
    assert.deepEqual(await accessibilityViolations(flow.page), []);
    // No artifact is shown as JSON.
    assert.doesNotMatch(await flow.page.locator('body').innerText(), /{\s*"/);
  };

  it("shows Explore's map, and who decided what", async () => {
    await fill('Explore totals', 'Explore');
    await flow.page.getByText('Find the route to a goal without building it.').waitFor();
    await start('Explore totals');
    await answer('Explore totals', /Where should quantities/, /In the total/);
    await look('Explore totals', 'You chose In the total');
    for (const name of ['Facts', 'Prototypes'])
      await flow.page.getByRole('heading', { name }).waitFor();
  });

  it("shows Debug's findings, and discards its worktree after a question", async () => {
    await fill('Debug totals', 'Debug', 'Keep it for my review');
    await start('Debug totals');
    await look('Debug totals', 'The other tests have names.');
    await flow.act('Discard…');
    assert.match(await flow.window.answerModal('Discard'), /permanently removed/);
    await flow.page.getByText('Separate worktree: discarded').waitFor();
    await flow.rowSays('Debug totals', 'Changes discarded');
  });

  it("asks for Deliver's approval, and lists the evidence for each criterion", async () => {
    await fill('Deliver totals', 'Deliver', 'Keep it for my review');
    await start('Deliver totals');
    await flow.window.row(/Approve this change request/).click({ timeout: 90_000 });
    await flow.window.answerPage();
    await flow.page.getByRole('radio', { name: 'Ask for changes' }).check();
    await flow.button('Send Answer').click();
    await flow.page.getByRole('alert').getByText('Say what you want instead.').waitFor();
    await flow.textbox('What do you want instead?').fill('Mind the cents.');
    await flow.button('Send Answer').click();
    await flow.page.getByText('You chose: Ask for changes: Mind the cents.').waitFor();
    await flow.window.row('Deliver totals').click();
    await flow.page.getByText('You asked: Mind the cents.').first().waitFor();
    await answer('Deliver totals', /Approve this change request/, /^Approve/);
    await look('Deliver totals', 'The total is 2550 cents.');
  });

  it('compares two models, and applies the better result', async () => {
    const { page, window } = flow;
    await fill('Compare totals', 'Compare two models');
    assert.equal(await page.getByRole('combobox', { name: 'Work in' }).count(), 0);
    await flow.pickModel('Model B', 'scripted/m1');
    await flow.pickModel('Model A', 'scripted/m1');
    await page.getByRole('alert').getByText('must differ').waitFor();
    await flow.pickModel('Model A', 'scripted/m2');
    await page.getByText('may favour its own work').waitFor();
    await window.screenshot('Compare form');
    await start('Compare totals');
    await look('Compare totals', 'did better, in both orders');
    assert.equal(await page.getByRole('meter', { name: /^Model/ }).count(), 4);
    await flow.rowSays('Compare totals', 'Model B won · +1 −1 · 1 file');
    assert.equal(await page.getByText('In both orders: Both diffs are a few lines.').count(), 1);

    assert.doesNotMatch(cart(), /price \* item/);
    await window.contextMenu('Compare totals', 'Apply Changes…');
    await window
      .quickPickItem('Model B')
      .and(window.page.locator('.focused'))
      .filter({ hasText: /won in both orders · scripted\/m1.*npm test: passed/ })
      .waitFor();
    await window.screenshot('Compare choice');
    await window.pick('Model B');
    assert.match(await window.answerModal('Apply'), /1 file will change/);
    await waitFor('the fix in the folder', () => cart().includes('price * item'));
    await flow.rowSays('Compare totals', 'Model B applied');
    await window
      .notification('Model B applied')
      .getByRole('button', { name: 'Discard Model A…' })
      .click();
    await window.answerModal('Discard');
    await page.getByText(/Model A: lost in both orders.*discarded/).waitFor();
  });
});
