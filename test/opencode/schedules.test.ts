import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { type Harness, startHarness } from '../../dev/harness';
import { cast, finish } from '../../dev/model/moves';
import { until } from '../../dev/wait';
import { systemClock } from '../../src/engine/adapters/system-clock';
import { runsOf } from '../../src/engine/schedules/state/schedule';
import { generations } from '../support/opencode';

for (const generation of generations) {
  describe(`Schedules, on OpenCode ${generation}`, () => {
    let harness: Harness;
    before(async () => (harness = await startHarness({ generation })));
    after(() => harness.dispose());

    it("fires its timer, and gives the run what was said in the user's own terminal", async () => {
      const { binary, folder: cwd, env } = harness.sandbox;
      harness.model.script = () => 'Round half to even.';
      const terminal = promisify(execFile)(
        binary,
        ['run', ...(generation === 2 ? ['--standalone'] : []), 'How should totals round?'],
        {
          cwd,
          env,
        },
      );
      terminal.child.stdin?.end();
      await terminal;
      const sources = await harness.local.openCode.followable();
      assert.equal(sources.length, 1);

      // The timer is real. Only the wall clock is shifted, to two seconds before the time.
      const shift = Date.UTC(2030, 0, 1, 8, 59, 58) - Date.now();
      const { ports, scheduleActions, schedules } = harness.project;
      ports.clock = { ...systemClock, now: () => Date.now() + shift };
      harness.model.script = cast({ coordinator: [finish()] });
      const { id } = scheduleActions.create({
        goal: 'Note what was decided.',
        rule: { time: '9:00', zone: 'UTC' },
        sources: [...sources, { id: 'ses_0000000000deleted', title: 'Old talk' }],
      });
      await scheduleActions.start(id);
      assert.deepEqual(schedules.get(id).history, []);

      await until(() => runsOf(schedules.get(id))[0]?.result);
      assert.deepEqual(
        runsOf(schedules.get(id)).map(({ day, result }) => [day, result]),
        [['2030-01-01', 'ready']],
      );
      const [prompt] = harness.model.requests.find(({ role }) => role === 'coordinator')!.prompts;
      assert.match(
        prompt,
        /How should totals round\?[^]*Round half to even\.[^]*"Old talk" has been deleted/,
      );
      assert.deepEqual(await harness.local.openCode.followable(), sources);
    });
  });
}
