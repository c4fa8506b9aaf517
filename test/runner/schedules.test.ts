import assert from 'node:assert/strict';
import { cast, finish } from '../../dev/model/moves';
import { until, waitFor } from '../../dev/wait';
import { findMarked, storeVariable } from '../../src/engine/adapters/process-marks';
import { storeMark } from '../../src/engine/runner/store-files';
import { generations, isAlive } from '../support/opencode';
import { shellIn } from '../support/results';
import { type Machine, startMachine } from '../support/terminal';

describe('A schedule, with no client attached', () => {
  const stories: Promise<unknown>[] = [];
  after(() => Promise.allSettled(stories));

  /** Each of these waits a minute or more for the real clock, so they all begin together. */
  function meanwhile(title: string, generation: 1 | 2, story: (m: Machine) => Promise<void>) {
    let ended: Promise<void>;
    before(() => {
      ended = startMachine({ generation }).then((m) => story(m).finally(() => m.dispose()));
      stories.push(ended.catch(() => {}));
    });
    it(title, () => ended);
  }

  for (const generation of generations)
    meanwhile(
      `fires on OpenCode ${generation}, and then waits for the next day in a fresh process without it`,
      generation,
      async (m) => {
        m.play(cast({ coordinator: [finish()] }));
        await m.client().connect();
        const at = new Date(Date.now() + 68_000).toISOString().slice(11, 16);
        const rule = ['--at', at, '--zone', 'utc', '--start'];
        const { id } = await m.json(['schedule', 'create', 'Look around.', ...rule]);
        await m.closeClients();
        await m.logged('Ready: Look around');
        const [worker] = m.runners();
        await until(() => !isAlive(worker) && m.runners().length === 1);
        assert.deepEqual(findMarked(storeVariable, [storeMark(m.root)]), []);
        const { running, activeSchedules, openCode, terminals } = await m.json([
          'runner',
          'status',
        ]);
        assert.deepEqual([running, activeSchedules, openCode, terminals], [true, 1, 'stopped', 0]);
        const { history } = await m.json(['schedule', 'show', id]);
        assert.deepEqual(
          history.map(({ result }) => result),
          ['ready'],
        );
      },
    );

  meanwhile('sees a branch move while a script asks every few seconds', 1, async (m) => {
    const rule = '--branch main --require true --only-if-failing --start'.split(' ');
    const { id } = await m.json(['schedule', 'create', 'Look', ...rule]);
    shellIn(m.sandbox)('git commit -q --allow-empty -m Later');
    // Each pause is long enough for a runner with no client to hand over to another.
    await waitFor(
      'its checks to pass',
      async () => (await m.json(['schedule', 'show', id])).history[0]?.kind === 'passed',
      170_000,
      6000,
    );
    assert.deepEqual(m.model.requests, []);
  });
});
