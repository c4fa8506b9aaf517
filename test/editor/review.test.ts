import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { accessibilityViolations, waitFor } from '../../dev/editor';
import { sandboxProfile } from '../../dev/editor/profile';
import { fixCart, write } from '../../dev/model/moves';
import { sampleScript } from '../../dev/model/sample-script';
import type { Sandbox } from '../../dev/sandbox';
import { useFlow } from '../support/flow';
import { standInForGitHub } from '../../dev/hosts/github';
import { gatedCommand } from '../support/opencode';
import { oneStep, roundPrices, shellIn } from '../support/results';
import { terminalIn } from '../support/terminal';

/** An extension that takes its time before each auto-save, as a linter does. */
function installSlowSaver(sandbox: Sandbox) {
  const folder = path.join(sandboxProfile(sandbox).extensions, 'slow-saver');
  const manifest = {
    name: 'slow-saver',
    publisher: 'test',
    version: '1.0.0',
    engines: { vscode: '^1.90.0' },
    main: 'main.js',
    activationEvents: ['*'],
  };
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, 'package.json'), JSON.stringify(manifest));
  fs.writeFileSync(
    path.join(folder, 'main.js'),
    `const { workspace, TextDocumentSaveReason } = require('vscode');
    workspace.onWillSaveTextDocument((event) => {
      if (event.reason !== TextDocumentSaveReason.Manual)
        event.waitUntil(new Promise((done) => setTimeout(done, 700)));
    });`,
  );
}

describe('from Ready to merged in the editor', () => {
  // Each goes on from the last.
  const title = 'Fix the cart total';
  let github: Awaited<ReturnType<typeof standInForGitHub>>;
  const flow = useFlow(sampleScript, {
    async prepare(sandbox) {
      github = await standInForGitHub(sandbox);
      github.addToLoginShell();
      installSlowSaver(sandbox);
      return { settings: { 'files.autoSave': 'off', 'files.autoSaveDelay': 1 } };
    },
  });
  after(() => github.close());
  const sh = (script: string) => shellIn(flow.sandbox)(script);
  const cart = () => fs.readFileSync(path.join(flow.sandbox.folder, 'src/cart.js'), 'utf8');
  const editors = () => flow.window.page.locator('.part.editor');
  const line = (text: string) => editors().locator('.view-line:visible', { hasText: text }).last();
  const look = async (name: string) => {
    await flow.window.screenshot(name);
    assert.deepEqual(await accessibilityViolations(flow.page), []);
  };
  const ready = async () => {
    await flow.window.notification(`Ready: ${title}`).waitFor({ timeout: 120_000 });
    await flow.window.clearNotifications();
  };

  it('lists a result to review with its size, and keeps a comment on its diff through a reload', async () => {
    const { window } = flow;
    await flow.openForm(title);
    await flow.choose('When the result is ready', 'Keep it for my review');
    await flow.choose('Start from', 'A branch or commit');
    await flow.textbox('Branch or commit').fill('nowhere');
    await flow.button('Create').click();
    await flow.page.getByText('no branch or commit "nowhere"').waitFor();
    await look('start-from');
    await flow.textbox('Branch or commit').fill('main');
    await flow.button('Create').click();
    await window.inlineAction(title, 'Start');
    await ready();
    await flow.rowSays('To review', '1');
    await flow.rowSays(title, '+1 −1 · 1 file');

    await window.inlineAction('To review', 'Review Next');
    await window.startComment(line('* item.quantity'));
    await editors().locator('.comment-form .monaco-editor').click();
    await window.page.keyboard.type('Explain this');
    await editors().getByText('Add Comment', { exact: true }).click();
    await editors().getByText('not sent yet').waitFor();
    await window.screenshot('review-comment');

    await window.reload();
    await window.row(title).click();
    await flow.page.getByText('1 comment not sent').waitFor();
    await look('result');
    await flow.act('Review Changes');
    await editors().locator('.comment-body:visible').getByText('Explain this').waitFor();
  });

  it('sends it, and shows what the second round changed', async () => {
    const { window } = flow;
    await window.contextMenu(title, 'Request Changes…');
    await window.page.getByText('Sends your 1 comment.').waitFor();
    await window.quickInput().press('Enter');
    await ready();
    await flow.page.getByText('Round 2: your review').scrollIntoViewIfNeeded();
    await look('second-round');
    await flow.act('Since Your Review');
    await line('Each line counts its quantity').waitFor();
    assert.equal(await editors().getByText('not sent yet').count(), 0);
    await window.command('View: Close All Editors');
  });

  it("lists a conflict with the user's edit, opens the merge editor, and restores everything on cancel", async () => {
    const { window } = flow;
    sh(`${roundPrices}; git commit -qam 'Round prices'`);
    await window.row(title).click();
    await flow.page.getByText('you and the task changed the same lines').waitFor();
    await look('conflict');
    await flow.button('Resolve by Hand').click();
    await editors().locator('.merge-editor').getByText('Your folder').first().waitFor();
    await line('Math.round').waitFor();
    await window.screenshot('merge-editor');
    assert.match(cart(), /<<<<<<< Your folder/);

    await window.row(title).click();
    await flow.button('Cancel Merge…').click();
    await window.answerModal('Restore My Files');
    await editors().locator('.tab', { hasText: 'Merging' }).waitFor({ state: 'detached' });
    await flow.button('Resolve by Hand').waitFor();
    assert.equal(sh('git status --short'), '');
  });

  it('takes comments in a diff that was opened while the task could take none', async () => {
    const { window } = flow;
    await flow.button('Resolve by Hand').click();
    await editors().locator('.merge-editor').getByText('Your folder').first().waitFor();
    await window.contextMenu(title, 'Review Changes');
    await window.tab(/^Changes: /).waitFor();
    // VS Code reuses the modified side's editor with its earlier lines, so only the original side tells.
    const before = editors().locator('.editor.original .view-line', { hasText: 'items.reduce' });
    await before.waitFor();
    await window.contextMenu(title, 'Cancel Merge…');
    await window.answerModal('Restore My Files');
    await window.startComment(before);
    await window.page.keyboard.press('Escape');
    await window.tab(/^Changes: /).click({ button: 'middle' });
  });

  it('restores everything on cancel when auto-save is writing the merge editor’s file', async () => {
    const { window } = flow;
    await window.command('File: Toggle Auto Save');
    await flow.button('Resolve by Hand').click();
    await editors().locator('.merge-editor').getByText('Accept The task').first().waitFor();
    await waitFor('auto-save to write the file', () => !cart().includes('<<<<<<<'));
    await window.contextMenu(title, 'Cancel Merge…');
    await window.answerModal('Restore My Files');
    const error = window.page.locator('.notification-list-item:has(.codicon-error)');
    await window.row(title).filter({ hasNotText: 'Merging' }).or(error).first().waitFor();
    assert.deepEqual(await error.allInnerTexts(), []);
    await flow.button('Resolve by Hand').waitFor();
    assert.equal(await window.tab(/^Merging/).count(), 0);
    assert.equal(sh('git status --short'), '');
    await window.command('File: Toggle Auto Save');
  });

  it('lets the task resolve it, commits it to a branch, and opens a pull request', async () => {
    const { window, page } = flow;
    await flow.button('Let the Task Resolve It').click();
    await ready();
    sh(
      `mkdir -p .git/hooks; printf '#!/bin/sh\\necho Two problems; exit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/*`,
    );
    await flow.act('Commit to Branch…');
    assert.equal(await flow.textbox('Branch').inputValue(), 'fix-cart-total');
    await flow.textbox('Message').fill('Count quantities');
    await flow.button('Commit').click();
    await page.getByText('Two problems').waitFor();
    await flow.inspect('commit');
    sh('rm .git/hooks/pre-commit');
    await flow.button('Commit').click();

    await flow.button('Create Pull Request…').waitFor();
    await flow.act('Report');
    await flow.button('Copy Markdown').waitFor();
    assert.equal(await flow.button('Commit to Branch…').count(), 0);
    await flow.button('Create Pull Request…').click();
    await page.getByText('is based on 1 commit of your own').waitFor();
    await window.tab(`Report: ${title}`).click({ button: 'middle' });
    await flow.inspect('pull-request');
    assert.equal(github.inOrigin('branch --list fix-cart-total'), '');
    await flow.button('Push and Create').click();
    await page.getByRole('link', { name: 'Pull request 7' }).waitFor();
    await look('branch');
    assert.equal(github.pulls[0].title, 'Count quantities');
    assert.match(
      github.inOrigin('show fix-cart-total:src/cart.js'),
      /Each line counts[^]*Math.round\(item.price\) \* item.quantity/,
    );
    await window.row('To review').waitFor({ state: 'detached' });
  });

  it('asks once on a double click, saves first, and rechecks before it applies', async () => {
    const { window } = flow;
    await window.page.keyboard.press('Control+P');
    await window.quickInput().fill('src/cart.js');
    await window.pick('cart.js');
    await line('Returns a new cart').click();
    await window.page.keyboard.press('Control+Home');
    await window.page.keyboard.type('// Mine\n');

    await window.row(title).click();
    await flow.button('More Actions').click();
    await flow.page.getByRole('menuitem', { name: 'Apply…' }).dblclick();
    assert.match(await window.answerModal('Save and Continue'), /unsaved text in src\/cart.js/);
    await window.answerModal('Recheck and Apply');
    await waitFor('both in the folder', () => /Mine[^]*Each line counts/.test(cart()), 90_000);
    await flow.page.getByText('applied to your folder').first().waitFor();
    assert.equal(await window.modal().count(), 0);
    await flow.page.getByText('Round 4: updated from your folder').waitFor();
  });

  it('finishes a merge that was settled in the merge editor, and shows what the checks say of it', async () => {
    const { window, model, sandbox } = flow;
    await window.command('View: Close All Editors');
    sh('git reset -q --hard origin/main');
    model.script = oneStep(fixCart, write('NOTES.md', 'Fixed.\n'));
    await terminalIn(sandbox).json(['run', 'By hand', '--worktree', '--check', 'npm test']);
    sh(roundPrices);
    await window.contextMenu('By hand', 'Apply Changes…');
    assert.match(await window.answerModal('Resolve by Hand'), /src\/cart.js: you and the task/);
    await editors().locator('.merge-editor').getByText('Accept The task').first().click();
    await window.contextMenu('By hand', 'Finish Merge');
    await window.row('To review').waitFor({ state: 'detached' });
    assert.equal(sh('npm test > /dev/null; git status --short'), ' M src/cart.js\n?? NOTES.md\n');
    await window.inlineAction('By hand', 'Open Overview');
    const heading = flow.page.getByRole('heading', { name: 'Checks on your merge' });
    await heading
      .locator('+ ul')
      .getByText(/^Passed npm test · 5 passed/)
      .waitFor();
  });

  it('says why a result cannot be applied during a rebase, until that is over', async () => {
    const { window, model, sandbox, page } = flow;
    await window.command('View: Close All Editors');
    sh('git reset -q --hard; git clean -qfd');
    gatedCommand(flow).open();
    model.script = oneStep(fixCart);
    const check = `sh '${path.join(sandbox.root, 'gate.sh')}'`;
    await terminalIn(sandbox).json(['run', 'Busy', '--worktree', '--check', check]);
    sh("echo // Mine > mine.js; git -c sequence.editor='echo break >' rebase -qi HEAD");
    await window.row('Busy').click();
    await page.getByText('git rebase --abort').waitFor();
    await look('during-rebase');
    sh('git rebase --abort');
    await flow.button('Update and Recheck').waitFor();
  });

  it('applies nothing once the user types in one of its files during the recheck', async () => {
    const { window } = flow;
    const gate = gatedCommand(flow);
    await window.clearNotifications();
    await window.contextMenu('Busy', 'Apply Changes…');
    await window.answerModal('Recheck and Apply');
    await gate.begun();
    await window.page.keyboard.press('Control+P');
    await window.quickInput().fill('src/cart.js');
    await window.pick('cart.js');
    await line('Returns a new cart').click();
    await window.page.keyboard.type('x');
    await window.page.locator('.tabs-container .tab.dirty').waitFor();
    gate.open();
    await window.notification('you are editing a file').waitFor();
    await window.screenshot('typed-during-recheck');
    await flow.rowSays('To review', '1');
    assert.equal(sh('git status --short'), '?? mine.js\n');
  });
});
