import assert from 'node:assert/strict';
import path from 'node:path';
import type { Harness } from '../../../dev/harness';
import {
  cast,
  finish,
  fixCart,
  type Line,
  plan,
  report,
  shell,
  step,
} from '../../../dev/model/moves';
import { until } from '../../../dev/wait';
import { stateOf } from '../../../src/engine/model/state';
import { gatedCommand, generations, useSharedOpenCode } from '../../support/opencode';
import { whileMoved } from '../../support/scratch-folder';

const script = (worker: Line[]) =>
  cast({ coordinator: [plan(step('a')), shell('npm test'), finish()], a: [...worker, report()] });
const fix = [fixCart];

for (const generation of generations) {
  describe(`trouble with a folder or the store, on OpenCode ${generation}`, () => {
    let h: Harness;
    useSharedOpenCode({ generation }, (harness) => (h = harness));

    it('asks the model nothing more once the folder has gone from under a task', async () => {
      const gate = gatedCommand(h);
      const id = await h.start(script([shell(gate.command), ...fix]));
      await gate.begun();
      const requests = h.model.requests.length;
      await whileMoved(h.sandbox.folder, async () => {
        gate.open();
        await until(() => stateOf(h.task(id)) === 'interrupted');
        assert.equal((await h.api.task(id)).status, "The task's folder has been moved or deleted");
        await h.api.act({ kind: 'stop', task: id });
      });
      assert.equal(h.model.requests.length, requests);
    });

    it('holds a task whose journal cannot be written, says why, and goes on', async () => {
      const gate = gatedCommand(h);
      const id = await h.start(script([shell(gate.command), ...fix]));
      await gate.begun();
      const requests = h.model.requests.length;
      await whileMoved(path.join(h.local.root, 'tasks'), async () => {
        gate.open();
        await until(async () =>
          /^The task is on hold until its state can be saved\. ENOENT/.test(
            (await h.api.task(id)).status,
          ),
        );
        assert.equal(h.model.requests.length, requests);
      });
      await h.reach(id, 'ready');
      assert.match((await h.api.task(id)).status, /Ready$/);
      assert.doesNotMatch(h.results('a').join(), /Call again/);
    });
  });
}
