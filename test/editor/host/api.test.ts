import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { TaskwrightApi } from '../../../src/api';
import { allCommands } from '../../../src/commands';
import { settingValues } from '../../../src/providers/settings';
import { invalidField, notAllowed } from '../../support/refusals';

describe('the extension in its host', () => {
  const extension = vscode.extensions.getExtension<TaskwrightApi>('taskwright.taskwright')!;
  let api: TaskwrightApi;
  before(async () => (api = await extension.activate()));

  it('registers exactly the commands that its manifest declares', async () => {
    const declared = extension.packageJSON.contributes.commands.map(({ command }) => command);
    const registered = (await vscode.commands.getCommands()).filter((id) =>
      /^taskwright\.\w+$/.test(id),
    );
    const implemented = Object.keys(allCommands({} as never)).map((id) => `taskwright.${id}`);
    assert.deepEqual([registered.sort(), implemented.sort()], [declared.sort(), declared.sort()]);
  });

  it('rejects what it refuses, with the reason', async () => {
    await assert.rejects(api.createTask({ goal: ' ' }), invalidField('goal'));
    await assert.rejects(api.getTask('nothing'), { code: 'not-found' });
    const { id } = await api.createTask({ goal: 'Wait.' });
    await assert.rejects(api.pauseTask(id), notAllowed('wrong-state'));
  });

  it('names a setting that was edited into nonsense', async () => {
    const configuration = vscode.workspace.getConfiguration('taskwright');
    await configuration.update('budget.cost', 'plenty', true);
    await assert.rejects(api.createTask({ goal: 'Wait.' }), {
      code: 'invalid',
      reason: 'bad-setting',
      message: /taskwright\.budget\.cost/,
    });
    await configuration.update('budget.cost', undefined, true);
  });

  it('reads the mode of the sandbox and allowWrite, which VS Code keeps under one key', async () => {
    const configuration = () => vscode.workspace.getConfiguration('taskwright');
    const allowWrite = ['~/tool-data'];
    for (const [user, workspace, expected] of [
      [{}, {}, ['auto', []]],
      [{ sandbox: 'off' }, {}, ['off', []]],
      [{ 'sandbox.allowWrite': allowWrite }, {}, ['auto', allowWrite]],
      [
        { 'sandbox.mode': 'required', 'sandbox.allowWrite': allowWrite },
        {},
        ['required', allowWrite],
      ],
      [{ sandbox: 'required' }, { 'sandbox.allowWrite': allowWrite }, ['required', allowWrite]],
    ] as const) {
      const set = async (isOn: boolean) => {
        for (const scope of [user, workspace])
          for (const [key, value] of Object.entries(scope))
            await configuration().update(key, isOn ? value : undefined, scope === user);
      };
      await set(true);
      const values = settingValues(vscode.workspace.workspaceFolders![0].uri);
      await set(false);
      assert.deepEqual([values.sandbox, values['sandbox.allowWrite']], expected);
    }
    await vscode.workspace.fs.delete(
      vscode.Uri.joinPath(vscode.workspace.workspaceFolders![0].uri, '.vscode'),
      { recursive: true },
    );
  });

  it('runs a task to Ready through the API, with a required check', async () => {
    let changes = 0;
    const subscription = api.onDidChange(() => changes++);
    const task = await api.createTask({
      goal: 'Fix the total. Quickly.',
      requiredChecks: ['node --check src/cart.js'],
    });
    assert.deepEqual(task, {
      id: task.id,
      title: 'Fix the total',
      state: 'prepared',
      needsYou: false,
      folder: vscode.workspace.workspaceFolders![0].uri.toString(),
      steps: [],
    });
    await api.startTask(task.id);
    while (['working', 'checking'].includes((await api.getTask(task.id)).state)) await sleep(50);
    subscription.dispose();

    const { steps } = await api.getTask(task.id);
    assert.deepEqual(
      steps.map(({ key, state }) => `${key} ${state}`),
      ['reproduce completed', 'fix completed', 'callers completed', 'review completed'],
    );
    assert.deepEqual((await api.listTasks()).at(-1), {
      id: task.id,
      title: 'Fix the total',
      state: 'ready',
      proof: 'tested',
      needsYou: false,
      folder: task.folder,
    });
    assert.match(
      await api.getReport(task.id),
      /Risk: none[^]*\*\*passed\*\* `node --check src\/cart\.js` · required/,
    );
    assert.ok(changes > 0);
  });
});
