import assert from 'node:assert/strict';
import { type Harness, startHarness } from '../../dev/harness';
import { cast, finish, plan, replan, report, shell, step } from '../../dev/model/moves';
import { sandboxConfig } from '../../dev/sandbox';
import { until } from '../../dev/wait';
import { openCodeBinary } from '../../dev/install/opencode.mjs';
import { coordinatorOf } from '../../src/engine/model/queries';
import { runsOf } from '../../src/engine/schedules/state/schedule';
import { gatedCommand } from '../support/opencode';

describe('An upgrade from OpenCode 1 to 2', () => {
  let harness: Harness;
  let done: string;
  let paused: string;
  let schedule: string;
  let stored: unknown;

  before(async () => {
    harness = await startHarness({ generation: 1 });
    done = (await harness.run(cast({ coordinator: [finish()] }))).id;
    const gate = gatedCommand(harness);
    paused = await harness.start(
      cast({
        coordinator: [plan(step('a'), step('b', { dependsOn: ['a'] }))],
        a: [report({ summary: 'The cause is a typo.' })],
        b: [shell(gate.command)],
      }),
    );
    await gate.begun();
    await harness.api.act({ kind: 'pause', task: paused });
    schedule = harness.project.scheduleActions.create({
      goal: 'Look.',
      rule: { time: '9:00', zone: 'UTC' },
    }).id;
    stored = JSON.stringify(harness.task(done));
    await harness.local.close();
    harness.sandbox.binary = openCodeBinary(2);
    harness.sandbox.env.OPENCODE_CONFIG_CONTENT = JSON.stringify(
      sandboxConfig(harness.model.url, 2, {}),
    );
    await harness.open();
  });
  after(() => harness.dispose());

  it('opens a finished task as before', () =>
    assert.equal(JSON.stringify(harness.task(done)), stored));

  it('carries on with a schedule', async () => {
    harness.model.script = cast({ coordinator: [finish()] });
    await harness.project.scheduleActions.runNow(schedule);
    await until(() => runsOf(harness.project.schedules.get(schedule))[0]?.result === 'ready');
  });

  it('says that the conversations are gone, and resumes with a fresh coordinator that knows the work', async () => {
    await until(() =>
      harness.project.tasks
        .summary(paused)
        ?.remark?.text.includes('no longer has its conversations'),
    );
    const earlier = coordinatorOf(harness.task(paused))?.id;
    harness.model.requests.length = 0;
    harness.model.script = cast({
      coordinator: [replan({ retry: [{ key: 'b' }] }), 'Retried.', finish()],
      b: [report()],
    });
    await harness.actions.resume(paused);
    const task = await harness.reach(paused, 'ready');
    assert.notEqual(coordinatorOf(task)?.id, earlier);
    assert.match(
      harness.model.requests[0].prompts[0],
      /You take over[^]*The cause is a typo[^]*part-way.*\n- b/,
    );
    assert.deepEqual(
      harness.model.requests.flatMap((request) => request.step ?? []),
      ['b'],
    );
  });
});
