import assert from 'node:assert/strict';
import { accessibilityViolations } from '../../../dev/editor';
import { cast, decision, finish, shell } from '../../../dev/model/moves';
import { useSharedFlow } from '../../support/flow';

describe('An unattended task in the editor', () => {
  const flow = useSharedFlow(1);

  it('shows what the sandbox allows, waits out the provider, lists what was denied, and goes on with Allow and Continue', async () => {
    const { window, page, model, editor } = flow;
    const title = 'Look over the cart at night';
    const read = shell('cat /etc/hostname');
    const summary = 'The cart looks sound.\n\nAssumed: prices are in euros.';
    const script = cast({
      coordinator: [read, finish(decision('Which currency?')), finish({ summary }), read, finish()],
    });
    let isDown = true;
    model.script = (request) => (isDown ? { status: 503, message: 'Overloaded' } : script(request));
    editor.profile.updateSettings({ 'taskwright.sandbox.allowWrite': ['~/tool-data'] });
    try {
      await flow.openForm(title);
      await page.getByRole('checkbox', { name: 'Run unattended' }).check();
      await page.getByText('~/tool-data').waitFor();
      await window.screenshot('unattended-form');
      assert.deepEqual(await accessibilityViolations(page), []);
      await flow.button('Create and Start').click();
      await flow.rowSays(title, 'Waiting for scripted to come back');
      await window.screenshot('unattended-waiting');
      isDown = false;

      await flow.rowSays(title, 'Ready');
      await page.getByText('The model says: prices are in euros.').waitFor();
      await window.screenshot('unattended-report');
      await flow.act('Allow and Continue…');
      await window.page.locator('.quick-input-widget').getByText('cat /etc/hostname').waitFor();
      await window.screenshot('unattended-allow');
      await window.page.keyboard.press('Enter');
      await page.getByText('which you have allowed since').waitFor();
      await page.getByText('Round 2: after you allowed what was denied').waitFor();
      await flow.rowSays(title, 'Ready');
    } finally {
      editor.profile.updateSettings({ 'taskwright.sandbox.allowWrite': undefined });
    }
  });
});
