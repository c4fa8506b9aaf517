import assert from 'node:assert/strict';
import { waitFor } from '../../../dev/editor';
import { cast, shell } from '../../../dev/model/moves';
import { useSharedFlow } from '../../support/flow';
import { holdReplies } from '../../support/held-replies';

describe('a reply that reaches a page late', () => {
  const flow = useSharedFlow(2, cast({ coordinator: Array(100).fill(shell('sleep 10')) }));
  let replies: Awaited<ReturnType<typeof holdReplies>>;
  afterEach(async () => {
    await replies.release();
    await flow.window.command('View: Close All Editors');
    await flow.window.tab(/./).waitFor({ state: 'detached' });
  });

  it('does not tick a check that the user has unticked', async () => {
    const { page } = flow;
    replies = await holdReplies(flow.window, /"ticked"/);
    await flow.openForm('Late checks');
    // The form reads the checks again whenever it gets the focus.
    await page.locator('body').evaluate(() => dispatchEvent(new Event('focus')));
    await replies.deliverOne();
    const tick = page.getByRole('checkbox', { name: 'Run npm test' });
    await tick.uncheck();
    await replies.deliverOne();
    await flow.button('Add a check').click();
    await flow.textbox('Project check 2').fill('npm run lint || true');
    await page.getByText('cannot be relied on to fail').waitFor();
    assert.equal(await tick.isChecked(), false);
  });

  it('keeps the models that were chosen meanwhile', async () => {
    replies = await holdReplies(flow.window, /"value":"scripted\//);
    await flow.openForm('Late models');
    await flow.choose('Playbook', 'Compare two models');
    await flow.page.getByText('Options').click();
    await flow.pickModel('Model A', 'scripted/m1');
    await flow.pickModel('Coordinator model', 'scripted/m1');
    await flow.pickModel('Model B', 'scripted/m2');
    await replies.release();
    await flow.modelField('Model B').getByText('scripted/m2').waitFor();
    for (const name of ['Model A', 'Coordinator model'])
      assert.match(await flow.modelField(name).innerText(), /scripted\/m1/);
  });

  it('keeps the time that was typed while a zone was on its way', async () => {
    replies = await holdReplies(flow.window, /"value":"Asia\/Tokyo"/);
    await flow.openForm('Late zone');
    await flow.page.getByLabel('Daily').check();
    await flow.button('Change').click();
    await flow.window.quickInput().fill('asia/tok');
    await flow.window.pick('Asia/Tokyo');
    await flow.textbox('Time').fill('7:45');
    await replies.deliverOne();
    await flow.page.getByText('Asia/Tokyo').first().waitFor();
    assert.equal(await flow.textbox('Time').inputValue(), '7:45');
  });

  it('clears only the part of a message that was sent', async () => {
    await flow.startTask('Late message');
    const message = flow.textbox('Message');
    await message.fill('Round down.');
    replies = await holdReplies(flow.window);
    await flow.button('Send').click();
    await message.fill('Round down. And mind the tax');
    await replies.release();
    await waitFor('the reply', async () => !(await message.inputValue()).includes('Round'));
    const left = await message.inputValue();
    await flow.stopTask('Late message');
    assert.equal(left, 'And mind the tax');
  });
});
