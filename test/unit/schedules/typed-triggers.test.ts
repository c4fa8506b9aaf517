import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseTrigger } from '../../../src/engine/schedules/rules/typed-triggers';
import { previewSchedule, previewTrigger } from '../../../src/engine/schedules/views/preview';
import { invalidField } from '../../support/refusals';

const now = Date.UTC(2030, 0, 1, 12);
const parse = (rule: object) => parseTrigger({ zone: 'UTC', ...rule }, now);

describe('A trigger', () => {
  const york = 'America/New_York';
  // New York skips 02:00 to 03:00 on 2027-03-14, and repeats 01:00 to 02:00 on 2027-11-07.
  // prettier-ignore
  const cases: [behaviour: string, rule: object, after: string, runs: string[]][] = [
    ['with fixed hours runs a skipped time at the first valid minute', { cron: '30 2 * * *', zone: york }, '2027-03-14T00:00Z', ['2027-03-14T07:00', '2027-03-15T06:30']],
    ['with fixed hours runs several skipped times once', { cron: '0,30 2-3 * * *', zone: york }, '2027-03-14T00:00Z', ['2027-03-14T07:00', '2027-03-14T07:30', '2027-03-15T06:00']],
    ['with fixed hours runs a repeated time once', { cron: '*/30 1 * * *', zone: york }, '2027-11-07T00:00Z', ['2027-11-07T05:00', '2027-11-07T05:30', '2027-11-08T06:00']],
    ['with * for the hour runs in both repeated hours', { cron: '30 * * * *', zone: york }, '2027-11-07T04:45Z', ['2027-11-07T05:30', '2027-11-07T06:30', '2027-11-07T07:30']],
    ['with a step for the hour runs in both repeated hours', { cron: '0 1-5/2 * * *', zone: york }, '2027-11-07T00:00Z', ['2027-11-07T05:00', '2027-11-07T06:00', '2027-11-07T08:00']],
    ['with a step for the hour does not run in the skipped one', { cron: '30 */2 * * *', zone: york }, '2027-03-14T05:00Z', ['2027-03-14T05:30', '2027-03-14T08:30']],
    ['runs on the day of the month or the weekday', { cron: '0 0 13 * fri' }, '2027-01-09T00:00Z', ['2027-01-13T00:00', '2027-01-15T00:00']],
    ['needs both where one begins with *', { cron: '0 0 */2 * mon' }, '2027-01-01T00:00Z', ['2027-01-11T00:00', '2027-01-25T00:00']],
    ['runs on the weekday where the day is in no month', { cron: '0 0 31 2 mon' }, '2027-01-01T00:00Z', ['2027-02-01T00:00']],
    ['takes 7 for Sunday', { cron: '0 0 * * 7' }, '2027-01-01T00:00Z', ['2027-01-03T00:00']],
    ['takes a range that ends on Sunday', { cron: '0 0 * * Sat-Sunday' }, '2027-01-01T00:00Z', ['2027-01-02T00:00', '2027-01-03T00:00', '2027-01-09T00:00']],
    ['takes lists that overlap or are out of order', { cron: '30,0,0-10/10 9,8 * * *' }, '2027-01-01T08:05Z', ['2027-01-01T08:10', '2027-01-01T08:30', '2027-01-01T09:00']],
    ['finds a leap day across a century', { cron: '0 0 29 2 *' }, '2096-03-01T00:00Z', ['2104-02-29T00:00']],
    ['by the month takes the last day of a short one', { dayOfMonth: 31, time: '9:00' }, '2028-01-31T09:00Z', ['2028-02-29T09:00', '2028-03-31T09:00', '2028-04-30T09:00']],
    ['by interval keeps its distance across a clock change', { every: '2h', zone: york }, '2027-03-14T04:00Z', ['2027-03-14T05:00', '2027-03-14T07:00', '2027-03-14T09:00']],
    ['by interval falls on round local times', { every: '6h', zone: 'Asia/Kolkata' }, '2027-01-01T00:00Z', ['2027-01-01T00:30', '2027-01-01T06:30']],
    ['for once takes the first valid minute', { date: '2027-03-14', time: '2:30', zone: york }, '2027-01-01T00:00Z', ['2027-03-14T07:00']],
  ];
  for (const [behaviour, rule, after, runs] of cases) {
    it(behaviour, () =>
      assert.deepEqual(
        previewSchedule({ zone: 'UTC', ...rule }, after, runs.length),
        runs.map((run) => `${run}:00.000Z`),
      ),
    );
  }

  it('with * for the hour runs exactly when the clock reads its times', () => {
    const changes = fc.constantFrom<[string, string]>(
      [york, '2027-03-13'],
      [york, '2027-11-06'],
      ['Australia/Lord_Howe', '2027-04-02'],
      ['America/Sao_Paulo', '2018-02-16'],
      ['Pacific/Apia', '2011-12-29'],
    );
    const minutes = fc.integer({ min: 0, max: 11 }).map((each) => each * 5);
    const steps = fc.constantFrom(1, 2, 3, 5);
    fc.assert(
      fc.property(changes, minutes, steps, ([zone, day], minute, step) => {
        const clock = new Intl.DateTimeFormat('sv', { timeZone: zone, timeStyle: 'short' });
        const expected = Array.from({ length: 3 * 288 }, (_, n) => Date.parse(day) + (n + 1) * 3e5)
          .filter((at) => {
            const [h, m] = clock.format(at).split(':').map(Number);
            return m === minute && h % step === 0;
          })
          .map((at) => new Date(at).toISOString());
        const rule = { cron: `${minute} */${step} * * *`, zone };
        assert.deepEqual(previewSchedule(rule, `${day}T00:00Z`, expected.length), expected);
      }),
      { numRuns: 40 },
    );
  });

  // prettier-ignore
  const readings: [clean: object, ...typed: object[]][] = [
    [{ cron: '30 9 * jan,jul mon-fri' }, { cron: '  30\t9 * JAN, July Monday–FRIDAY ' }, { cron: '"30 9 ? jan,jul mon-fri"' }],
    [{ cron: '0 0 * * *' }, { cron: '@Daily' }],
    [{ minutes: 90 }, { every: '90m' }, { every: 'Every 1.5 hours' }, { every: '1,5h' }, { every: '1 h 30 min' }],
    [{ minutes: 60 }, { every: 'hour' }, { every: '1 hour' }],
    [{ minutes: 2880 }, { every: '2d' }, { every: '2 days' }],
    [{ dayOfMonth: 31, time: '9:00' }, { dayOfMonth: 'Last', time: '9am' }, { dayOfMonth: 'the 31st', time: '9am' }],
    [{ date: '2030-01-02', time: '9:00' }, ...['Tomorrow', '2030/1/2', '2 Jan 2030', 'January 2nd, 2030'].map((date) => ({ date, time: '9am' }))],
    [{ branch: 'origin/main' }, { branch: ' refs/remotes/origin/main ' }, { branch: 'remotes/origin/main' }],
  ];
  for (const [clean, ...typed] of readings) {
    it(`is read as ${JSON.stringify(clean)} however it is typed, and again once stored`, () => {
      for (const each of [...typed, parse(clean)]) assert.deepEqual(parse(each), parse(clean));
    });
  }

  const refusals: [rule: object, ...Parameters<typeof invalidField>][] = [
    [{ cron: '*/4 * * * *' }, 'cron', 'too-often', '4 minutes'],
    [{ cron: '*/7 * * * *' }, 'cron', 'too-often', '4 minutes'],
    [{ cron: '1,59 0,23 * * *' }, 'cron', 'too-often', '2 minutes'],
    [{ cron: '0 0 30 feb *' }, 'cron', 'never-due'],
    [{ cron: '0 0 9 * * *' }, 'cron', 'field-count', '6'],
    [{ cron: '0 24 * * *' }, 'cron', undefined, 'hour'],
    [{ cron: '0 0 * * 1,' }, 'cron', undefined, 'weekday'],
    [{ cron: '*/0 * * * *' }, 'cron', undefined, 'minute'],
    [{ cron: '0 0 L * *' }, 'cron', undefined, 'day of the month'],
    [{ cron: '0 0 * * 1#2' }, 'cron', undefined, 'weekday'],
    [{ cron: '0 0 * * fri-mon' }, 'cron', undefined, 'fri-mon'],
    [{ every: '4m' }, 'every', 'too-often'],
    [{ every: '10' }, 'every', 'ambiguous'],
    [{ every: '9999h' }, 'every', 'too-seldom', '744'],
    [{ date: '3/4/2030', time: '9:00' }, 'date'],
    [{ date: '2030-02-30', time: '9:00' }, 'date'],
    [{ date: 'today', time: '9:00' }, 'date', 'never-due'],
    [{ dayOfMonth: 32, time: '9:00' }, 'dayOfMonth'],
    [{ branch: 'main~1' }, 'branch'],
    [{ branch: '--upload-pack=x' }, 'branch'],
    [{ cron: '0 0 * * *', every: '1h' }, 'rule'],
  ];
  for (const [rule, ...expected] of refusals) {
    it(`is refused as ${JSON.stringify(rule)}`, () =>
      assert.throws(
        () => previewTrigger({ zone: 'UTC', ...rule }, now),
        invalidField(...expected),
      ));
  }

  it('may run near midnight on days that are not neighbours', () => {
    assert.equal(parse({ cron: '1,59 0,23 * * mon' }).kind, 'cron');
  });

  it('is said in words', () => {
    const rules = [
      { cron: '30 9 1 * mon' },
      { cron: '30 9 * * *' },
      { cron: '30 9 */2 * mon' },
      { every: '120 min' },
      { dayOfMonth: 30, time: '9:00' },
      { date: 'tomorrow', time: '9pm' },
      { branch: 'main' },
    ];
    assert.deepEqual(
      rules.map((rule) => previewTrigger({ zone: 'UTC', ...rule }, now).when),
      [
        'At 09:30, on day 1 of the month, and on Monday, whichever comes (UTC)',
        'At 09:30, every day (UTC)',
        'At 09:30, every 2 days in a month, only on Monday (UTC)',
        'Every 2 hours',
        "Every month on day 30, or February's last, at 09:00 (UTC)",
        'Once, on Wed, Jan 2, 2030 at 21:00 (UTC)',
        'When main moves',
      ],
    );
  });
});
