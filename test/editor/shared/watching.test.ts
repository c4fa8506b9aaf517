import assert from 'node:assert/strict';
import { accessibilityViolations, waitFor } from '../../../dev/editor';
import {
  cast,
  decision,
  finish,
  fixCart,
  plan,
  replan,
  report,
  shell,
  step,
} from '../../../dev/model/moves';
import { give, useSharedFlow } from '../../support/flow';
import { gatedCommand } from '../../support/opencode';

const todos = {
  tool: 'todowrite',
  args: {
    todos: [
      { content: 'Read the cart', status: 'completed', priority: 'low' },
      { content: 'Run the build', status: 'in_progress', priority: 'low' },
      { content: 'Fix the total', status: 'pending', priority: 'low' },
    ],
  },
};

describe('seeing and steering in the editor', () => {
  const flow = useSharedFlow(1);
  const title = 'Mend the cart';
  let gate: ReturnType<typeof gatedCommand>;
  const heard = (text: string) =>
    flow.model.requests.some(({ prompts }) => prompts.some((each) => each.includes(text)));

  it('shows the plan first, and takes the approval in the overview', async () => {
    const { page, model, sandbox } = flow;
    gate = gatedCommand({ sandbox });
    const workers = cast({
      a: [
        todos,
        shell(`echo Compiling cart.js; ${gate.command}`),
        fixCart,
        shell('npm test'),
        report({ summary: 'The total counts quantities.' }),
      ],
      b: [report({ outcome: 'failed', summary: 'The port is taken.' }), report()],
    });
    const steps = [
      step('a', { title: 'Count quantities in the total' }),
      step('b', { title: 'Check the server', writes: false }),
      step('c', { title: 'Rewrite the docs', dependsOn: ['a'] }),
    ];
    model.script = (request) => {
      if (request.role !== 'coordinator') return workers(request);
      if (request.replies === 0) return plan(...steps);
      const prompt = request.prompts.at(-1) ?? '';
      if (!prompt.includes('Nothing is left to run') || request.repliesThisTurn > 1)
        return 'Noted.';
      return finish(
        prompt.includes('Yen') ? { summary: 'The total is mended.' } : decision('Which currency?'),
      );
    };
    await flow.openForm(`${title}.`);
    await page.getByLabel('Show me the plan first').check();
    await flow.button('Create').click();
    await flow.button('Start').waitFor();
    assert.equal(await page.getByRole('heading', { name: 'Goal' }).count(), 0);
    await flow.inspect('overview-empty');
    await flow.button('Start').dblclick();
    const card = page.getByRole('group', { name: 'Needs your decision' });
    await card.getByText('Approve this plan?').waitFor({ timeout: 120_000 });
    await flow.window
      .sidebar()
      .getByRole('treeitem', { name: `Needs you: ${title}` })
      .waitFor();
    await flow.inspect('overview-waiting');
    assert.deepEqual(gate.pids(), []);
    await card.getByRole('radio', { name: 'Approve' }).check();
    await flow.button('Send Answer').click();
    await gate.begun();
    assert.equal(await flow.window.page.locator('.notifications-toasts .codicon-error').count(), 0);
  });

  it('shows what a step is doing in its row, its node and a card', async () => {
    const { window, page } = flow;
    await window.expand(title);
    await flow.rowSays('Count quantities in the total', /Running.* · 0:\d\d/);
    await flow.button(/^Count quantities in the total\s*Running echo/).waitFor();
    const card = page.getByRole('region', { name: 'Now: Count quantities in the total' });
    await card.getByText('Compiling cart.js', { exact: true }).waitFor();
    await card.getByText(/\$0\.\d+ so far/).waitFor();
    assert.equal(await card.getByRole('listitem').count(), 3);
    const first = await card.getByText('Running echo').innerText();
    await waitFor(
      'the clock to move',
      async () => (await card.getByText('Running echo').innerText()) !== first,
    );
    await flow.inspect('overview-working');
  });

  it('retries a step with a note, and skips another, from their rows', async () => {
    const { window } = flow;
    await window.inlineAction('Check the server', 'Retry Step…');
    await window.page.getByPlaceholder('A note for its worker').fill('The port is free now.');
    await window.quickInput().press('Enter');
    await window.row('Check the server').locator('.codicon-check').waitFor();
    assert.ok(heard('The port is free now.'));
    await window.inlineAction('Rewrite the docs', 'Skip Step…');
    await window.answerModal('Skip');
    await flow.rowSays('Rewrite the docs', 'Skipped');
  });

  it('sends a message to a step, and follows its conversation live', async () => {
    const { window, page } = flow;
    await flow.choose('To', 'Count quantities in the total');
    await flow.textbox('Message').fill('Round in cents.');
    await flow.textbox('Message').press('Control+Enter');
    await page.getByRole('log').getByText('waits for the next request').waitFor();
    await flow.button('Open the conversation of Count quantities in the total').click();
    await flow.button(/^Running echo Compiling/).click();
    await page.getByText('Compiling cart.js', { exact: true }).waitFor();
    assert.equal(await page.getByText('## Reporting').count(), 0);
    await flow.inspect('transcript-working');

    gate.open();
    await flow.button('Edited src/cart.js').click();
    await page.locator('.diff .added', { hasText: 'item.price * item.quantity' }).waitFor();
    await flow.button('Ran npm test').click();
    await page.getByText('exit 0').nth(1).waitFor();
    await flow.button('Reported').waitFor();
    await flow.inspect('transcript-finished');
    await flow.button(/^Taskwright: You are a worker/).click();
    await page.getByText('## Reporting').waitFor();
    await flow.button('src/cart.js').click();
    await window.tab('cart.js').waitFor();
    await window.row(title).click();
    await page.getByRole('log').getByText('delivered to “Count quantities in the total”').waitFor();
  });

  it("takes the user's own words for a decision, from its row", async () => {
    const { window } = flow;
    await window.inlineAction('Which currency?', 'Decide…');
    await window.quickPickItem('None of these').waitFor();
    await window.screenshot('decide');
    await window.pick('None of these');
    await window.page.getByPlaceholder('What do you want instead?').fill('Yen.');
    await window.quickInput().press('Enter');
    await flow.rowSays(title, 'Ready');
  });

  it('leads with the result, has one main button and a menu for the keyboard, and a timeline', async () => {
    const { window, page } = flow;
    await flow.button('Review Changes').waitFor();
    assert.equal(
      await page.getByRole('heading', { level: 2 }).first().innerText(),
      'Files changed',
    );
    assert.equal(await page.locator('vscode-button[appearance="primary"]').count(), 1);
    const lanes = await page.getByRole('rowheader').allInnerTexts();
    assert.deepEqual(lanes.map((each) => each.trim()).sort(), [
      'Check the server',
      'Coordinator',
      'Count quantities in the total',
      'Waiting for you',
      'npm test',
    ]);
    await page.getByRole('meter', { name: 'Cost' }).waitFor();
    await flow.inspect('overview-finished');
    await page.getByRole('table', { name: 'Timeline' }).scrollIntoViewIfNeeded();
    await window.screenshot('timeline');

    await flow.button('More Actions').press('Enter');
    await page.locator('[role="menuitem"]:focus').waitFor();
    await window.screenshot('menu');
    assert.deepEqual(await accessibilityViolations(page), []);
    await window.page.keyboard.press('End');
    await window.page.keyboard.press('Enter');
    await page.getByRole('heading', { name: 'Create Follow-up' }).waitFor();
  });

  it('leaves no dead link to a deleted task, and an open form keeps its text', async () => {
    const { window, page } = flow;
    await flow.textbox('What should the task do?').fill('Add the tax.');
    await flow.button('Create').click();
    await flow.button(title).waitFor();
    const remove = async (name: string) => {
      await window.contextMenu(name, 'Delete Task…');
      await window.answerModal('Delete');
    };
    await remove(title);
    await page.getByText(`“${title}”, which has been deleted`).waitFor();

    await flow.act('Edit');
    await flow.textbox('What should the task do?').fill('Add the duty.');
    await waitFor(
      'the title to follow',
      async () => (await flow.textbox('Title').inputValue()) === 'Add the duty',
    );
    await remove('Add the tax');
    await page.getByText('This task has been deleted').waitFor();
    assert.equal(await flow.textbox('What should the task do?').inputValue(), 'Add the duty.');
  });

  it('takes changes to a plan, messages with a file and from a row, and a choice with a note', async () => {
    const { window, page, model, sandbox } = flow;
    const held = gatedCommand({ sandbox });
    const second = replan({ retire: [{ key: 'a' }], add: [step('b', { title: 'Round once' })] });
    const workers = cast({ b: [shell(held.command), report()] });
    model.script = (request) => {
      if (request.role !== 'coordinator') return workers(request);
      const prompt = request.prompts.at(-1) ?? '';
      if (request.replies === 0) return plan(step('a'));
      if (request.repliesThisTurn > 0) return 'Noted.';
      if (prompt.includes('Round only once.')) return second;
      if (prompt.includes('For Spain.')) return finish();
      return prompt.includes('Nothing is left to run')
        ? finish(decision('Which coins?'))
        : 'Noted.';
    };
    await window.command('View: Close All Editors');
    await flow.openForm('Round the total');
    await page.getByLabel('Show me the plan first').check();
    await flow.button('Create and Start').click();
    await page.getByRole('radio', { name: 'Ask for changes' }).check({ timeout: 60_000 });
    await flow.button('Send Answer').click();
    await page.getByText('Say what you want instead.').waitFor();
    await flow.textbox('What do you want instead?').fill('Round only once.');
    await flow.button('Send Answer').click();
    const card = page.getByRole('group', { name: 'Needs your decision' });
    await card.getByText('Round once').waitFor();
    await card.getByRole('radio', { name: 'Approve' }).check();
    await flow.button('Send Answer').click();
    await held.begun();

    await flow.choose('To', 'Round once');
    await flow.textbox('Message').fill('See the log.');
    await give(flow.textbox('Message'), 'drop', 'till.log', btoa('The till is a cent short.'));
    await flow.button('Remove till.log').waitFor();
    await flow.textbox('Message').press('Control+Enter');
    await page.getByRole('log').getByText('See the log.').waitFor();
    await window.expand('Round the total');
    await window.inlineAction('Round once', 'Message Step…');
    await window.page
      .getByPlaceholder('Tell the agent what to do, in your own words')
      .fill('Half goes up.');
    await window.quickInput().press('Enter');
    await page.getByRole('log').getByText('Half goes up.').waitFor();
    held.open();

    await window.inlineAction('Which coins?', 'Decide…');
    await window.quickPickItem('Euros').hover();
    await window.quickPickItem('Euros').getByLabel('Choose with a Note').click();
    await window.page.getByPlaceholder('A note to go with it').fill('For Spain.');
    await window.quickInput().press('Enter');
    await flow.rowSays('Round the total', 'Ready');
    const { body = '' } = model.requests.findLast(({ step }) => step === 'b') ?? {};
    assert.match(body, /The till is a cent short\.[^]*Half goes up\./);
  });

  it('takes a permission in the overview', async () => {
    flow.model.script = cast({ coordinator: [shell('touch package.json'), finish()] });
    await flow.window.command('View: Close All Editors');
    await flow.openForm('Ask first');
    await flow.button('Create and Start').click();
    const card = flow.page.getByRole('group', { name: 'Permission needed' });
    await card.getByText('touch package.json').waitFor({ timeout: 60_000 });
    await flow.button('Allow once').click();
    await flow.rowSays('Ask first', 'Ready');
  });
});
