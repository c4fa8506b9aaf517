import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { accessibilityViolations } from '../../../dev/editor';
import { cast, finish, plan, report, shell, step, subagent } from '../../../dev/model/moves';
import { useSharedFlow } from '../../support/flow';

const option = (label: string) => ({ label, description: `What ${label} means.` });
const questions = [
  { header: 'Currency', question: 'Which currency?', options: ['Euro', 'Yen'].map(option) },
  {
    header: 'Checks',
    question: 'Which rules apply?',
    multiple: true,
    options: ['Tax', 'Rounding', 'Discounts'].map(option),
  },
];

const hostile =
  '<img src="http://127.0.0.1:9/a.png" onerror="document.title=1"> ![b](http://127.0.0.1:9/b.png) [c](command:workbench.action.files.newUntitledFile) <script>document.title=1</script>';

describe('Needs you in the editor', () => {
  const flow = useSharedFlow(1);

  it('answers a two-question form from a nested subagent', async () => {
    const { window, page, model } = flow;
    const main = cast({
      coordinator: [plan(step('ask', { writes: false })), finish()],
      worker: [subagent('Delegate further.'), report()],
    });
    model.script = (request) => {
      if (request.role !== 'other') return main(request);
      if (request.replies > 0) return 'Asked.';
      return request.prompts[0] === 'Delegate further.'
        ? subagent('Ask the user.')
        : { tool: 'question', args: { questions } };
    };
    await window.clearNotifications();
    await flow.startTask('Price the cart');
    await window.notification('“Price the cart” needs you').waitFor({ timeout: 60_000 });
    await window.page.locator('.statusbar').getByText('1 needs you').waitFor();
    await window.inlineAction('Which currency?', 'Answer');
    await window.answerPage();
    await page.getByText('Asked by a subagent of the worker on "Step ask"').waitFor();
    await page.getByText('What Discounts means.').waitFor();
    assert.equal(await page.locator('input:checked').count(), 0);

    await page.getByRole('radio', { name: 'Yen' }).check();
    await flow.button('Send Answer').click();
    await page.getByRole('alert').getByText('Choose an answer.').waitFor();
    await page.getByRole('checkbox', { name: 'Discounts' }).check();
    await page.getByRole('checkbox', { name: 'Tax' }).check();
    await page.getByText('Choose an answer.').waitFor({ state: 'detached' });
    await window.screenshot('answer');
    assert.deepEqual(await accessibilityViolations(page), []);
    await flow.button('Send Answer').click();

    await flow.rowSays('Price the cart', 'Ready');
    const answers = model.requests.filter(({ results }) => results[0]?.includes('Yen'));
    assert.equal(answers.length, 1);
    assert.match(answers[0].results[0], /"Yen".*"Tax, Discounts"/);
  });

  it('says how far Always reaches, and shows all of a long command before it is allowed', async () => {
    const { window, model } = flow;
    model.script = cast({
      coordinator: [
        plan(step('note')),
        finish({ checks: [{ command: 'npm test', knownFailure: 'It is about the total.' }] }),
      ],
      worker: [
        shell('touch NOTES.md'),
        shell('touch CHANGES.md CONTRIBUTING.md && rm README.md'),
        report(),
      ],
    });
    await flow.startTask('Add notes');
    await flow.rowSays('Add notes', 'Needs you');
    await window.inlineAction('bash: touch NOTES.md', 'Always Allow…');
    assert.match(await window.answerModal('Cancel'), /touch \*.*in this worktree only/);
    assert.equal(fs.existsSync(path.join(flow.sandbox.folder, 'NOTES.md')), false);
    await window.inlineAction('bash: touch NOTES.md', 'Allow Once');
    await window.inlineAction(/^bash: touch CHANGES/, 'Allow Once');
    assert.match(await window.answerModal('Allow Once'), /rm README\.md/);
    await flow.rowSays('Add notes', 'Ready');
    assert.equal(fs.existsSync(path.join(flow.sandbox.folder, 'NOTES.md')), true);
  });

  it("keeps a model's markup inert in a decision, the overview and the report", async () => {
    const { window, page, model } = flow;
    const decision = {
      question: `Which one? ${hostile}`,
      options: [{ label: 'First', description: hostile }, { label: 'Second' }],
    };
    model.script = cast({
      coordinator: [
        finish({ outcome: 'needs-decision', summary: hostile, decision }),
        finish({ summary: hostile, next: hostile, briefing: { summary: hostile } }),
      ],
    });
    const assertInert = async () => {
      await page.getByText('<script>').first().waitFor();
      assert.equal(await page.locator('main :is(img, script, a[href^="command"])').count(), 0);
    };
    await flow.startTask('Choose');
    await flow.rowSays('Choose', 'Needs your decision');
    await window.inlineAction('Choose', 'Answer');
    await window.answerPage();
    await page.getByRole('radio', { name: 'Second' }).check();
    await assertInert();
    await flow.button('Send Answer').click();
    await flow.rowSays('Choose', 'Ready');
    await window.inlineAction('Choose', 'Open Overview');
    await page.getByRole('heading', { name: 'Your answers' }).waitFor();
    await assertInert();
    await flow.act('Report');
    await flow.button('Copy Markdown').waitFor();
    await assertInert();
  });

  it('fits 400 pixels without scrolling sideways', async () => {
    const { window, page } = flow;
    await window.clearNotifications();
    await window.row('Price the cart').click();

    await page.getByRole('region', { name: 'Selected step' }).waitFor();
    await window.withEditorWidth(400, async () => {
      await window.screenshot('narrow');
      const { scrollWidth, clientWidth } = await page
        .locator('html')
        .evaluate(({ scrollWidth, clientWidth }) => ({ scrollWidth, clientWidth }));
      assert.ok(
        clientWidth <= 410 && scrollWidth <= clientWidth,
        `${scrollWidth} in ${clientWidth}`,
      );
    });
  });
});
