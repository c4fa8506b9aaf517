import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { accessibilityViolations, waitFor } from '../../../dev/editor';
import { useSharedFlow } from '../../support/flow';

describe('defaults and briefs in the editor', () => {
  const flow = useSharedFlow(2);
  const file = (name: string) => path.join(flow.sandbox.folder, name);
  const role = (name: string) => flow.page.getByRole('group', { name, exact: true });
  const stored = (key: string) =>
    JSON.parse(fs.readFileSync(flow.editor.profile.settingsFile, 'utf8'))[`taskwright.${key}`];
  const chooseModel = async (name: string, model: string) => {
    await flow.pickModel(`${name} model`, model);
    await flow.button(`${name} model: ${model}`).waitFor({ timeout: 60_000 });
  };

  it('saves each choice at once, and a playbook inherits, customises and reverts', async () => {
    await flow.window.command('Taskwright: Edit Defaults');
    await flow.page.getByText('Effective depth: 1.').waitFor({ timeout: 120_000 });
    await chooseModel('Coordinator', 'scripted/m2');
    await flow.choose('Applies to', 'Flexible');
    await role('Coordinator').getByText('Global', { exact: true }).waitFor();
    await flow.choose('Coordinator thinking level', 'high');
    await flow.button('Revert Coordinator to Global').waitFor();
    assert.deepEqual(stored('playbookProfiles'), {
      flexible: { coordinator: { model: 'scripted/m2', variant: 'high' } },
    });
    await flow.window.screenshot('defaults');
    assert.deepEqual(await accessibilityViolations(flow.page), []);
    await flow.button('Revert Coordinator to Global').click();
    await role('Coordinator').getByText('Global', { exact: true }).waitFor();
  });

  it("keeps OpenCode's default apart from Global, and resets only the scope shown", async () => {
    await chooseModel('Coordinator', 'OpenCode default');
    assert.deepEqual(stored('playbookProfiles'), { flexible: { coordinator: {} } });
    await flow.button('Reset').click();
    assert.match(await flow.window.answerModal('Reset'), /Flexible playbook/);
    await flow.button('Coordinator model: scripted/m2').waitFor();
    assert.deepEqual(
      [stored('playbookProfiles'), stored('profiles')],
      [undefined, { coordinator: { model: 'scripted/m2' } }],
    );
  });

  // This also leaves the shared editor with no defaults. It would not notice an edit to the file.
  it('resets the choices for all tasks', async () => {
    await flow.choose('Applies to', 'All tasks');
    await role('Coordinator').getByText('Global', { exact: true }).waitFor({ state: 'detached' });
    await flow.button('Reset').click();
    assert.match(await flow.window.answerModal('Reset'), /all tasks/);
    await flow.button('Coordinator model: OpenCode default').waitFor();
    assert.equal(stored('profiles'), undefined);
  });

  it('follows hand edits, and shows the stored value again when a save fails', async () => {
    const { page } = flow;
    const settings = file('.vscode/settings.json');
    fs.mkdirSync(path.dirname(settings));
    fs.writeFileSync(settings, '{"taskwright.profiles": {"worker": {"model": "m1"}}}');
    await page.getByText('The setting taskwright.profiles.worker.model is not valid.').waitFor();
    fs.writeFileSync(settings, '{"taskwright.delegation": "independent" oops}');
    await page.getByText('which you can type into').waitFor();
    await flow.choose('Task conversations', 'Subagents');
    await page.getByText('That was not saved.').waitFor();
    const dropdown = page.getByRole('combobox', { name: 'Task conversations' });
    await dropdown.locator('.selected-value').getByText('Independent').waitFor();
    assert.equal(await flow.button('Reload').count(), 0);
    fs.rmSync(settings);
    await flow.window.clearNotifications();
  });

  it('saves the depth on Enter and on Inherit, and not on Escape or when it is invalid', async () => {
    const depth = flow.textbox('Subagent nesting depth');
    await depth.fill('7');
    await depth.press('Escape');
    await waitFor('the field to empty', async () => (await depth.inputValue()) === '');
    await depth.fill('two');
    await depth.press('Tab');
    await flow.page.getByText('The depth is a whole number').waitFor();
    assert.equal(fs.existsSync(file('opencode.json')), false);
    await depth.fill('3');
    await depth.press('Enter');
    await flow.page.getByText('Effective depth: 3.').waitFor({ timeout: 120_000 });
    await flow.button('Inherit').click();
    await flow.page.getByText('Effective depth: 1.').waitFor({ timeout: 120_000 });
    assert.equal(fs.existsSync(file('opencode.json')), false);
  });

  it('flags an agent that the chosen kind of conversations does not offer', async () => {
    const flag = role('Worker').getByRole('alert').getByText('“general” is a subagent');
    await flow.choose('Worker agent', 'general');
    await flow.choose('Task conversations', 'Independent');
    await flag.waitFor();
    await flow.choose('Task conversations', 'Subagents');
    await flag.waitFor({ state: 'detached' });
    await flow.choose('Worker agent', 'OpenCode default');
  });

  it('saves a brief from the form, and fills another form from it', async () => {
    const { window, page } = flow;
    await flow.openForm('Update the dependencies.');
    await flow.button('Save as Brief').click();
    await window.quickInput().fill('Weekly update');
    await window.quickInput().press('Enter');
    await window.pick('For me');
    await window.notification('Saved the brief').waitFor();
    await window.command('View: Close Editor');
    await flow.button('Rename Weekly update').waitFor();
    await flow.openForm('');
    await page.getByText('Options').click();
    await flow.button('Start from a saved brief').click();
    await window.pick('Weekly update');
    await waitFor(
      'the title',
      async () => (await flow.textbox('Title').inputValue()) === 'Update the dependencies',
    );
    assert.deepEqual([await window.rows(), flow.model.requests], [[], []]);
  });

  it('imports a file as Windows saves it, and shows its required checks in the open', async () => {
    const { window, page } = flow;
    const text =
      '\uFEFF// Ours\r\n{"briefs": [{"name": "Café", "goal": "Go.", "requiredChecks": ["make all"],}]}';
    fs.writeFileSync(file('old.json'), text.slice(1), 'latin1');
    await window.command('Taskwright: Import Briefs…');
    await window.quickPickItem('old.json').click();
    await window.notification('old.json is not UTF-8').waitFor();
    fs.writeFileSync(file('team.json'), text, 'utf16le');
    await window.command('Taskwright: Import Briefs…');
    await window.quickPickItem('team.json').click();
    await window.notification('Imported 1 brief.').waitFor();
    await flow.button('Start from a saved brief').click();
    await window.pick('Café');
    await page.getByText('Options').click();
    await page
      .getByRole('status')
      .filter({ hasText: 'This brief was imported' })
      .getByText('make all')
      .waitFor();
    await window.screenshot('imported-brief');
  });
});
