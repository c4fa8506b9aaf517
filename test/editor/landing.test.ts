import assert from 'node:assert/strict';
import { waitFor } from '../../dev/editor';
import { standInForGitHub } from '../../dev/hosts/github';
import { cast, finish, fixCart, plan, report, step, write } from '../../dev/model/moves';
import { sampleScript } from '../../dev/model/sample-script';
import { runnersIn } from '../../dev/runners';
import { useFlow } from '../support/flow';
import { meetsComments } from '../support/hosts';
import { edit, nextRound, oneStep, quickCheck, shellIn } from '../support/results';
import { terminalIn } from '../support/terminal';

describe('landing results and following a pull request in the editor', () => {
  let github: Awaited<ReturnType<typeof standInForGitHub>>;
  const flow = useFlow(sampleScript, {
    async prepare(sandbox) {
      github = await standInForGitHub(sandbox);
      github.addToLoginShell();
      return {};
    },
  });
  after(() => github.close());
  const sh = (script: string) => shellIn(flow.sandbox)(script);
  const json = (...args: string[]) => terminalIn(flow.sandbox).json(args);
  const result = async (
    goal: string,
    script: ReturnType<typeof cast>,
    check = 'node test/receipt.test.js',
  ) => {
    flow.model.script = script;
    return (await json('run', goal, '--worktree', '--check', check)).id;
  };

  it('lands all of To review, shows why one is left out, and has that fix itself at a click', async () => {
    const { window, page } = flow;
    await result('Note the prices', oneStep(write('NOTES.md', 'Prices are in cents.\n')));
    await result('Note the tax', oneStep(write('NOTES.md', 'Tax is included.\n')));
    await result('List the changes', oneStep(write('CHANGES.md', 'None yet.\n')));
    await window.row('List the changes').waitFor();
    await window.clearNotifications();
    await window.inlineAction('To review', 'Land…');
    assert.match(
      await window.answerModal('Land'),
      /Note the prices.*Note the tax.*List the changes/,
    );
    await window.notification(/2 of 3 results landed.*conflicts with “Note the prices”/).waitFor();
    assert.equal(sh('git status --short'), '?? CHANGES.md\n?? NOTES.md\n');
    await window.screenshot('landed');
    await window.clearNotifications();

    await window.row('Note the tax').click();
    await page.getByText('<<<<<<< Without this result').first().waitFor();
    await flow.inspect('left-out');
    const both = write('NOTES.md', 'Prices are in cents.\nTax is included.\n');
    flow.model.script = (request) =>
      request.role === 'worker' ? cast({ worker: [both, report()] })(request) : finish();
    await flow.button('Update and Fix').click();
    await window.notification('Ready: Note the tax').waitFor({ timeout: 120_000 });
    await window.inlineAction('To review', 'Land…');
    await window.answerModal('Land');
    await waitFor('the last result', () => sh('cat NOTES.md').includes('Tax'));
    sh('git clean -fdq');
  });

  it('lands the selected rows on one branch', async () => {
    const { window } = flow;
    for (const name of ['one', 'two', 'three'])
      await result(`Write ${name}`, oneStep(write(`${name}.md`, `${name}\n`)));
    await flow.rowSays('Write three', '1 file');
    await window.clearNotifications();
    await window.row('Write one').click();
    await window.row('Write three').click({ modifiers: ['Control'] });
    await window.contextMenu('Write three', 'Land on a Branch…');
    await window.quickInput().fill('words');
    await window.page.keyboard.press('Enter');
    await window.notification('2 of 2 results landed on words').waitFor();
    assert.equal(
      sh('git status --short; git log --format=%s main..words'),
      'Write three\nWrite one\n',
    );
    await window.inlineAction('Write two', 'Mark as Reviewed');
  });

  it('offers what the host calls for, follows at a tick, and leaves To review once it is merged', async () => {
    const { window, page } = flow;
    const title = 'Fix the cart total';
    const id = await result(
      title,
      cast({ coordinator: [plan(step('a')), finish()], a: [fixCart, report()] }),
      quickCheck,
    );
    await json('commit', id, '-b', 'fix');
    await window.clearNotifications();
    await window.row(title).click();
    await flow.button('Create Pull Request…').click();
    await page.getByLabel('Open it as a draft').click();
    await flow.button('Push and Create').click();
    await page.getByRole('link', { name: 'Pull request 7' }).waitFor();
    const [pull] = github.pulls;
    assert.equal(pull.isDraft, true);

    github.run('fix', 'lint', 'failed', 'error: say buyer');
    const thread = github.comment(pull, 'writer', 'src/cart.js:14', 'Please say "buyer" here.');
    await flow.act('Refresh Pull Request');
    await flow.button('Fix the Checks').waitFor();
    await flow.button('Address the Review').waitFor();
    await flow.rowSays(title, 'Checks failing');
    await flow.inspect('pull-request-state');

    flow.model.script = meetsComments([edit('src/cart.js', 'customer pays', 'buyer pays')]);
    await flow.act('Follow Pull Request…');
    await window.answerModal('Follow');
    await waitFor('the reply', () => thread.notes.length === 2, 120_000);
    assert.match(github.inOrigin('show fix:src/cart.js'), /buyer pays/);

    flow.model.script = nextRound(write('NOTES.md', 'More.\n'));
    await json('wait', id);
    // With no tab open and its rows current, only the pull request makes the window start a runner.
    await window.command('View: Close All Editors');
    await window.command('Taskwright: Stop Runner…');
    await window.answerModal('Stop Runner');
    await waitFor('the runner to stop', () => runnersIn(flow.sandbox.home).length === 0);
    await window.reload();
    await waitFor('a runner', () => runnersIn(flow.sandbox.home).length > 0);
    await window.row(title).click();
    await json('revise', id, 'Add notes');
    await window.clearNotifications();
    await flow.act('Push…');
    await flow.button('Commit and Push…').click();
    await flow.button('Commit').click();
    await page.getByText('1 new commit').waitFor();
    await window.screenshot('push');
    await flow.button('Push').click();
    await waitFor('the push', () => github.inOrigin('ls-tree fix').includes('NOTES.md'));

    pull.state = 'merged';
    await flow.act('Refresh Pull Request');
    await flow.rowSays(title, 'Merged');
    await window.screenshot('merged');
    await window.row('To review').waitFor({ state: 'detached' });
  });
});
