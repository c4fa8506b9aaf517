import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { accessibilityViolations, waitFor } from '../../dev/editor';
import { cast, finish } from '../../dev/model/moves';
import { useFlow } from '../support/flow';

describe("a team's files and usage in the editor, from a browser in New York", () => {
  const flow = useFlow(cast({ coordinator: [finish()] }), {
    timezone: 'America/New_York',
    settings: { 'taskwright.monthlyLimit': 0.001, 'taskwright.notifications.ready': false },
  });
  const file = (name: string) => path.join(flow.sandbox.folder, name);
  const problem = (text: string | RegExp) =>
    flow.window.page.locator('.markers-panel .monaco-list-row', { hasText: text });
  const valueOf = (name: string) => flow.textbox(name).inputValue();

  it('sets the repository up, and puts a mistake on its line until it is mended', async () => {
    const { window } = flow;
    await window.command('Taskwright: Set Up This Repository');
    await window.pick('Write the config and two examples');
    await window.notification('Wrote 5 files').waitFor();
    // VS Code misses a change to a file that it is still opening.
    await window.page.locator('.view-line', { hasText: '"checks"' }).waitFor();
    await window.command('Problems: Focus on Problems View');
    fs.writeFileSync(
      file('.taskwright/briefs/tidy.md'),
      '---\ntitle: Tidy\nnote: Be brief.\n---\nTidy up.',
    );
    await problem(/Did you mean "notes"\?.*Ln 3/).waitFor();
    const config = fs.readFileSync(file('.taskwright/config.jsonc'), 'utf8');
    fs.writeFileSync(file('.taskwright/config.jsonc'), config.replace('"checks"', '"chekcs"'));
    await problem('Did you mean "checks"?').waitFor();
    // This one is the editor's own, by the schema.
    await problem('Property chekcs is not allowed').waitFor();
    await window.screenshot('team-problems');
    fs.writeFileSync(file('.taskwright/config.jsonc'), config);
    fs.writeFileSync(
      file('.taskwright/briefs/tidy.md'),
      '---\ntitle: Tidy\nnotes: Be brief.\n---\nTidy up.',
    );
    await problem('Did you mean').first().waitFor({ state: 'detached' });
    await window.command('View: Toggle Panel Visibility');
    await window.clearNotifications();
  });

  it("keeps only the last brief's notes beside the user's, and asks for its inputs", async () => {
    const { window, page } = flow;
    await flow.openForm('');
    await page.getByText('Options').click();
    await flow.textbox('Notes').fill('Mine.');
    await flow.button('Start from a saved brief').click();
    await window.pick('tidy');
    await waitFor('the notes', async () => (await valueOf('Notes')) === 'Mine.\n\nBe brief.');
    await flow.button('Start from a saved brief').click();
    await window.pick('upgrade');
    await page.getByText('Find out what an upgrade breaks').waitFor();
    assert.equal(await valueOf('Notes'), 'Mine.');
    await page.getByText('Options').click();
    await flow.button('Create').click();
    await page.getByRole('alert').getByText('Give a value for "package".').waitFor();
    await flow.textbox('package').fill('luxon');
    await window.screenshot('team-inputs');
    assert.deepEqual(await accessibilityViolations(page), []);
    await flow.button('Create').click();
    await page.getByText('Upgrade luxon to the latest stable version').waitFor();
  });

  it("keeps a repository brief's checks and inputs when it is changed and saved again", async () => {
    const { window, page } = flow;
    const saved = (goal: string) =>
      `---\nname: Bump\ninputs:\n  part:\n    description: Which part\n    default: minor\nchecks:\n  - npm test\n---\n\n${goal}\n`;
    fs.writeFileSync(file('.taskwright/briefs/bump.md'), saved('Bump the {{part}} version.'));
    await flow.openForm('');
    await page.getByText('Options').click();
    await flow.button('Start from a saved brief').click();
    await window.pick('Bump');
    await flow.textbox('part').waitFor();
    await flow.textbox('What should the task do?').fill('Raise the {{part}} version.');
    await flow.button('Save as Brief').click();
    await window.quickInput().fill('Bump');
    await window.quickInput().press('Enter');
    await window.pick('In this repository');
    await window.answerModal('Replace');
    await window.notification('Saved the brief').waitFor();
    assert.equal(
      fs.readFileSync(file('.taskwright/briefs/bump.md'), 'utf8'),
      saved('Raise the {{part}} version.'),
    );
    await window.clearNotifications();
    await window.command('View: Close All Editors');
  });

  it('has a usage page before anything has run', async () => {
    await flow.window.command('Taskwright: Show Usage');
    await flow.page.getByText('No model was asked in this period.').waitFor();
    await flow.inspect('usage-empty');
    await flow.window.command('View: Close All Editors');
  });

  it('saves a brief in the repository with its typed title', async () => {
    const { window } = flow;
    await flow.openForm('Read the log.');
    await flow.textbox('Title').fill('Morning look');
    await flow.button('Save as Brief').click();
    await window.quickInput().fill('Log');
    await window.quickInput().press('Enter');
    await window.pick('In this repository');
    await window.notification('Saved the brief').waitFor();
    assert.equal(
      fs.readFileSync(file('.taskwright/briefs/log.md'), 'utf8'),
      '---\nname: Log\ntitle: Morning look\n---\n\nRead the log.\n',
    );
  });

  it("confirms the export of the user's own briefs", async () => {
    const { window } = flow;
    await flow.button('Save as Brief').click();
    await window.quickInput().fill('Morning look');
    await window.quickInput().press('Enter');
    await window.pick('For me');
    await window.notification('Saved the brief “Morning look”').waitFor();
    await window.command('Taskwright: Export Briefs…');
    await window.quickPickItem('Morning look').waitFor();
    await window.page.locator('.quick-input-count', { hasText: '1 Selected' }).waitFor();
    await window.quickInput().press('Enter');
    await waitFor('the name', async () =>
      (await window.quickInput().inputValue()).endsWith('.json'),
    );
    await window.quickInput().press('Enter');
    await window.notification('Exported 1 brief to briefs.json.').waitFor();
    await window.clearNotifications();
  });

  it("takes the browser's zone, and redraws a paused schedule when its time passes", async () => {
    const { window, page } = flow;
    await page.getByLabel('When a branch moves').check();
    await flow.textbox('Branch').fill('main');
    await page.getByText('When main moves.').waitFor();
    await window.screenshot('schedule-branch');
    await page.getByLabel('Later').check();
    await page.getByText('America/New_York ·').waitFor();
    const soon = new Date(Date.now() + 75_000).toLocaleString('sv', {
      timeZone: 'America/New_York',
    });
    await flow.textbox('Date').fill(soon.slice(0, 10));
    await flow.textbox('Time').fill(soon.slice(11, 16));
    await flow.button('Create').click();
    await flow.rowSays('Morning look', new RegExp(`next .*${soon.slice(11, 16)}$`));
    await window
      .row('Morning look')
      .filter({ hasText: 'runs as soon as it is started' })
      .waitFor({ timeout: 80_000 });
  });

  it('shows what a run cost, holds new work at the limit, and exports it', async () => {
    const { window, page } = flow;
    await window.clearNotifications();
    await window.inlineAction('Morning look', 'Start Schedule');
    await window
      .notification('No new work starts')
      .getByText('Show Usage')
      .click({ timeout: 120_000 });
    await page.getByRole('heading', { name: 'By schedule' }).waitFor();
    await window.clearNotifications();
    await flow.inspect('usage');
    await window.withEditorWidth(400, async () => {
      const lines = await page.getByRole('cell', { name: /^\d+,\d+$/ }).evaluateAll((cells) =>
        cells.map(({ firstChild, ownerDocument }) => {
          const range = ownerDocument.createRange();
          range.selectNode(firstChild!);
          return range.getClientRects().length;
        }),
      );
      assert.deepEqual(new Set(lines), new Set([1]), 'each number stays on one line');
    });
    await window.inlineAction('Upgrade luxon', 'Start');
    await window.notification('Nothing was started').waitFor();
    await window.command('Taskwright: Show Usage');
    await flow.button('Lift for This Month').click();
    await page.getByText('You have lifted the limit for this month.').waitFor();
    await flow.button('Export CSV…').click();
    await waitFor('the name', async () =>
      (await window.quickInput().inputValue()).endsWith('.csv'),
    );
    await window.quickInput().press('Enter');
    await window.notification('Exported the usage').waitFor();
    const name = fs.readdirSync(flow.sandbox.folder).find((each) => each.endsWith('.csv'))!;
    assert.match(fs.readFileSync(file(name), 'utf8'), /"Morning look",0\.\d+,\d+,1,0,0\r\n$/);
  });
});
