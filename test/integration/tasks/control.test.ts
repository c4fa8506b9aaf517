import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { FakeHarness } from '../../../dev/fake-harness';
import { cast, check, finish, plan, report, shell, step } from '../../../dev/model/moves';
import { until } from '../../../dev/wait';
import { useFakeHarness } from '../../support/fake-harness';
import { gatedCommand } from '../../support/opencode';
import { notAllowed } from '../../support/refusals';

describe('A task that is running', () => {
  let h: FakeHarness;
  useFakeHarness((fresh) => (h = fresh));

  const lastPrompt = () =>
    h.model.requests.findLast(({ role }) => role === 'coordinator')?.prompts.at(-1) ?? '';

  it('sends no message that it could not save, and says so', async () => {
    const gate = gatedCommand(h);
    const id = await h.start(cast({ coordinator: [plan(step('a'))], a: [shell(gate.command)] }));
    await gate.begun();
    const journal = path.join(h.local.root, 'tasks', `${id}.journal`);
    fs.renameSync(journal, `${journal}.away`);
    await assert.rejects(h.actions.sendMessage(id, 'Unsaved.'), { code: 'write-failed' });
    fs.renameSync(`${journal}.away`, journal);
    await h.actions.sendMessage(id, 'Saved.');
    await until(() => lastPrompt().includes('Saved.'));
    assert.ok(!h.model.requests.some(({ body }) => body.includes('Unsaved.')));
    await h.api.act({ kind: 'stop', task: id });
  });

  it('tells a running coordinator of an edit, and refuses one of an older revision', async () => {
    const gate = gatedCommand(h);
    const id = await h.start(cast({ coordinator: [plan(step('a'))], a: [shell(gate.command)] }));
    await gate.begun();
    await h.actions.edit(id, { goal: 'Fix the tax too.' }, 1);
    await until(() => lastPrompt().includes('Fix the tax too.'));
    await assert.rejects(h.actions.edit(id, { goal: 'Stale.' }, 1), { code: 'conflict' });
    assert.equal(h.task(id).goal, 'Fix the tax too.');
    await assert.rejects(h.actions.cleaner.delete(id, true), notAllowed('not-over'));
    await h.api.act({ kind: 'stop', task: id });
  });

  it("shows the user's checks while the engine runs them", async () => {
    const gate = gatedCommand(h);
    const command = `echo checking && ${gate.command}`;
    const id = await h.start(
      cast({ coordinator: [plan(step('a')), finish()], a: [check, report()] }),
      { requiredChecks: [command] },
    );
    const { step: key, doing: text } = await until(() =>
      h.project.live.shown.get(id)?.find(({ output }) => output[0] === 'checking'),
    );
    assert.deepEqual([key, text], ['a', `Running ${command}`]);
    gate.open();
    await h.reach(id, 'ready');
  });
});
