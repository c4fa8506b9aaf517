import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cast, finish, plan, report, shell, step, write } from '../../dev/model/moves';
import { give, useFlow } from '../support/flow';
import { terminalIn } from '../support/terminal';

const pixel =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

describe('a workspace of two folders', () => {
  const working = cast({ coordinator: [plan(step('a'))], a: [shell('sleep 900'), report()] });
  const handbook = () => path.join(flow.sandbox.root, 'handbook');
  const flow = useFlow(working, {
    folderName: 'shop',
    prepare({ root, folder }) {
      fs.mkdirSync(path.join(root, 'handbook'));
      fs.writeFileSync(path.join(root, 'handbook', 'guide.txt'), 'A guide.\n');
      return { open: [folder, path.join(root, 'handbook')] };
    },
  });
  const json = (...words: string[]) => terminalIn(flow.sandbox).json(words);

  it("has Quick Task name the active editor's folder, and take another", async () => {
    const { window } = flow;
    const title = window.page.locator('.quick-input-title');
    await window.openView('Explorer');
    await window.row('guide.txt').click();
    await window.textEditor().getByText('A guide.').waitFor();
    await window.openView();
    await window.command('Taskwright: Quick Task…');
    await title.getByText('Quick Task in handbook').waitFor();
    await window.quickInput().fill('Keep working');
    await window.screenshot('quick-task-folder');
    await window.page.getByRole('button', { name: 'Change Folder…' }).click();
    await window.pick('shop');
    await title.getByText('Quick Task in shop').waitFor();
    await window.quickInput().press('Enter');
    await flow.rowSays('Keep working', /0\/1.*shop/);
    assert.deepEqual(await json('-C', handbook(), 'list'), []);
  });

  it('sends a message that is only a screenshot, and warns that the model cannot see it', async () => {
    const { window, page } = flow;
    await window.row('Keep working').click();
    await give(flow.textbox('Message'), 'paste', 'shot.png', pixel);
    await page.getByText('shot.png').first().waitFor();
    await flow.button('Send').click();
    const messages = page.getByRole('log', { name: 'Messages' });
    await messages.getByText('scripted/m1 cannot read images').waitFor();
    await messages.getByText('delivered to the coordinator').waitFor();
    await window.notification('only told that there is an image').waitFor();
    await window.screenshot('unseen-image');
    await window.clearNotifications();
  });

  it('checks the path that is set while a server runs, and ticks the walkthrough as it is mended', async () => {
    const { window, editor, sandbox } = flow;
    const tick = window.page.locator('.getting-started-step[data-step-id$="#opencode"] .codicon');
    const ticked = tick.and(window.page.locator('.complete'));
    await window.command('Taskwright: Get Started');
    await ticked.waitFor();

    const broken = path.join(sandbox.root, 'broken');
    fs.writeFileSync(broken, '#!/bin/sh\necho It is broken. >&2\nexit 1\n', { mode: 0o700 });
    editor.profile.updateSettings({ 'taskwright.opencode.path': broken });
    await ticked.waitFor({ state: 'detached' });
    await window.command('Taskwright: Check OpenCode');
    await window.pick('shop');
    await window
      .notification('It is broken.')
      .getByRole('button', { name: 'Set the Path' })
      .click();
    await window.pick('shop');
    await window.quickInput().fill(sandbox.binary);
    await window.quickInput().press('Enter');
    await window.notification('Taskwright uses OpenCode').waitFor();
    await ticked.waitFor();
    await window.command('View: Close All Editors');
    await window.clearNotifications();
  });

  it('names a run by one time everywhere, and names it before its schedule is deleted', async () => {
    const { window, page, sandbox } = flow;
    const a = [write('NOTES.md', 'Noted.'), report()];
    flow.model.script = cast({ coordinator: [plan(step('a')), finish()], a });
    const terms = ['--at', '9:00', '--worktree', '--check', 'node -e 0'];
    const { id } = await json('schedule', 'create', 'Take notes', ...terms);
    await json('wait', (await json('schedule', 'run', id)).pending);

    await window.expand('Take notes');
    const history = window.row(/^\w{3}, \w{3} \d+, \d\d:\d\d/);
    const time = await history.locator('.label-name').innerText();
    await window.row(`Take notes (${time})`).first().waitFor();
    await window.command('Taskwright: Show Usage');
    await window.pick('shop');
    await page.getByRole('button', { name: `Take notes (${time})` }).waitFor();
    await flow.inspect('usage-with-run');

    await window.contextMenu('Take notes', 'Delete Schedule…');
    await window.modal().waitFor();
    await window.screenshot('delete-schedule');
    assert.ok((await window.answerModal('Discard Them and Delete')).includes(time));
    await window.row('Take notes').waitFor({ state: 'detached' });
    assert.ok(!fs.existsSync(path.join(sandbox.folder, 'NOTES.md')));
  });

  it('says that a schedule waits for the monthly limit, until that is lifted', async () => {
    const { window, editor } = flow;
    await json('schedule', 'create', 'Watch main', '--branch', 'main', '--start');
    await flow.rowSays('Watch main', 'when main moves');
    editor.profile.updateSettings({ 'taskwright.monthlyLimit': 0.0001 });
    await flow.rowSays('Watch main', 'waits for the monthly limit');
    await window.screenshot('schedule-at-limit');
    await json('usage', '--lift');
    await flow.rowSays('Watch main', 'when main moves');
  });
});
