import assert from 'node:assert/strict';
import fc from 'fast-check';
import { describeInstant } from '../../../src/engine/base/dates';
import { occurrencesAfter } from '../../../src/engine/schedules/state/calendar';
import { previewSchedule } from '../../../src/engine/schedules/views/preview';
import { describeComing, describeRuns } from '../../../src/engine/schedules/views/schedule';
import { parseTime, parseZone, zoneNames } from '../../../src/engine/schedules/rules/typed-times';
import { invalidField } from '../../support/refusals';

describe('The calendar', () => {
  // prettier-ignore
  const cases: [behaviour: string, time: string, zone: string, after: string, runs: string[]][] = [
    ['keeps the local time across a clock change', '9:00', 'Europe/Madrid', '2027-03-27T00:00Z', ['2027-03-27T08:00', '2027-03-28T07:00']],
    ['takes the first valid minute after a time that does not exist', '2:30', 'America/New_York', '2016-03-13T00:00Z', ['2016-03-13T07:00', '2016-03-14T06:30']],
    ['does so after a jump of half an hour', '2:15', 'Australia/Lord_Howe', '2027-10-02T00:00Z', ['2027-10-02T15:30', '2027-10-03T15:15']],
    ['does so past midnight, and still runs the next day', '23:30', 'America/Nuuk', '2027-03-27T12:00Z', ['2027-03-28T01:00', '2027-03-29T00:30']],
    ['does so when midnight does not exist', '0:00', 'America/Sao_Paulo', '2018-11-03T12:00Z', ['2018-11-04T03:00', '2018-11-05T02:00']],
    ['takes only the earlier of a time that occurs twice', '2:30', 'Europe/Madrid', '2027-10-30T12:00Z', ['2027-10-31T00:30', '2027-11-01T01:30']],
    ['does not take the later one once the earlier has passed', '2:30', 'Europe/Madrid', '2027-10-31T00:45Z', ['2027-11-01T01:30']],
    ['has no run for a date that the zone skips', '9:00', 'Pacific/Apia', '2011-12-29T00:00Z', ['2011-12-29T19:00', '2011-12-30T19:00', '2011-12-31T19:00']],
    ['is strictly after the given instant', '9:00', 'UTC', '2027-01-01T09:00Z', ['2027-01-02T09:00']],
  ];
  for (const [behaviour, time, zone, after, runs] of cases) {
    it(behaviour, () => {
      assert.deepEqual(
        previewSchedule({ time, zone }, after, runs.length),
        runs.map((run) => `${run}:00.000Z`),
      );
    });
  }

  it("counts weekdays in the schedule's zone", () => {
    const rule = { time: '8:00', zone: 'Pacific/Auckland', weekdays: [1] };
    assert.deepEqual(previewSchedule(rule, '2027-01-01T00:00Z', 1), ['2027-01-03T19:00:00.000Z']);
  });

  it("names the zone only when it is not the viewer's", () => {
    const at = Date.UTC(2027, 0, 1, 4);
    assert.equal(describeInstant(at, 'Asia/Kolkata', 'Asia/Calcutta'), 'Fri, Jan 1, 09:30');
    assert.equal(describeInstant(at, 'Asia/Kolkata', 'UTC'), 'Fri, Jan 1, 09:30 Asia/Kolkata');
    assert.equal(describeInstant(at, 'UTC', undefined), 'Fri, Jan 1, 04:00 UTC');
  });

  it('names the year of a time that is far off, and tells a repeated time apart', () => {
    const [now, leapDay] = [Date.UTC(2027, 0, 1), Date.UTC(2028, 1, 29)];
    assert.equal(describeComing(leapDay, 'UTC', 'UTC', now), 'Tue, Feb 29, 2028, 00:00');
    const repeated = [5, 6].map((hour) => Date.UTC(2021, 10, 7, hour, 30));
    assert.deepEqual(describeRuns(repeated, 'America/New_York', 'America/New_York'), [
      'Sun, Nov 7, 01:30',
      'Sun, Nov 7, 01:30, after the clocks go back',
    ]);
  });

  it('has exactly one occurrence for each date that exists, in every zone', function () {
    this.timeout(180_000);
    const day = 86_400_000;
    const nearClockChanges = fc.tuple(
      fc.constantFrom('00', '01', '02', '03', '23'),
      fc.constantFrom('00', '01', '30', '59'),
    );
    for (const zone of zoneNames()) {
      const format = new Intl.DateTimeFormat('sv', {
        timeZone: zone,
        dateStyle: 'short',
        timeStyle: 'short',
      });
      // Samoa and Tokelau skipped 30 December 2011.
      const [from, to] = [Date.UTC(2010, 0, 1), Date.UTC(2013, 0, 1)];
      const dates = new Set<string>();
      for (let at = from - 2 * day; at < to + 2 * day; at += day / 2)
        dates.add(format.format(at).slice(0, 10));
      const inRange = (date: string) => date >= '2010' && date < '2013';
      const holds = ([hour, minute]: string[]) => {
        const time = `${hour}:${minute}`;
        const days: string[] = [];
        for (const { day: date, at } of occurrencesAfter(
          { kind: 'daily', time, zone, weekdays: [] },
          from - day,
        )) {
          if (date >= '2013') break;
          const wanted = `${date} ${time}`;
          assert.ok(format.format(at - 60_000) < wanted && format.format(at) >= wanted, wanted);
          days.push(date);
        }
        assert.deepEqual(days.filter(inRange), [...dates].filter(inRange), zone);
      };
      fc.assert(fc.property(nearClockChanges, holds), { numRuns: 1 });
    }
  });
});

describe('A typed time', () => {
  const readings = {
    '09:30': ['9:30', '09:30', '9.30', '0930', ' 9:30 AM ', '９：３０', '9h30'],
    '21:30': ['9:30 pm', '9:30PM', '9:30 p.m.', '9:30\u202fPM', '21:30', '21:30:00'],
    '21:00': ['9pm', '9 PM', '21'],
    '00:00': ['12am', '0:00', 'midnight'],
    '12:00': ['12pm', 'Noon'],
  };
  for (const [time, texts] of Object.entries(readings)) {
    it(`is read as ${time}`, () => assert.deepEqual([...new Set(texts.map(parseTime))], [time]));
  }

  it('is refused when it is none, or could be either of two', () => {
    for (const text of ['', '24:00', '9:60', '13pm', '0am', '9:3', 'soon'])
      assert.throws(() => parseTime(text), invalidField('time'), text);
    assert.throws(() => parseTime('9'), invalidField('time', 'ambiguous'));
  });
});

describe('A typed zone', () => {
  it('is found in any letter case', () => {
    assert.deepEqual(['europe/madrid', ' AMERICA/NEW YORK', 'utc', 'asia/kolkata'].map(parseZone), [
      'Europe/Madrid',
      'America/New_York',
      'UTC',
      'Asia/Kolkata',
    ]);
  });

  it('is refused with the reason', () => {
    assert.throws(() => parseZone('cst'), invalidField('zone', 'ambiguous', 'Cuba'));
    for (const text of ['Mars/Olympus', '+02:00', ''])
      assert.throws(() => parseZone(text), invalidField('zone'));
  });
});
