import assert from 'node:assert/strict';
import { report, shell } from '../../../dev/model/moves';
import { minute, second } from '../../../src/engine/base/clock';
import { applyToSchedule } from '../../../src/engine/schedules/state/schedule';
import { claimDueTime } from '../../../src/engine/schedules/rules/triggers';
import { Daily, endless, hour, quick, runScript } from '../../support/daily';

const started = (more = {}) => new Daily(more).press('start');

describe('A schedule over time', () => {
  const table: [name: string, visits: string[], history: string[], rule?: object][] = [
    ['waits for its time', ['01-01T08:58'], []],
    [
      'runs once a day',
      ['01-01T09:00', '01-01T20:00', '01-02T09:00'],
      ['01-01 ready', '01-02 ready'],
    ],
    [
      'catches up once, for the latest due day',
      ['01-05T08:00'],
      ['01-01..01-03 missed 3', '01-04 ready'],
    ],
    [
      'misses only its own weekdays',
      ['01-10T12:00'],
      ['01-02..01-07 missed 2', '01-09 ready'],
      { weekdays: [1, 3] },
    ],
    [
      'leaves out a time that came before its creation',
      ['01-01T12:00'],
      [],
      { zone: 'Asia/Dhaka', time: '5:59' },
    ],
    [
      'keeps a day handled when the clock is set back',
      ['01-01T09:00', '01-02T09:00', '01-01T08:59:30', '01-02T09:00', '01-03T09:00'],
      ['01-01 ready', '01-02 ready', '01-03 ready'],
    ],
  ];
  for (const [name, visits, history, rule] of table) {
    it(name, async () => {
      const daily = await started({ rule: { time: '9:00', zone: 'UTC', ...rule } });
      for (const time of visits) await daily.at(time);
      assert.deepEqual(daily.history, history);
      assert.deepEqual(daily.world.reported, []);
    });
  }

  it('keeps a run that never started before the days that were skipped for it', () => {
    const day = (date: number) => Date.UTC(2030, 0, date, 9);
    const waiting = { kind: 'run', task: 'first', at: day(1), day: '2030-01-01' } as const;
    const daily = new Daily();
    const schedule = {
      ...daily.world.project.schedules.get(daily.id),
      handled: { day: '2030-01-02', at: day(2) },
      history: [
        waiting,
        { kind: 'skipped', day: '2030-01-02', reason: 'It was pending.' } as const,
      ],
    };
    const facts = { now: day(4), waiting, isAtLimit: false, newId: () => 'second' };
    const events = claimDueTime(schedule, facts);
    assert.deepEqual(
      applyToSchedule(schedule, [{ at: day(4), events }]).history.map((entry) =>
        entry.kind === 'missed' ? `missed ${entry.from} to ${entry.to}` : entry.kind,
      ),
      ['missed 2030-01-01 to 2030-01-01', 'skipped', 'missed 2030-01-03 to 2030-01-03', 'run'],
    );
  });

  it('runs no day before its creation when the clock is set back', async () => {
    const daily = await started();
    daily.world.clock.jump(-40 * hour);
    await daily.world.clock.pass(30 * hour);
    assert.deepEqual(daily.history, []);
  });

  it('fires on the dot, and wakes at most once a minute until then', async () => {
    const daily = await started();
    const { clock, calls } = daily.world;
    const before = clock.wakeUps;
    await clock.pass(10 * hour, () => daily.history.length > 0);
    assert.equal(clock.now(), Date.parse('2030-01-01T09:00Z'));
    assert.ok(clock.wakeUps - before <= 9 * 60);
    assert.deepEqual(
      calls.filter(({ name }) => name !== 'catalog'),
      [],
    );
  });

  for (const timers of ['stand-still', 'overdue'] as const) {
    it(`runs within a minute of waking from sleep (timers: ${timers})`, async () => {
      const daily = await started();
      daily.world.clock.sleep(36 * hour, timers);
      await daily.world.clock.pass(minute);
      assert.deepEqual(daily.history, ['01-01..01-01 missed 1', '01-02 ready']);
    });
  }

  for (const rule of [
    { time: '15:00', zone: 'UTC' },
    { time: '9:00', zone: 'Pacific/Honolulu' },
  ]) {
    it(`keeps a day handled after an edit to ${rule.time} in ${rule.zone}`, async () => {
      const daily = await started();
      await daily.at('01-01T09:00');
      await daily.press('pause');
      daily.edit({ rule });
      await daily.press('start');
      await daily.at('01-02T14:00');
      assert.deepEqual(daily.history, ['01-01 ready']);
      await daily.at('01-02T19:00');
      assert.deepEqual(daily.history, ['01-01 ready', '01-02 ready']);
    });
  }

  it('records a skip while the previous run is pending, and goes on once that is ended', async () => {
    const daily = await started();
    daily.world.server.script = endless;
    await daily.at('01-01T09:00');
    await daily.at('01-02T09:00');
    assert.deepEqual(daily.schedule.history[1], {
      kind: 'skipped',
      day: '2030-01-02',
      reason: 'The previous run was still pending.',
    });
    await daily.press('endRun');
    daily.world.server.script = quick;
    await daily.at('01-03T09:00');
    assert.deepEqual(daily.history, ['01-01 stopped', '01-02 skipped', '01-03 ready']);
  });

  it('queues with other overdue schedules, within the concurrency limit', async () => {
    const first = await started();
    const { world } = first;
    const all = [first];
    while (all.length < 5) all.push(await new Daily({}, world).press('start'));
    world.settings.mostWorkers = () => 2;
    world.server.script = runScript([shell('sleep 20'), report()]);
    let most = 0;
    world.committed.on(() => {
      const rows = world.project.tasks.summaries();
      most = Math.max(most, rows.filter(({ state }) => state === 'working').length);
    });
    world.clock.sleep(10 * hour);
    await world.until(() => all.every(({ history }) => history[0] === '01-01 ready'));
    assert.equal(most, 2);
  });

  it('runs once when one runner hands over to the next', async () => {
    const daily = await started();
    const { world } = daily;
    const claims = new Set<string | undefined>();
    world.called.on(() => claims.add(world.storedSchedule(daily.id)?.handled?.day));
    await daily.at('01-01T09:00');
    await world.project.close(async () => {});
    const other = world.open().project;
    await daily.at('01-01T09:30');
    assert.deepEqual([...claims], ['2030-01-01']);
    assert.equal(other.tasks.summaries().length, 1);
    assert.deepEqual(other.schedules.get(daily.id).history, daily.schedule.history);
  });

  it('sends nothing while the claim cannot be saved', async () => {
    const daily = await started();
    daily.world.disk.full = true;
    await daily.at('01-01T09:00');
    assert.deepEqual(daily.world.calls, []);
    assert.match(String(daily.world.reported[0]), /could not save/);
    daily.world.disk.full = false;
    await daily.at('01-01T09:05');
    assert.deepEqual(daily.history, ['01-01 ready']);
  });

  it('carries on by itself after a restart with no run in flight', async () => {
    const daily = await started();
    await daily.at('01-01T09:00');
    daily.world.crash();
    daily.world.server.kill();
    await daily.at('01-04T10:00');
    await daily.world.open().clock.pass(5 * second);
    assert.deepEqual(daily.history, ['01-01 ready', '01-02..01-03 missed 2', '01-04 ready']);
  });

  it('waits for Resume when a restart has cut its run', async () => {
    const daily = await started();
    const { world } = daily;
    world.server.script = endless;
    await daily.at('01-01T09:00');
    world.crash();
    world.server.kill();
    world.calls.length = 0;
    world.open();
    await daily.at('01-02T09:00');
    const { id } = daily.lastRun;
    assert.equal(world.project.tasks.summary(id)?.remark?.text, 'Interrupted by restart');
    assert.deepEqual(world.calls, []);
    assert.deepEqual(daily.history, ['01-01 pending', '01-02 skipped']);
    await world.finish(world.actions.resume(id));
    assert.equal(daily.lastRun.phase.kind, 'working');
  });

  it('shows why OpenCode cannot start, and retries with back-off across a restart', async () => {
    const daily = await started();
    const { world } = daily;
    world.server.startFailure = 'The port is taken.';
    world.clock.sleep(9 * hour);
    const times: number[] = [];
    for (let attempt = 1; attempt <= 9; attempt++) {
      await world.clock.pass(hour, () => daily.schedule.failure?.attempts === attempt);
      times.push(world.clock.now());
      if (attempt === 3) world.open();
    }
    const waits = times.slice(1).map((at, index) => (at - times[index]) / minute);
    assert.deepEqual(waits, [0.5, 1, 2, 4, 8, 16, 30, 30]);
    assert.equal(daily.schedule.failure?.message, 'The port is taken.');
    world.server.startFailure = undefined;
    world.server.script = endless;
    await daily.at('01-01T08:00');
    assert.equal(daily.lastRun.phase.kind, 'working');
    assert.equal(daily.schedule.failure, undefined);
  });

  it('runs the latest day, not the first, when OpenCode could not start for days', async () => {
    const daily = await started();
    const { world } = daily;
    world.server.startFailure = 'The port is taken.';
    for (const time of ['01-01T09:00', '01-02T09:00', '01-04T09:00']) await daily.at(time);
    world.server.startFailure = undefined;
    await daily.at('01-04T10:00');
    assert.deepEqual(daily.history, ['01-01..01-03 missed 3', '01-04 ready']);
    assert.equal(world.project.tasks.summaries().length, 1);
  });
});
