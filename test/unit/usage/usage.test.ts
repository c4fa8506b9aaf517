import assert from 'node:assert/strict';
import { World } from '../../../dev/fake/world';
import { cast, finish } from '../../../dev/model/moves';
import { onAnnouncement } from '../../../src/engine/api/server/announcements';
import { totalOf } from '../../../src/engine/usage/state/usage';
import { costText, groupUsage, limitText } from '../../../src/engine/usage/views/usage';
import { usageCsv } from '../../../src/engine/usage/views/csv';
import { Daily, hour } from '../../support/daily';
import { reportFor } from '../../support/tasks';

describe("A folder's usage", () => {
  let world: World;
  let heard: string[];
  const listen = () =>
    onAnnouncement(world.project, ({ kind }) => kind !== 'ready' && heard.push(kind));
  beforeEach(() => {
    world = new World().open();
    // The middle of a month, in whatever zone this machine is.
    world.clock.jump(14 * 24 * hour);
    heard = [];
    listen();
  });
  /** One request, which costs a cent. */
  const ask = async (draft = {}) =>
    (await world.reach(await world.start(cast({ coordinator: [finish()] }), draft), 'ready')).id;
  const lines = () => world.project.usage.report().lines;

  it('goes by day, task and schedule, and counts what was deleted, across a restart', async () => {
    const gone = await ask({ title: 'Gone' });
    world.clock.jump(24 * hour);
    await ask({ title: 'Kept' });
    const daily = await new Daily({ title: 'Nightly' }, world).press('runNow');
    const before = totalOf(lines());
    await world.finish(world.actions.cleaner.delete(gone, true));
    await daily.press('delete');
    world.open();
    assert.deepEqual([totalOf(lines()), world.project.tasks.summaries().length], [before, 1]);
    const table = (by: 'day' | 'task' | 'schedule') => groupUsage(lines(), by);
    assert.deepEqual(
      table('day').map(({ requests }) => requests),
      [1, before.requests - 1],
    );
    assert.deepEqual(
      table('task')
        .map(({ name, deleted }) => `${name} ${deleted}`)
        .sort(),
      ['Gone true', 'Kept undefined', 'Nightly (Wed, Jan 16, 00:00 UTC) true'],
    );
    assert.deepEqual(
      table('schedule').map(({ name, requests }) => [name, requests]),
      [['Nightly', before.requests - 2]],
    );
  });

  it('counts a task once when a kill comes in the middle of its deletion', async () => {
    const id = await ask();
    world.project.tasks.beforeRemoval(id);
    assert.equal(totalOf(world.open().project.usage.report().lines).requests, 1);
    await world.finish(world.actions.cleaner.delete(id, true));
    assert.equal(totalOf(lines()).requests, 1);
  });

  it('calls a cost unknown where the model has no price', async () => {
    world.server.costOfRequest = 0;
    assert.match(reportFor(world.task(await ask())), /Cost \(estimate\): unknown/);
    assert.match(usageCsv(lines()), /"unknown",100,1,1,0\r\n$/);
    world.server.costOfRequest = 0.5;
    await ask();
    assert.equal(costText(totalOf(lines())), '$0.50 + unknown');
  });

  it('keeps text as text in its CSV', async () => {
    for (const title of ['=1+1', '@SUM(A1)', '-2', '+3', 'a,"b"']) await ask({ title });
    const titles = [...usageCsv(lines()).matchAll(/\d{12}",(.*),"no"/g)].map(([, title]) => title);
    assert.deepEqual(titles, [`"'=1+1"`, `"'@SUM(A1)"`, `"'-2"`, `"'+3"`, '"a,""b"""']);
  });

  describe('with a monthly limit', () => {
    beforeEach(() => (world.settings.monthlyLimit = () => 0.1));
    const spend = async (cents: number) => {
      for (let cent = 0; cent < cents; cent++) await ask();
    };

    it('warns once at 80% and once at 100%, and then starts nothing until it is lifted', async () => {
      await spend(7);
      assert.deepEqual(heard, []);
      await spend(1);
      assert.deepEqual(heard, ['limit-near']);
      world.open();
      listen();
      await spend(2);
      await assert.rejects(ask(), { code: 'limit-reached', message: /\$0\.10.*100%/ });
      world.project.usage.lift();
      world.open();
      await spend(1);
      assert.deepEqual(heard, ['limit-near', 'limit-reached']);
      world.settings.monthlyLimit = () => 0.11;
      await assert.rejects(ask(), { code: 'limit-reached' });
    });

    it('never says that requests of unknown cost came to $0', async () => {
      const text = () => limitText(world.project.usage.report().limit!);
      world.server.costOfRequest = 0;
      await ask();
      assert.match(text(), /^This month's cost is unknown, and does not count/);
      world.server.costOfRequest = 0.01;
      await ask();
      assert.match(text(), /\$0\.01, 10% of .* leaves out 1 request of unknown cost\.$/);
    });

    it('has a single run wait until it is lifted', async () => {
      await spend(10);
      const daily = await new Daily(
        { rule: { date: '2030-01-16', time: '9:00', zone: 'UTC' } },
        world,
      ).press('start');
      await daily.at('01-17T09:00');
      assert.deepEqual(daily.history, []);
      world.project.usage.lift();
      await daily.at('01-17T10:00');
      assert.deepEqual(daily.history, ['09:00 ready']);
    });

    it("starts nothing while it cannot be read, and says so on a schedule's row", async () => {
      const daily = await new Daily({}, world).press('start');
      world.settings.monthlyLimit = () => assert.fail('The setting is not valid.');
      await daily.at('01-15T09:00');
      assert.deepEqual(
        [daily.schedule.failure?.message, heard, world.reported],
        ['The setting is not valid.', ['start-failed'], []],
      );
    });

    it('has a schedule skip its times without failing, and go on in the next month', async () => {
      await spend(10);
      const daily = await new Daily({}, world).press('start');
      const calls = world.calls.length;
      for (const day of [16, 17, 18, 19]) await daily.at(`01-${day}T08:00`);
      await assert.rejects(daily.press('runNow'), { code: 'limit-reached' });
      assert.deepEqual(
        [daily.history.at(-1), daily.schedule.phase, world.calls.length],
        ['01-18 skipped', 'active', calls],
      );
      await daily.at('02-02T09:00');
      assert.deepEqual(
        [daily.history.at(-1), heard],
        ['02-02 ready', ['limit-near', 'limit-reached']],
      );
    });
  });
});
