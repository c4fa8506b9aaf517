import assert from 'node:assert/strict';
import { waitFor } from '../../dev/editor';
import { cast, decision, finish, plan, report, shell, step } from '../../dev/model/moves';
import { useFlow } from '../support/flow';
import { terminalIn } from '../support/terminal';

describe('the tree with several tasks at work', () => {
  const working = cast({ coordinator: [plan(step('a'))], a: [shell('sleep 900'), report()] });
  const flow = useFlow(working, { generation: 2 });
  const json = (...words: string[]) => terminalIn(flow.sandbox).json(words);
  const ids: Record<string, string> = {};
  const showsSteps = async (...titles: string[]) => {
    let expanded: string[] = [];
    await waitFor(
      () => `${titles.join()} to be expanded, and not ${expanded.join()}`,
      async () => {
        const rows = await flow.window.rows();
        expanded = rows.filter((row) => row.expanded && row.label in ids).map(({ label }) => label);
        return expanded.sort().join() === titles.join();
      },
    );
  };

  it('expands only the task that is followed, and keeps what the user chose', async () => {
    const { window } = flow;
    for (const title of ['One', 'Two', 'Three']) {
      ids[title] = (await json('run', title, '--detach')).id;
      await flow.rowSays(title, '0/1');
    }
    await showsSteps();
    await window.row('One').click();
    await showsSteps('One');
    await window.row('Two').click();
    await showsSteps('Two');
    await window.expand('Three');
    await window.row('One').click();
    await showsSteps('One', 'Three');
    await window.screenshot('tree-followed');

    await window.row('One').locator('.monaco-tl-twistie').click();
    await window.row('Two').click();
    await showsSteps('Three', 'Two');
    await window.row('One').click();
    await showsSteps('Three');
    await window.reload();
    await showsSteps('Three');
  });

  it("acts on the row, and on the step, that was clicked while a slow connection's redraw is on its way", async () => {
    const { window } = flow;
    await window.command('View: Close All Editors');
    await window.row('Step a').waitFor();
    await window.withLag(2500, async () => {
      // A task that is paused moves, so the whole tree is drawn again.
      await json('pause', ids.One);
      await window.inlineAction('Two', 'Pause');
      await window.inlineAction('Step a', 'Skip Step…');
      assert.match(await window.answerModal('Cancel'), /Skip “Step a”/);
    });
    await flow.rowSays('Two', 'Paused');
    assert.equal(await window.quickInput().count(), 0);
    assert.equal((await json('show', ids.Three)).state, 'working');
  });

  it('closes the picker of a question that is answered elsewhere', async () => {
    const { window } = flow;
    flow.model.script = cast({ coordinator: [finish(decision('Which currency?')), finish()] });
    const { id } = await json('run', 'Price it', '--detach');
    await window.row('Which currency?').waitFor();
    await window.inlineAction('Which currency?', 'Decide…');
    await window.quickPickItem('Euros').waitFor();
    await json('answer', id, 'Dollars');
    await window.quickInput().waitFor({ state: 'hidden' });
  });
});
