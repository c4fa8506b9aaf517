import assert from 'node:assert/strict';
import { waitFor } from '../../../dev/editor';
import { cast, shell } from '../../../dev/model/moves';
import { useSharedFlow } from '../../support/flow';

describe("the overview's tab", () => {
  const flow = useSharedFlow(2, cast({ coordinator: Array(100).fill(shell('sleep 10')) }));
  const titles = ['Preview one', 'Preview two', 'Preview three'];
  const [one, two, three] = titles;

  const open = async (title: string) => {
    await flow.window.command('Taskwright: Go to Task…');
    await flow.window.quickInput().fill(title);
    await flow.window.quickPickItem(new RegExp(title)).click();
    await flow.page.getByRole('heading', { name: title, level: 1 }).waitFor();
  };
  const hasTabs = (...expected: string[]) =>
    waitFor(`the tabs ${expected.join(', ')}`, async () => {
      const counts = await Promise.all(titles.map((title) => flow.window.tab(title).count()));
      return titles.every((title, index) => counts[index] === Number(expected.includes(title)));
    });

  before(async () => {
    for (const title of titles) await flow.startTask(title);
    await flow.window.clearNotifications();
  });
  beforeEach(() => flow.window.command('View: Close All Editors'));
  after(async () => {
    for (const title of titles) {
      await open(title);
      await flow.stopTask(title);
    }
  });

  it('shows the next task, and sends to that one', async () => {
    await open(one);
    await open(two);
    await hasTabs(two);
    await flow.textbox('Message').fill('For the second.');
    await flow.button('Send').click();
    const heard = await waitFor('the message', () =>
      flow.model.requests.find(({ prompts }) => prompts.at(-1)?.includes('For the second.')),
    );
    assert.match(heard.prompts[0], /<goal>\nPreview two/);
  });

  it('is kept once it is typed in or pinned', async () => {
    await open(one);
    await flow.textbox('Message').fill('Not sent yet.');
    await open(two);
    assert.equal(await flow.textbox('Message').inputValue(), '');
    await flow.window.command('View: Pin Editor');
    await open(three);
    await hasTabs(one, two, three);
    await open(one);
    assert.equal(await flow.textbox('Message').inputValue(), 'Not sent yet.');
    await open(two);
    await flow.window.command('View: Unpin Editor');
  });
});
