import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { EditorWindow } from '../../dev/editor/window';
import { cast, decision, finish, plan, report, step, write } from '../../dev/model/moves';
import { sampleScript } from '../../dev/model/sample-script';
import { git, sample } from '../../dev/sandbox';
import { commitCopy } from '../../src/demo/scratch';
import { useFlow } from '../support/flow';
import { terminalIn } from '../support/terminal';

describe('tasks in two projects, of which the editor has one open', () => {
  const flow = useFlow(sampleScript, { generation: 2 });
  const shop = () => path.join(flow.sandbox.root, 'shop');
  const run = (cwd: string, status: number, ...words: string[]) =>
    terminalIn(flow.sandbox).json(['run', ...words], status, { cwd });
  const section = (name: string) => flow.page.getByRole('region', { name });
  const statusBar = () => flow.window.page.locator('.statusbar');

  async function windowOpenedBy(link: { click(): Promise<void> }) {
    const opening = flow.window.page.context().waitForEvent('page');
    await link.click();
    const other = new EditorWindow(await opening, flow.editor.profile);
    flow.editor.windows.push(other);
    await other.ready();
    return other;
  }

  it('shows what waits elsewhere, and counts it in the status bar', async () => {
    await commitCopy(sample, shop(), flow.sandbox.env);
    await run(shop(), 0, 'Fix the cart total', '--check', 'npm test', '--worktree');
    flow.model.script = cast({
      coordinator: [finish(decision('Which currency <b>now</b>?')), finish()],
    });
    await run(shop(), 3, 'Price the shop');
    await flow.rowSays('Price the shop', 'Needs your decision');
    await flow.rowSays('Fix the cart total', 'To review');
    await statusBar().getByText('2 waiting in 1 other project').waitFor();
    await flow.window.screenshot('other-projects');
  });

  it('sums up both on one page, from which results are landed', async () => {
    const { window, page, sandbox } = flow;
    for (const name of ['a', 'b']) {
      const a = [write(`${name}.md`, 'Noted.'), report()];
      flow.model.script = cast({ coordinator: [plan(step('a')), finish()], a });
      await run(sandbox.folder, 0, `Write ${name}.md`, '--check', 'node -e 0', '--worktree');
    }
    await window.clearNotifications();
    await window.command('Taskwright: While You Were Away');
    await section('Needs you').getByText('Which currency <b>now</b>?').waitFor();
    await section('Ready to review').getByText('fails without this change').waitFor();
    await page.getByText(/^Cost \(estimate\): \$0\.\d/).waitFor();
    await flow.inspect('away');

    await flow.button(/^Land All 2/).click();
    await window.answerModal('Land');
    await section('Landed')
      .getByText('Applied to your folder.')
      .nth(1)
      .waitFor({ timeout: 60_000 });
    assert.ok(fs.existsSync(path.join(sandbox.folder, 'b.md')));
  });

  it("opens a question in its own project's window, and drops it once it is answered", async () => {
    const other = await windowOpenedBy(flow.button('Answer: Price the shop'));
    await other.answerPage();
    flow.model.script = () => finish();
    await other.webview().getByRole('radio', { name: 'Euros' }).check();
    await other.webview().getByRole('button', { name: 'Send Answer' }).click();
    await statusBar().getByText('1 waiting in 1 other project').waitFor({ timeout: 60_000 });
    await section('Needs you').waitFor({ state: 'detached' });
    await other.page.close();
  });

  it('opens a task of the other project with a click on its row', async () => {
    const other = await windowOpenedBy(flow.window.row('Fix the cart total'));
    await other.webview().getByRole('heading', { name: 'Fix the cart total' }).waitFor();
    await other.page.close();
  });

  it('shows and counts a schedule of the other project that cannot go on, and opens it', async () => {
    const { sandbox, window } = flow;
    const schedule = (...words: string[]) =>
      terminalIn(sandbox).json(['-C', shop(), 'schedule', ...words]);
    git({ ...sandbox, folder: shop() }, 'branch', 'release');
    const { id } = await schedule('create', 'Read the news', '--branch', 'release');
    git({ ...sandbox, folder: shop() }, 'branch', '-D', 'release');
    await schedule('start', id);
    await statusBar().getByText('2 waiting in 1 other project').waitFor({ timeout: 90_000 });
    await flow.rowSays('Read the news', 'Schedule needs you');
    await window.screenshot('other-projects-schedule');

    const other = await windowOpenedBy(window.row('Read the news'));
    await other.webview().getByRole('heading', { name: 'Edit Schedule' }).waitFor();
    const title = other.webview().getByRole('textbox', { name: 'Title', exact: true });
    assert.equal(await title.inputValue(), 'Read the news');
  });
});
