import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { waitFor } from '../../dev/editor';
import { cast, finish, fixCart, type Line, plan, report, shell, step } from '../../dev/model/moves';
import { useFlow } from '../support/flow';
import { gatedCommand, isAlive } from '../support/opencode';
import { oneStep } from '../support/results';
import { terminalIn } from '../support/terminal';

const title = 'Fix the total';

describe("the user's work and machine, in the editor", () => {
  const flow = useFlow(() => 'No script is set.', {
    config: { default_agent: 'plan' },
    settings: { 'files.autoSave': 'off' },
  });
  const file = (name: string) => path.join(flow.sandbox.folder, name);
  const cart = () => fs.readFileSync(file('src/cart.js'), 'utf8');
  const isFixed = () => cart().includes('price * item');
  const options = ['--check', 'true', '--agent', 'build'];
  const inFolder = (goal: string) => ['run', goal, '--no-worktree', ...options];
  /** Puts the cursor at the top of the file, once the editor shows `text` in it. */
  const openCart = async (text: string) => {
    const { window } = flow;
    await window.page.keyboard.press('Control+P');
    await window.quickInput().fill('src/cart.js');
    await window.pick('cart.js');
    await window.page.locator('.part.editor .view-line:visible', { hasText: text }).last().click();
    await window.page.keyboard.press('Control+Home');
  };
  let server: ReturnType<typeof gatedCommand>;

  it('offers an agent that can edit before it starts', async () => {
    const { window } = flow;
    server = gatedCommand(flow, 'server');
    fs.writeFileSync(file('idea.txt'), 'Mine');
    // Its first request for Ready may come before the user's decision, and be cut short by it.
    const close: Line = ({ repliesThisTurn }) => (repliesThisTurn ? 'I wait.' : finish());
    flow.model.script = cast({
      coordinator: [plan(step('fix')), close, close, close, close],
      fix: [
        shell(`${server.command} >/dev/null 2>&1 &`),
        shell('git clean -fd'),
        fixCart,
        report(),
      ],
    });
    await flow.openForm(title);
    await flow.choose('Work in', 'Work in my folder');
    await flow.button('Create').click();
    await window.inlineAction(title, 'Start');
    await window.page.getByText('which cannot edit files').waitFor({ timeout: 120_000 });
    await window.screenshot('agent-cannot-edit');
    assert.equal(flow.model.requests.length, 0);
    await window.answerModal('Use “build”');
  });

  it('lists what still runs, and restores what the task removed', async () => {
    const { window, page } = flow;
    await flow.rowSays(title, 'Needs your decision');
    await window.clearNotifications();
    await window.inlineAction(title, 'Open Overview');
    await page.getByText(/Still running.*server\.sh/).waitFor();
    await window.screenshot('still-running');
    await window.inlineAction(/removed uncommitted work/, 'Answer');
    await window.answerPage();
    await page.getByText('idea.txt').waitFor();
    await window.screenshot('decision-restore');
    await page.getByRole('radio', { name: /^Restore my work/ }).check();
    await flow.button('Send Answer').click();
    await flow.rowSays(title, 'Ready');
    assert.equal(fs.readFileSync(file('idea.txt'), 'utf8'), 'Mine');
    await waitFor('the server to end', () => !server.pids().some(isAlive));
  });

  it('previews Undo Task, and undoes that too', async () => {
    const { window } = flow;
    for (const verb of ['Undo', 'Redo']) {
      await window.clearNotifications();
      await window.contextMenu(title, `${verb} Task…`);
      await window.page.getByText('1 file will change as shown: src/cart.js').waitFor();
      await window.screenshot(verb.toLowerCase());
      assert.equal(isFixed(), verb === 'Undo');
      await window.answerModal(verb);
      await flow.rowSays(title, verb === 'Undo' ? 'Undone' : 'Ready');
      assert.equal(isFixed(), verb === 'Redo');
    }
  });

  it("tells the user's save from a command's change, and lets Undo keep another program's file", async () => {
    const { window } = flow;
    const gate = gatedCommand(flow);
    const stamp = `echo // Task >> src/cart.js; ${gate.command}`;
    flow.model.script = oneStep(shell(stamp));
    const running = terminalIn(flow.sandbox).json(inFolder('Stamp'));
    await gate.begun();
    fs.writeFileSync(file('other.txt'), 'Another program');
    await openCart('// Task');
    await window.page.keyboard.type('// Saved\n');
    await window.page.keyboard.press('Control+S');
    await waitFor('the save', () => cart().includes('// Saved'));
    gate.open();
    await running;

    await window.contextMenu('Stamp', 'Undo Task…');
    await window.page.getByText(/Uncertain: .*other\.txt/).waitFor();
    await window.screenshot('undo-uncertain');
    await window.answerModal('Choose Files to Keep…');
    await window.quickPickItem('other.txt').waitFor();
    await window.page.keyboard.press('Enter');
    await flow.rowSays('Stamp', 'Undone');
    assert.deepEqual(
      [cart().includes('// Saved'), cart().includes('// Task'), fs.existsSync(file('other.txt'))],
      [true, false, true],
    );
  });

  it('holds a result back while one of its files has unsaved text', async () => {
    const { window, page } = flow;
    await window.command('View: Close All Editors');
    await openCart('// Saved');
    await window.page.keyboard.type('// Unsaved\n');
    flow.model.script = oneStep(shell('echo // Arrived >> src/cart.js'));
    await terminalIn(flow.sandbox).json(['run', 'Arrive', ...options], 3);
    await window.inlineAction('Arrive', 'Open Overview');
    await page.getByText('Save them, and the result will be applied').first().waitFor();
    await window.screenshot('arrival-unsaved');
    assert.doesNotMatch(cart(), /Arrived/);
    await window.tab(/^cart\.js/).click();
    await window.command('File: Save');
    await flow.rowSays('Arrive', 'Ready');
    await window.screenshot('arrived');
    assert.match(cart(), /^\/\/ Unsaved\n[^]*\/\/ Arrived\n$/);
  });

  it('shows and frees the space of a deleted task', async () => {
    const { window } = flow;
    await window.contextMenu(title, /^Delete/);
    await window.answerModal(/^Delete( Task)?$/);
    await window.row(title).waitFor({ state: 'detached' });
    await window.command('Taskwright: Clean Up Storage…');
    await window.page.getByText(/Remove \d+ KB that no task needs/).waitFor();
    await window.screenshot('clean-up-storage');
    await window.answerModal('Clean Up');
    await window.notification(/Taskwright freed \d+ KB/).waitFor();
  });
});
