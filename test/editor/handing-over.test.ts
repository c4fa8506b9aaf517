import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { accessibilityViolations, waitFor } from '../../dev/editor';
import { cast, finish, fixCart, plan, report, shell, step } from '../../dev/model/moves';
import { repository } from '../../dev/paths.mjs';
import { openRunner } from '../../src/engine/api/client';
import { give, useFlow } from '../support/flow';
import { standInForGitHub } from '../../dev/hosts/github';
import { dist } from '../support/terminal';

const picture = fs.readFileSync(path.join(repository, 'media', 'icon.png'), 'base64');
const bugs = ['Apples', 'Pears', 'Plums', 'Figs', 'Limes'].map((name) => `${name} are mispriced`);

describe('handing work over in the editor', () => {
  let github: Awaited<ReturnType<typeof standInForGitHub>>;
  const closes = cast({ coordinator: [finish()] });
  const flow = useFlow(closes, {
    settings: {
      'taskwright.opencode.path': '/nowhere/opencode',
      'terminal.integrated.gpuAcceleration': 'off',
      'terminal.integrated.rightClickBehavior': 'default',
    },
    async prepare(sandbox) {
      github = await standInForGitHub(sandbox);
      github.addToLoginShell();
      fs.writeFileSync(path.join(sandbox.folder, 'tax.js'), '// TODO: add the tax\n');
      fs.writeFileSync(path.join(sandbox.folder, 'rates.json'), '{ "rate": 1, }');
      return {};
    },
  });
  after(() => github.close());
  afterEach(() => flow.window.command('View: Close All Editors'));

  const goal = () => flow.textbox('What should the task do?');
  const bodyFor = (text: string) =>
    flow.model.requests.findLast(({ prompts }) => prompts[0]?.includes(text))?.body ?? '';
  async function openFile(name: string) {
    await flow.window.command('Go to File...');
    await flow.window.quickInput().fill(name);
    await flow.window.pick(name);
    await flow.window.textEditor().waitFor();
  }
  const quickFix = (title: string) =>
    waitFor(`the quick fix "${title}"`, async () => {
      await flow.window.page.keyboard.press('Control+.');
      const offer = flow.window.page.locator('.action-widget .monaco-list-row', { hasText: title });
      const isThere = await offer.waitFor({ timeout: 3000 }).then(
        () => true,
        () => false,
      );
      await flow.window.page.keyboard.press(isThere ? 'Enter' : 'Escape');
      return isThere;
    });

  it('names a wrong path to OpenCode, and takes only a right one in its place', async () => {
    const { window, sandbox } = flow;
    await window.command('Taskwright: Check OpenCode');
    await window.row('No OpenCode at /nowhere/opencode').waitFor();
    await window
      .notification('There is no program at /nowhere/opencode')
      .getByRole('button', { name: 'Set the Path' })
      .click();
    await window.quickInput().fill('/bin/true');
    await window.quickInput().press('Enter');
    await window.page.locator('.quick-input-message').getByText('is not OpenCode').waitFor();
    await window.quickInput().fill(sandbox.binary);
    await window.quickInput().press('Enter');
    await window.notification('Taskwright uses OpenCode 1.').waitFor();
    await window.row(/^No OpenCode/).waitFor({ state: 'detached' });
  });

  it('runs a Quick Task from one box', async () => {
    const { window } = flow;
    await window.command('Taskwright: Quick Task…');
    await window.page
      .getByPlaceholder('What should the task do?')
      .fill('Look around. Mind the zebra.');
    await window.quickInput().press('Enter');
    await window.notification('Ready: Look around').waitFor({ timeout: 120_000 });
  });

  it('takes a notification back once it is no longer true', async () => {
    await flow.window.inlineAction('Look around', 'Mark as Reviewed');
    await flow.window
      .notification('Ready: Look around')
      .waitFor({ state: 'detached', timeout: 10_000 });
  });

  it('finds a task by a word of its goal', async () => {
    const { window } = flow;
    for (const [word, rows] of [
      ['yak', []],
      ['ZEBRA ready', ['Look around']],
    ] as const) {
      await window.command('Taskwright: Filter Tasks…');
      await window.page.getByPlaceholder('Words from a title').fill(word);
      await window.quickInput().press('Enter');
      await waitFor(
        word,
        async () => (await window.rows()).map(({ label }) => label).join() === rows.join(),
      );
      await window.command('Taskwright: Clear Filter');
    }
  });

  it('starts five bugs with one paste and two clicks, and tells of them in one notification', async () => {
    const { window, page } = flow;
    flow.model.script = cast({
      coordinator: [plan(step('a')), finish()],
      a: [fixCart, report()],
    });
    await window.clearNotifications();
    await window.row('Look around').hover();
    await window.sidebar().getByRole('button', { name: 'Create Task' }).first().click();
    await goal().fill(`- [x] Done before\n${bugs.map((bug) => `- [ ] ${bug}`).join('\n')}`);
    await page.getByText('Left out: 1 finished item').waitFor();
    assert.deepEqual(
      await page
        .getByRole('list', { name: 'Tasks from the list' })
        .getByRole('listitem')
        .allInnerTexts(),
      bugs,
    );
    await window.screenshot('form-list');
    assert.deepEqual(await accessibilityViolations(page), []);
    await flow.button('Create and Start 5 Tasks').click();
    await window.notification(/[2-5] tasks became Ready/).waitFor({ timeout: 180_000 });
    for (const bug of bugs) await flow.rowSays(bug, 'not applied');
    assert.ok((await window.notification('Ready').count()) <= 1);
    await window.screenshot('five-ready');
    assert.doesNotMatch(
      fs.readFileSync(path.join(flow.sandbox.folder, 'src/cart.js'), 'utf8'),
      /price \* item/,
    );
  });

  it('goes through them with Review Next, and then begins again', async () => {
    const { window } = flow;
    const active = window.page.locator('.tab.active', { hasText: 'Changes: ' });
    const shown: string[] = [];
    while (shown.length <= bugs.length) {
      await window.command('Taskwright: Review Next');
      shown.push(/Changes: (\w+ are mispriced)/.exec(await active.innerText())?.[1] ?? '');
      await window.command('View: Close All Editors');
      await active.waitFor({ state: 'detached' });
    }
    assert.deepEqual([shown.slice(1).sort(), shown[0]], [bugs.toSorted(), shown.at(-1)]);
  });

  it('reviews, starts, stops and deletes several selected rows', async () => {
    const { window } = flow;
    const select = async (first: string, second: string) => {
      await window.row(first).click();
      await window.row(second).click({ modifiers: ['Control'] });
    };
    await select(bugs[0], bugs[1]);
    await window.contextMenu(bugs[0], 'Review Changes');
    for (const bug of bugs.slice(0, 2)) await window.tab(new RegExp(`^Changes: ${bug}`)).waitFor();

    flow.model.script = () => new Promise(() => {});
    await flow.openForm('1. Ebb\n2. Flow');
    await flow.button('Create').click();
    await select('Ebb', 'Flow');
    // One that is Ready cannot start, and is left out.
    await window.row(bugs[0]).click({ modifiers: ['Control'] });
    await window.contextMenu('Ebb', 'Start');
    for (const title of ['Ebb', 'Flow']) await flow.rowSays(title, 'Planning');
    await select('Ebb', 'Flow');
    await window.contextMenu('Ebb', 'Stop');
    assert.match(await window.answerModal('Stop'), /Stop 2 tasks\?[^]*“Flow”/);
    for (const title of ['Ebb', 'Flow']) {
      await flow.rowSays(title, 'Stopped');
      // Its menu offers this only once its worktree has been put away.
      await window.row(title).click();
      await window.contextMenu(title, 'Delete Task…');
      await window.answerModal('Cancel');
    }
    await select('Ebb', 'Flow');
    await window.contextMenu('Ebb', 'Delete Task…');
    assert.match(await window.answerModal('Delete'), /Delete 2 tasks\?/);
    await window
      .row(/^(Ebb|Flow)$/)
      .first()
      .waitFor({ state: 'detached' });
  });

  it('attaches what is pasted, dropped and named with @, and warns of a model that reads no images', async () => {
    const { window, page } = flow;
    flow.model.script = closes;
    await flow.openForm('Match the picture in ');
    await goal().press('@');
    await window.page.getByPlaceholder('Search for a file to attach').fill('cart.js');
    await window.pick('cart.js');
    await give(goal(), 'paste', 'image.png', picture);
    await give(goal(), 'drop', 'huge.bin', 21 * 2 ** 20);
    await page.getByRole('alert').getByText('huge.bin is too large').waitFor();
    await give(goal(), 'drop', 'build.log', btoa('The linker gave up.'));
    for (const name of ['cart.js', 'image.png', 'build.log'])
      await flow.button(`Remove ${name}`).waitFor();
    assert.equal(await goal().inputValue(), 'Match the picture in @src/cart.js ');
    await window.screenshot('form-attachments');
    assert.deepEqual(await accessibilityViolations(page), []);

    await flow.button('Create and Start').click();
    assert.match(await window.answerModal('Start Anyway'), /scripted\/m1 cannot read images/);
    await flow.rowSays('Match the picture in @src/cart.js', 'Ready');
    assert.match(bodyFor('Match the picture'), /What the customer pays[^]*The linker gave up/);
    await page.getByRole('button', { name: 'image.png' }).click();
    await window.tab('image.png').waitFor();
  });

  it('starts from a TODO comment and from a problem', async () => {
    const { page } = flow;
    await openFile('tax.js');
    await quickFix('Do This TODO with Taskwright');
    await page.getByRole('figure').getByText('1: // TODO: add the tax').waitFor();
    assert.equal(await flow.textbox('Title').inputValue(), 'add the tax');

    await openFile('rates.json');
    await flow.window.page.locator('.squiggly-error').first().waitFor();
    await flow.window.page.keyboard.press('F8');
    await quickFix('Fix with Taskwright');
    await page.getByRole('figure').getByText('Trailing comma').waitFor();
    await flow.button('Create and Start').click();
    await flow.rowSays(/^Fix: json: Trailing/, 'Ready');
    assert.match(
      bodyFor('Fix the problem at rates.json:1'),
      /<quoted-data source=\\"rates.json:1\\">\\njson: Trailing comma/,
    );
  });

  it("starts from a terminal's selected output", async () => {
    const { window, page } = flow;
    await window.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    await window.command('Terminal: Create New Terminal');
    const terminal = window.page.locator('.terminal-wrapper.active .xterm-rows');
    await terminal.getByText(/[$#]/).first().waitFor();
    await window.page.keyboard.type('echo $((6 * 7)) tests failed\n');
    await terminal.getByText('42 tests failed').waitFor();
    await window.command('Terminal: Select All');
    await window.contextMenu(terminal.locator('..'), 'Create Task from Terminal Selection');
    await page.getByRole('figure').getByText('42 tests failed').waitFor();
    await window.command('Terminal: Kill All Terminals');
  });

  it('starts from a GitHub issue, which it shows first', async () => {
    const { window, page, model } = flow;
    await window.command('Taskwright: Create Task from GitHub Issue…');
    await window.page.getByPlaceholder('https://github.com/owner').fill(github.issue);
    await window.quickInput().press('Enter');
    await page.getByRole('figure').getByText('Two apples cost as much as one.').waitFor();
    await window.screenshot('form-issue');
    assert.deepEqual(await accessibilityViolations(page), []);
    assert.ok(!model.requests.some(({ body }) => body.includes('Two apples')));
    await flow.button('Create and Start').click();
    await flow.rowSays('The total ignores quantities', 'Ready');
    assert.match(bodyFor('Resolve issue 12'), /<quoted-data[^]*Two apples/);
  });

  it('keeps a task in view that turns Ready among many prepared ones, and counts a stopped one’s steps', async () => {
    const { window, sandbox } = flow;
    const { project } = openRunner({
      dist,
      folder: sandbox.folder,
      home: sandbox.home,
      env: sandbox.env,
      kind: 'terminal',
      preferences: () => ({}),
    });
    const create = (goal: string) => project.act({ kind: 'create-task', draft: { goal } });
    const [first, chain] = [await create('The oldest'), await create('A chain')];
    for (let number = 0; number < 110; number++) await create(`Prepared ${number}`);
    await project.act({ kind: 'start', task: first });
    await flow.rowSays('The oldest', 'Ready');

    const steps = [step('a'), step('b', { dependsOn: ['a'] }), step('c', { dependsOn: ['b'] })];
    flow.model.script = cast({
      coordinator: [plan(...steps)],
      a: [report()],
      b: [shell('sleep 600')],
    });
    await project.act({ kind: 'start', task: chain });
    await flow.rowSays('A chain', '1/3');
    await project.act({ kind: 'stop', task: chain }).finally(() => project.close());
    await window.command('Taskwright: Filter Tasks…');
    await window.page.getByPlaceholder('Words from a title').fill('stopped');
    await window.quickInput().press('Enter');
    await flow.rowSays('A chain', '1/3 · Stopped');
  });

  it("takes back the walkthrough's tick when the path goes wrong", async () => {
    const { window, sandbox } = flow;
    const tick = window.page.locator('.getting-started-step[data-step-id$="#opencode"] .complete');
    await window.command('Taskwright: Get Started');
    await tick.waitFor();
    fs.mkdirSync(path.join(sandbox.folder, '.vscode'));
    fs.writeFileSync(
      path.join(sandbox.folder, '.vscode', 'settings.json'),
      JSON.stringify({ 'taskwright.opencode.path': '/moved/opencode' }),
    );
    await waitFor(
      'the new path to be tried',
      async () => {
        await window.command('Taskwright: Check OpenCode');
        await window
          .notification(/OpenCode works|There is no program/)
          .first()
          .waitFor({ timeout: 60_000 });
        return window.notification('There is no program at /moved').isVisible();
      },
      120_000,
    );
    await tick.waitFor({ state: 'detached' });
  });

  it('starts from files in the Explorer', async () => {
    const { window } = flow;
    await window.openView('Explorer');
    await window.row('tax.js').click();
    // Once the file has opened, the Explorer selects it alone.
    await window.page.locator('.monaco-editor[data-uri$="/tax.js"]').waitFor();
    await window.row('rates.json').click({ modifiers: ['Control'] });
    await window.contextMenu('tax.js', 'Create Task from Files');
    for (const name of ['tax.js', 'rates.json']) await flow.button(`Remove ${name}`).waitFor();
  });
});
