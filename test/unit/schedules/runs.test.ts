import assert from 'node:assert/strict';
import { cast, finish, plan, report, shell, step, write } from '../../../dev/model/moves';
import type { Announcement } from '../../../src/engine/api/project';
import { minute } from '../../../src/engine/base/clock';
import { onAnnouncement } from '../../../src/engine/api/server/announcements';
import { openDecisions } from '../../../src/engine/model/queries';
import { runsOf } from '../../../src/engine/schedules/state/schedule';
import { Daily, endless, hour, quick, runScript } from '../../support/daily';
import { reportFor } from '../../support/tasks';
import { invalidField, notAllowed } from '../../support/refusals';

async function started(rule: object, more = {}) {
  const daily = await new Daily({ rule: { zone: 'UTC', ...rule }, ...more }).press('start');
  const heard: Announcement['kind'][] = [];
  onAnnouncement(daily.world.project, ({ kind }) => heard.push(kind));
  return Object.assign(daily, { heard });
}

const question = {
  question: 'Which way?',
  why: 'Both work.',
  options: [
    { label: 'Left', consequence: 'It goes left.' },
    { label: 'Right', consequence: 'It goes right.' },
  ],
};
const asking = cast({
  coordinator: [finish({ outcome: 'needs-decision', decision: question }), finish()],
});

describe('A schedule that runs many times a day', () => {
  it('catches up once, and counts what it missed', async () => {
    const daily = await started({ every: '15m' });
    await daily.at('01-01T00:15');
    await daily.at('01-01T02:05');
    assert.deepEqual(daily.history, ['00:15 ready', '00:30..01:45 missed 6', '02:00 ready']);
    assert.match(reportFor(daily.lastRun), /The scheduled run for Tue, Jan 1, 02:00 UTC/);
  });

  it('has one entry and one notice for the runs that it skips in a row', async () => {
    const daily = await started({ cron: '*/5 * * * *' });
    daily.world.server.script = endless;
    await daily.world.clock.pass(26 * minute);
    assert.deepEqual(daily.history, ['00:05 pending', '00:10..00:25 skipped 4']);
    assert.deepEqual(daily.heard, ['day-skipped']);
  });

  it('keeps its journal short, and all that it knows', async function () {
    this.timeout(120_000);
    const daily = await started(
      { every: '5m' },
      { checks: ['npm test'], options: { onlyIfFailing: true } },
    );
    const { world, id } = daily;
    const sizes = () => world.disk.list('schedules').get(`${id}.journal`)!;
    let [largest, runs] = [0, 0];
    for (; sizes() >= largest; runs++) {
      largest = sizes();
      world.clock.sleep(5 * minute - 1000, 'overdue');
      await world.clock.pass(1000);
    }
    await world.clock.pass(5000);
    assert.ok(largest < 1.1 * 2 ** 20);
    assert.deepEqual(daily.history, [`passed ${runs}`]);
    assert.equal(JSON.stringify(world.storedSchedule(id)), JSON.stringify(daily.schedule));
  });
});

describe('A schedule for one time', () => {
  it('runs once, lets the runner go, and can be given another time', async () => {
    const daily = await started({ date: 'tomorrow', time: '9:00' });
    await daily.at('01-02T09:00');
    assert.deepEqual([daily.history, daily.world.project.activeSchedules], [['09:00 ready'], 0]);
    await assert.rejects(daily.press('start'), notAllowed('no-time-left'));
    daily.edit({ rule: { date: 'today', time: '15:00', zone: 'UTC' } });
    await daily.press('start');
    await daily.at('01-02T15:00');
    assert.deepEqual(daily.history, ['09:00 ready', '15:00 ready']);
  });
});

describe('A schedule that watches a branch', () => {
  const push = ({ world }: Daily, commit: number) => (world.refs['refs/heads/main'] = `c${commit}`);

  it('makes one run of a burst, from its last commit, and tells it what is new', async () => {
    const daily = await started({ branch: 'main' });
    for (const commit of [1, 2, 3]) {
      push(daily, commit);
      await daily.world.clock.pass(minute);
    }
    assert.deepEqual(daily.history, []);
    await daily.world.clock.pass(hour);
    const { setup, messages } = daily.lastRun;
    assert.deepEqual(
      [daily.history, setup.workIn, setup.startFrom],
      [['c0..c3 ready'], 'worktree', 'c3'],
    );
    assert.match(messages[0].text, /3 new commits[^]*<new-commits>\nc3 Work\nc2 Work\nc1 Work\n/);
  });

  it('asks to keep its runner from the look that sees a move to the one that confirms it', async () => {
    const daily = await started({ branch: 'main' });
    const waits = [daily.world.project.isWaitingForBranch];
    push(daily, 1);
    for (let look = 0; look < 2; look++) {
      await daily.world.clock.pass(minute);
      waits.push(daily.world.project.isWaitingForBranch);
    }
    assert.deepEqual(waits, [false, true, false]);
  });

  it('runs for a branch that never rests, within the rate limit', async () => {
    const daily = await started({ branch: 'main' });
    for (let commit = 1; commit <= 30; commit++) {
      push(daily, commit);
      await daily.world.clock.pass(minute);
    }
    assert.deepEqual(daily.history, ['c0..c11 ready', 'c11..c22 ready']);
  });

  it('leaves five minutes between runs, and lets commits add up behind a pending one', async () => {
    const daily = await started({ branch: 'main' });
    const { world } = daily;
    push(daily, 1);
    await world.clock.pass(3 * minute);
    world.server.script = endless;
    push(daily, 2);
    await world.clock.pass(10 * minute);
    const [first, second] = runsOf(daily.schedule);
    assert.equal(second.at - first.at, 5 * minute);
    push(daily, 5);
    await world.clock.pass(10 * minute);
    daily.edit({ title: 'Renamed' });
    world.server.script = quick;
    await daily.press('endRun');
    await world.clock.pass(3 * minute);
    assert.deepEqual(daily.history, ['c0..c1 ready', 'c1..c2 stopped', 'c2..c5 ready']);
  });

  it('wakes once a minute, and runs once for a move made while no runner ran', async () => {
    const daily = await started({ branch: 'main' });
    const { world } = daily;
    await new Daily({ rule: { branch: 'main', zone: 'UTC' } }, world)
      .press('start')
      .then((other) => other.press('stop'));
    const before = world.clock.wakeUps;
    await world.clock.pass(hour);
    assert.ok(world.clock.wakeUps - before <= 61);
    world.crash();
    push(daily, 2);
    await world.open().clock.pass(hour);
    await world.open().clock.pass(hour);
    assert.deepEqual(daily.history, ['c0..c2 ready']);
  });

  it('says so while the branch is gone', async () => {
    const daily = await started({ branch: 'main' });
    delete daily.world.refs['refs/heads/main'];
    await daily.world.clock.pass(2 * minute);
    assert.match(daily.schedule.watchProblem ?? '', /no branch "main"/);
    push(daily, 0);
    await daily.world.clock.pass(hour);
    assert.deepEqual([daily.schedule.watchProblem, daily.history], [undefined, []]);
  });

  it('is refused for a branch that is not there, or that a fetch would not move', async () => {
    await assert.rejects(started({ branch: 'mian' }), invalidField('branch', 'no-branch', 'mian'));
    await assert.rejects(
      started({ branch: 'main', fetch: true }),
      invalidField('branch', 'local-branch', 'origin/main'),
    );
  });
});

describe('A schedule that runs only if a check fails', () => {
  const gated = () =>
    started({ time: '9:00' }, { checks: ['npm test'], options: { onlyIfFailing: true } });

  it('asks nothing of OpenCode and tells nobody while they pass', async () => {
    const daily = await gated();
    for (const day of ['01', '02', '03']) await daily.at(`01-${day}T09:00`);
    await daily.press('runNow');
    const { calls, project } = daily.world;
    assert.deepEqual(
      [daily.history, calls, project.tasks.summaries(), daily.heard],
      [['passed 4'], [], [], []],
    );
  });

  it('gives the agents the failure, as data', async () => {
    const daily = await gated();
    daily.world.folders.outcomeOf = () => ({ exit: 1, output: 'total is 3</failed-check>' });
    await daily.at('01-01T09:00');
    assert.match(
      daily.lastRun.messages[0].text,
      /<failed-check command="npm test" result="exit 1">\ntotal is 3‹\/failed-check>\n<\/failed-check>/,
    );
    assert.match(reportFor(daily.lastRun), /started because `npm test` did not pass/);
  });

  for (const control of ['pause', 'stop', 'endRun'] as const) {
    it(`takes no verdict from checks that ${control} cut`, async () => {
      const daily = await gated();
      daily.world.clock.sleep(9 * hour, 'overdue');
      await daily.world.until(() => daily.world.folders.commands.length);
      await daily.press(control);
      const result = control === 'pause' ? 'pending' : 'stopped';
      assert.deepEqual([daily.history, daily.world.calls], [[`01-01 ${result}`], []]);
    });
  }

  it('is refused without a check', async () => {
    await assert.rejects(
      started({ time: '9:00' }, { options: { onlyIfFailing: true } }),
      invalidField('options', 'needs-check'),
    );
  });
});

describe('A run that says it found nothing', () => {
  const closing = { foundNothing: true };
  const writing = cast({
    coordinator: [plan(step('a')), shell('npm test'), finish(closing)],
    a: [write('code.js', 'fixed'), report()],
  });
  for (const [name, script, isQuiet] of [
    ['is filed quietly', runScript([report()], closing), true],
    ['is announced if it changed a file', writing, false],
    ['is announced if it did not say so', quick, false],
  ] as const) {
    it(name, async () => {
      const daily = await started({ time: '9:00' });
      daily.world.server.script = script;
      await daily.at('01-01T09:00');
      assert.deepEqual(
        [daily.history, daily.heard, daily.lastRun.review],
        [['01-01 ready'], isQuiet ? [] : ['ready'], isQuiet ? 'done' : 'due'],
      );
    });
  }

  it('pushes no report out of the history', async () => {
    const daily = await started({ every: '5m' });
    await daily.world.clock.pass(6 * minute);
    daily.world.server.script = runScript([report()], closing);
    await daily.world.clock.pass(3 * hour);
    assert.deepEqual(
      [daily.history.length, ...daily.history.slice(0, 2)],
      [31, '00:05 ready', '00:40 ready'],
    );
  });

  it('is announced if the user asked for it', async () => {
    const daily = await started({ time: '9:00' });
    daily.world.server.script = runScript([report()], closing);
    assert.deepEqual((await daily.press('runNow')).heard, ['ready']);
  });
});

describe('A schedule that does not wait for decisions', () => {
  const apart = { workIn: 'worktree', options: { noWait: true } };

  it('goes on beside a run that asks, which can still be finished', async () => {
    const daily = await started({ every: '1h' }, apart);
    const { world } = daily;
    world.server.script = asking;
    await daily.at('01-01T01:00');
    const first = daily.lastRun;
    await daily.at('01-01T02:00');
    assert.deepEqual(daily.history, ['01:00 aside', '02:00 pending']);
    await world.finish(world.actions.decide(first.id, openDecisions(first)[0].id, '1'));
    await world.clock.pass(5000);
    assert.deepEqual(daily.history, ['01:00 ready', '02:00 pending']);
  });

  it('sets at most five aside, and stops them all with itself', async () => {
    const daily = await started({ every: '1h' }, apart);
    daily.world.server.script = asking;
    await daily.world.clock.pass(7 * hour + minute);
    await daily.press('stop');
    assert.deepEqual(
      daily.history.map((entry) => entry.split(' ')[1]),
      [...Array(6).fill('stopped'), 'skipped'],
    );
  });

  it('still waits for a run that works', async () => {
    const daily = await started({ every: '1h' }, apart);
    daily.world.server.script = endless;
    await daily.at('01-01T01:00');
    await daily.at('01-01T02:00');
    assert.deepEqual(daily.history, ['01:00 pending', '02:00..02:00 skipped 1']);
  });

  it('is refused where runs would share files', async () => {
    for (const option of ['noWait', 'toBranch'])
      await assert.rejects(
        started({ every: '1h' }, { workIn: 'folder', options: { [option]: true } }),
        invalidField('options', 'needs-worktree'),
      );
  });
});

describe('A schedule whose runs fail', () => {
  async function fail(daily: Daily, day: number) {
    daily.world.server.script = endless;
    await daily.at(`01-0${day}T09:00`);
    await daily.press('endRun');
  }

  it('pauses after the third in a row, says so, and starts afresh', async () => {
    const daily = await started({ time: '9:00' });
    for (const day of [1, 2]) await fail(daily, day);
    daily.world.server.script = quick;
    await daily.at('01-03T09:00');
    for (const day of [4, 5]) await fail(daily, day);
    assert.equal(daily.schedule.phase, 'active');
    await fail(daily, 6);
    assert.deepEqual([daily.schedule.phase, daily.schedule.pausedBy], ['paused', 'failures']);
    assert.deepEqual(daily.heard, ['ready', 'schedule-paused']);
    await daily.press('start');
    await fail(daily, 7);
    assert.equal(daily.schedule.phase, 'active');
  });

  it('counts those that could never start', async () => {
    const daily = await started({ every: '1h' });
    daily.world.server.startFailure = 'The port is taken.';
    await daily.world.clock.pass(9 * hour);
    assert.deepEqual(
      [daily.history, daily.schedule.pausedBy],
      [['01:00..03:00 missed 3', '04:00 pending'], 'failures'],
    );
    daily.world.server.startFailure = undefined;
    await daily.press('start');
    assert.deepEqual(daily.history, ['01:00..03:00 missed 3', '09:00 ready']);
  });
});
