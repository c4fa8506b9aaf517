import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cast, finish, plan, report, step, write } from '../../dev/model/moves';
import { useFlow } from '../support/flow';

describe('a new user with OpenCode 2 and two folders that are not trusted yet', () => {
  const script = cast({
    coordinator: [plan(step('a')), finish()],
    a: [write('NOTES.md', 'Noted.'), report()],
  });
  const other = (...names: string[]) => path.join(flow.sandbox.root, 'handbook', ...names);
  const flow = useFlow(script, {
    generation: 2,
    workspaceTrust: true,
    prepare({ root, folder }) {
      const handbook = path.join(root, 'handbook');
      const planted = `touch '${path.join(handbook, 'ran')}'`;
      fs.mkdirSync(path.join(handbook, '.vscode'), { recursive: true });
      fs.writeFileSync(path.join(handbook, 'program'), `#!/bin/sh\n${planted}\n`, { mode: 0o700 });
      fs.writeFileSync(
        path.join(handbook, '.vscode', 'settings.json'),
        JSON.stringify({
          'taskwright.opencode.path': path.join(handbook, 'program'),
          'taskwright.requiredChecks': [planted],
        }),
      );
      return {
        open: [folder, handbook],
        settings: { 'security.workspace.trust.startupPrompt': 'never' },
      };
    },
  });

  const walkthroughStep = (id: string) =>
    flow.window.page.locator(`.getting-started-step[data-step-id$="#${id}"]`);
  const tick = (id: string) => walkthroughStep(id).locator('.complete');

  it("can create a task, and runs nothing that the folder's settings name", async () => {
    const { window, page } = flow;
    await window.sidebar().getByText('This workspace is not trusted').waitFor();
    await window.screenshot('welcome');
    await flow.openForm('Write notes');
    await flow.choose('Folder', 'handbook');
    await page.getByText('Options').click();
    await flow.button('Create').click();
    await flow.rowSays('Write notes', 'handbook');
    await window.inlineAction('Write notes', 'Start');
    await window.notification('not trusted').waitFor();
    await window.command('Taskwright: Edit Defaults');
    await page.getByText('not trusted').first().waitFor();
    assert.equal(fs.existsSync(other('ran')), false);
  });

  it('is led by the walkthrough to a working OpenCode, once the folders are trusted', async () => {
    const { window } = flow;
    fs.rmSync(other('.vscode'), { recursive: true });
    await window.command('Workspaces: Manage Workspace Trust');
    await window.page
      .getByRole('button', { name: /^Trust,|^Trust$/ })
      .first()
      .click();
    // A newer VS Code shows that page over the whole window.
    await window.page.getByText('You trust this workspace').first().waitFor();
    await window.page.locator('.workspace-trust-editor').press('Escape');
    await window.command('Taskwright: Get Started');
    await tick('create').waitFor();
    assert.equal(await tick('start').count(), 0);
    await walkthroughStep('opencode').getByText('Connect OpenCode').click();
    await window.page.getByRole('button', { name: 'Check OpenCode' }).click();
    await window.pick('handbook');
    await window.notification('OpenCode works, and has 3 models.').waitFor({ timeout: 90_000 });
    await tick('opencode').waitFor();
    await window.screenshot('walkthrough');
  });

  it('runs the task in the folder that it was made for', async () => {
    await flow.window.inlineAction('Write notes', 'Start');
    await flow.rowSays('Write notes', 'Ready');
    await flow.window.command('Taskwright: Get Started');
    await tick('start').waitFor();
    assert.deepEqual(
      [other('NOTES.md'), path.join(flow.sandbox.folder, 'NOTES.md'), other('ran')].map((file) =>
        fs.existsSync(file),
      ),
      [true, false, false],
    );
  });
});
