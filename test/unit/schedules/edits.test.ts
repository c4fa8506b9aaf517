import assert from 'node:assert/strict';
import fc from 'fast-check';
import { summarizeSchedule } from '../../../src/engine/schedules/state/schedule';
import { previewTrigger } from '../../../src/engine/schedules/views/preview';
import { scheduleRowOf } from '../../../src/engine/schedules/views/rows';
import { Daily } from '../../support/daily';

const utc = (rule: object) => ({ rule: { zone: 'UTC', ...rule } });
const rowOf = ({ schedule, world }: Daily) =>
  scheduleRowOf(summarizeSchedule(schedule), undefined, (at) => world.project.usage.holdsAt(at));

describe("A schedule's edit", () => {
  it('counts from when it was made', async () => {
    const daily = new Daily(utc({ time: '23:00' }));
    await daily.at('01-01T16:25');
    daily.edit(utc({ time: '16:24' }));
    await daily.press('start');
    assert.deepEqual([daily.history, rowOf(daily).nextAt], [[], Date.parse('2030-01-02T16:24Z')]);
  });

  it('says why a later hour of a day that has run is passed over', async () => {
    const daily = await new Daily().press('start');
    await daily.at('01-01T09:00');
    assert.equal(rowOf(daily).whyLater, undefined);
    const later = utc({ time: '17:00' });
    daily.edit(later);
    const { nextAt, whyLater } = rowOf(daily);
    assert.equal(nextAt, Date.parse('2030-01-02T17:00Z'));
    assert.match(whyLater!, /once a day.*Jan 1/);
    assert.equal(
      previewTrigger(later.rule, daily.world.clock.now(), daily.schedule).note,
      whyLater,
    );
    await daily.at('01-02T17:00');
    assert.equal(rowOf(daily).whyLater, undefined);
  });

  it('keeps the run of a single time that the monthly limit holds', async () => {
    const daily = await new Daily().press('runNow');
    const { world } = daily;
    world.settings.monthlyLimit = () => 0.0001;
    const once = await new Daily(utc({ date: '2030-01-01', time: '8:00' }), world).press('start');
    await once.at('01-01T08:30');
    assert.deepEqual([rowOf(once).isHeld, rowOf(daily).isHeld, once.history], [true, true, []]);
    once.edit({ goal: 'Review the branches.' });
    assert.throws(() => once.edit(utc({ date: '2030-01-01', time: '7:00' })), {
      reason: 'never-due',
    });

    await once.at('01-01T10:00');
    daily.edit(utc({ time: '9:00', dayOfMonth: 1, kind: 'monthly' }));
    assert.equal(rowOf(daily).isHeld, undefined, 'A new month has a new limit.');
    world.project.usage.lift();
    await once.at('01-01T10:05');
    assert.deepEqual([once.history, once.lastRun.goal], [['08:00 ready'], 'Review the branches.']);
  });

  it('makes no earlier day due or missed', async () => {
    const daily = await new Daily(utc({ time: '9:00', weekdays: [1] })).press('start');
    await daily.at('01-07T09:00');
    await daily.at('01-12T12:00');
    daily.edit(utc({ time: '9:00', weekdays: [1, 2, 3, 4, 5] }));
    await daily.at('01-14T09:00');
    assert.deepEqual(daily.history, ['01-07 ready', '01-14 ready']);
  });

  it('calls no day missed on which it was paused', async () => {
    const daily = await new Daily().press('start');
    await daily.at('01-01T09:00');
    await daily.press('pause');
    await daily.at('01-05T12:00');
    await daily.press('start');
    await daily.at('01-07T12:00');
    assert.deepEqual(daily.history, [
      '01-01 ready',
      '01-05 ready',
      '01-06..01-06 missed 1',
      '01-07 ready',
    ]);
  });

  it('leaves a stopped schedule without a next run, in its row and its form', async () => {
    const daily = await new Daily().press('stop');
    const { next } = previewTrigger(daily.schedule.rule, daily.world.clock.now(), daily.schedule);
    assert.deepEqual([rowOf(daily).nextAt, next], [undefined, []]);
  });

  it('has the next run that its preview gave, in the row and on the timer', async function () {
    this.timeout(120_000);
    const time = fc.constantFrom('0:05', '9:00', '15:00', '23:30');
    const rule = fc
      .tuple(
        fc.oneof(
          fc.record({ time, weekdays: fc.subarray([1, 2, 3, 4, 5, 6, 7]) }),
          fc.record({ time, dayOfMonth: fc.constantFrom(1, 2, 3, 31) }),
          fc.record({ time, date: fc.constant('2030-03-01') }),
          fc.record({ every: fc.constantFrom('50m', '7h') }),
          fc.record({ cron: fc.constantFrom('0 9,21 * * *', '30 */5 * * tue') }),
        ),
        fc.constantFrom('UTC', 'Pacific/Kiritimati', 'Pacific/Honolulu'),
      )
      .map(([fields, zone]) => ({ ...fields, zone }));
    const visit = fc.constantFrom('01-01T09:10', '01-02T16:00', '01-03T23:45');
    await fc.assert(
      fc.asyncProperty(rule, visit, rule, fc.boolean(), async (first, at, second, paused) => {
        const daily = await new Daily({ rule: first }).press('start');
        const { clock } = daily.world;
        await daily.at(at);
        if (paused) await daily.press('pause');
        const [previewed] = previewTrigger(second, clock.now(), daily.schedule).next;
        daily.edit({ rule: second });
        assert.equal(rowOf(daily).nextAt, previewed);

        if (paused) await daily.press('start');
        const before = daily.schedule.handled;
        clock.jump(previewed - 61_000 - clock.now());
        await clock.pass(120_000, () => daily.schedule.handled !== before);
        assert.deepEqual([clock.now(), daily.schedule.handled?.at], [previewed, previewed]);
      }),
      { numRuns: 60 },
    );
  });
});
