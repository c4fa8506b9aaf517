import assert from 'node:assert/strict';
import { accessibilityViolations } from '../../../dev/editor';
import { cast, finish, plan, shell, step } from '../../../dev/model/moves';
import { useSharedFlow } from '../../support/flow';
import { gatedCommand } from '../../support/opencode';

const title = "Review yesterday's commits";
const run = /^(?!Next).*\d\d:\d\d Asia\/Tokyo$/;

describe('a schedule in the editor', () => {
  const flow = useSharedFlow(
    2,
    cast({ coordinator: [finish({ summary: 'One commit, and it is sound.' })] }),
  );

  it('previews its runs, and says why a time or a zone will not do', async () => {
    const { window, page } = flow;
    await flow.openForm(title);
    await page.getByLabel('Daily').check();
    await flow.textbox('Time').fill('25:00');
    await page.getByRole('alert').getByText('"25:00" is not a time.').waitFor();
    await flow.textbox('Time').fill('9:30 pm');
    await flow.button('Change').click();
    await window.quickInput().fill('CST');
    await window.quickPickItem(/is ambiguous: it can mean Chicago, China or Cuba/).waitFor();
    await window.quickInput().fill('asia/tok');
    await window.pick('Asia/Tokyo');
    await page.getByRole('listitem').filter({ hasText: '21:30 Asia/Tokyo' }).nth(2).waitFor();
    await window.screenshot('schedule-form');
    assert.deepEqual(await accessibilityViolations(page), []);
  });

  it('is Paused until it is started', async () => {
    await flow.button('Create').click();
    await flow.rowSays(title, /Paused · next .*21:30 Asia\/Tokyo/);
    await flow.window.inlineAction(title, 'Start Schedule');
    await flow.window.row(title).filter({ hasNotText: 'Paused' }).waitFor();
  });

  it('is found by Go to Task, and can be edited while it is active', async () => {
    await flow.window.command('Taskwright: Go to Task…');
    await flow.window.pick(title);
    const { page, window } = flow;
    await page.getByLabel('By cron').check();
    await flow.textbox('Cron expression').fill('* * * * *');
    await page.getByRole('alert').getByText('at most once in 5 minutes').waitFor();
    await flow.textbox('Cron expression').fill('15 4 29 feb *');
    await page.getByText('At 04:15, on day 29 of the month, only in February').waitFor();
    const first = await page.getByRole('listitem').first().innerText();
    await window.screenshot('schedule-cron');
    assert.deepEqual(await accessibilityViolations(page), []);
    await flow.button('Save').click();
    await flow.rowSays(title, `next ${first}`);
  });

  it('runs now, and opens the result from its history', async () => {
    const { window, page } = flow;
    await window.contextMenu(title, 'Run Now');
    await window.notification(`Ready: ${title}`).waitFor({ timeout: 120_000 });
    await window.expand(title);
    await flow.rowSays(run, /Ready.* · manual run/);
    await window.row(run).click();
    await page.getByText('One commit, and it is sound.').waitFor();
    await window.screenshot('schedule-history');
  });

  it("shows its current run's steps as they are planned", async () => {
    const gate = gatedCommand(flow);
    flow.model.script = cast({
      coordinator: [shell(gate.command), plan(step('read'))],
      worker: [shell(gatedCommand(flow, 'read').command)],
    });
    await flow.window.contextMenu(title, 'Run Now');
    await flow.rowSays(run, 'Planning');
    gate.open();
    await flow.rowSays('Step read', 'Running');
  });

  it('is stopped for good, after a question that names it', async () => {
    await flow.window.contextMenu(title, 'Stop Schedule…');
    assert.match(await flow.window.answerModal('Stop'), new RegExp(title));
    await flow.rowSays(title, 'Stopped');
  });
});
