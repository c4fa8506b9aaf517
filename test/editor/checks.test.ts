import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { accessibilityViolations, waitFor } from '../../dev/editor';
import { cast, check, finish, fixCart, plan, report, step } from '../../dev/model/moves';
import { useFlow } from '../support/flow';
import { gatedCommand, isAlive } from '../support/opencode';

const title = 'Fix the total';

// A choice of checks is remembered for the folder, so this editor is not shared.
describe('checks in the editor', () => {
  const flow = useFlow(
    cast({ coordinator: [plan(step('fix')), finish()], fix: [fixCart, check, report()] }),
    { generation: 2 },
  );

  it('asks which checks are meant, and runs them with no model', async () => {
    const { window } = flow;
    await window.command('Taskwright: Run Checks');
    await window.quickPickItem('npm test').waitFor();
    await window.quickInput().press('Enter');
    const outcome = window.notification('npm test failed (4 passed, 1 failed).');
    await outcome.getByRole('button', { name: 'Show Output' }).click();
    await window.page.locator('.panel').getByText('✖ the total counts every unit').waitFor();
    await window.screenshot('run-checks');
    await window.command('View: Toggle Panel Visibility');
    assert.equal(flow.model.requests.length, 0);
  });

  it('lists them in the form, and says what an empty or a toothless list means', async () => {
    const { window, page } = flow;
    await flow.openForm(title);
    const tick = page.getByRole('checkbox', { name: 'Run npm test' });
    await tick.uncheck();
    await page.getByText('No check is ticked. Ready will mean only').waitFor();
    await tick.check();
    await flow.button('Add a check').click();
    await flow.textbox('Project check 2').fill('npm run lint || true');
    await page.getByText('cannot be relied on to fail').waitFor();
    await window.screenshot('form-checks');
    assert.deepEqual(await accessibilityViolations(page), []);
  });

  it('opens the output of a mistyped check from its decision, and goes on once it is corrected', async () => {
    const { window, page } = flow;
    await flow.textbox('Project check 2').fill('npm run tset');
    await flow.button('Create').click();
    await window.inlineAction(title, 'Start');
    await flow.rowSays(title, 'Needs your decision');
    await window.clearNotifications();
    await window.inlineAction(/could not be verified/, 'Answer');
    await window.answerPage();
    await page.getByText('Missing script: "tset"').waitFor();
    await window.screenshot('decision-check');
    assert.deepEqual(await accessibilityViolations(page), []);
    await page.getByRole('link', { name: 'output', exact: true }).click();
    await page.getByRole('heading', { name: 'Output of npm run tset' }).waitFor();

    await window.tab(`Answer: ${title}`).click();
    await flow.button('Correct this check…').click();
    await window.quickInput().fill('node --check src/cart.js');
    await window.quickInput().press('Enter');
    await flow.rowSays(title, 'Ready');
    assert.equal(flow.model.requests.length, 5);
  });

  it('leads the report and the overview with before and after, and opens either output', async () => {
    const { window, page } = flow;
    await window.clearNotifications();
    for (const action of ['Open Report', 'Open Overview']) {
      await window.inlineAction(title, action);
      await page.getByText('4 passed, 1 failed → 5 passed').waitFor();
      await page.getByText('You changed the check').waitFor();
      await window.screenshot(`checks ${action}`);
      await page.getByRole('link', { name: 'output before' }).first().click();
      // Until the output's page has opened, the overview has the same text folded away.
      await page
        .getByText('not ok 4 - the total counts every unit')
        .locator('visible=true')
        .waitFor();
    }
    await window.screenshot('check-output');
  });

  it('remembers the corrected check, and lets the user cancel Run Checks', async () => {
    const { window, model } = flow;
    const gate = gatedCommand(flow);
    model.script = cast({
      coordinator: [plan(step('wait', { writes: false })), finish()],
      wait: [report()],
    });
    await flow.openForm('Wait for it');
    assert.equal(await flow.textbox('Project check 2').inputValue(), 'node --check src/cart.js');
    await flow.textbox('Project check 2').fill(gate.command);
    await flow.button('Create').click();
    await window.inlineAction('Wait for it', 'Start');
    await flow.rowSays('Wait for it', 'Ready');

    await window.command('Taskwright: Run Checks');
    const progress = window.notification(`${gate.command} (2 of 2)`);
    await gate.begun();
    await progress.getByRole('button', { name: 'Cancel' }).click();
    await window.notification(`${gate.command} was cancelled`).waitFor();
    await waitFor('the checks to end', () => !gate.pids().some(isAlive));
  });

  it("follows the repository's config when it is broken and repaired behind an open form", async () => {
    const { window, page, sandbox } = flow;
    const config = path.join(sandbox.folder, '.taskwright', 'config.jsonc');
    fs.mkdirSync(path.dirname(config));
    const save = async (text: string) => {
      await window.sidebar().click();
      fs.writeFileSync(config, text);
      await flow.textbox('Title').click();
    };
    await window.clearNotifications();
    await flow.openForm('Follow the config');
    await save('{ "checks": [');
    await page.getByRole('alert').getByText('config.jsonc, line 1').waitFor();
    await save('{ "checks": ["make test"] }');
    await page.getByRole('checkbox', { name: 'Run make test', checked: true }).waitFor();
    await page.getByText('config.jsonc, line 1').waitFor({ state: 'detached' });
  });
});
