// When a time rule is due. Wall-clock times are counted here as if they were UTC, where every day has 24 hours.

import { IANAZone } from 'luxon';
import { minute } from '../../base/clock';
import { cronPattern, type Pattern } from './cron';
import type { IntervalRule, Occurrence, OnceRule, TimeRule } from './trigger';

const dayMs = 24 * 60 * minute;

/** A leap day falls on every weekday within 40 years, so a rule that names no date in that time never does. */
const horizon = 41 * 366 * dayMs;

/** Intervals are counted from this local midnight, so that one which divides a day falls on round times. */
const firstInterval = Date.UTC(2026, 0, 1);

/** Every occurrence strictly after an instant, in order. Previews and timers both use this. */
export function* occurrencesAfter(rule: TimeRule, after: number): Generator<Occurrence, undefined> {
  const zone = IANAZone.create(rule.zone);
  if (rule.kind === 'interval') return yield* intervalsAfter(rule, zone, after);
  if (rule.kind === 'once') return yield* onceAfter(rule, zone, after);
  const pattern = patternOf(rule);
  const timed = rule.kind === 'cron' ? ({ timed: true } as const) : {};
  let last = after;
  for (const midnight of datesFrom(pattern, wallClock(zone, after) - 2 * dayMs)) {
    for (const at of instantsOn(zone, midnight, pattern)) {
      // Several skipped times have the same first valid minute.
      if (at > last) yield { day: dateOf(midnight), at: (last = at), ...timed };
    }
  }
}

export function firstOf(occurrences: Iterable<Occurrence>, count: number): Occurrence[] {
  const first: Occurrence[] = [];
  if (count > 0) for (const each of occurrences) if (first.push(each) === count) break;
  return first;
}

export function dayAt(zone: string, instant: number): string {
  return dateOf(wallClock(IANAZone.create(zone), instant));
}

/** The fewest wall-clock minutes between two of a pattern's runs. Undefined if it never runs. */
export function leastGapOf(pattern: Pattern): number | undefined {
  const { minutes } = pattern;
  const gaps = minutes.slice(1).map((each, index) => each - (minutes[index] ?? 0));
  const overnight = (minutes[0] ?? 0) - (minutes.at(-1) ?? 0);
  let previous: number | undefined;
  let least = Infinity;
  for (const midnight of datesFrom(pattern, 0)) {
    least = Math.min(least, (midnight - (previous ?? -Infinity)) / minute + overnight);
    previous = midnight;
    if (midnight > horizon) break;
  }
  return previous === undefined ? undefined : Math.min(least, ...gaps);
}

function patternOf(rule: Exclude<TimeRule, IntervalRule | OnceRule>): Pattern {
  if (rule.kind === 'cron') return cronPattern(rule.cron);
  const hasDate = (date: Date): boolean => {
    if (rule.kind === 'daily')
      return rule.weekdays.length === 0 || rule.weekdays.includes(date.getUTCDay() || 7);
    const lastDay = new Date(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1, 0));
    return date.getUTCDate() === Math.min(rule.dayOfMonth, lastDay.getUTCDate());
  };
  return { hasDate, minutes: [minutesIn(rule.time)], followsClock: false };
}

function* datesFrom(pattern: Pattern, wall: number): Generator<number> {
  let found = wall;
  for (let day = Math.floor(wall / dayMs) * dayMs; day < found + horizon; day += dayMs)
    if (pattern.hasDate(new Date(day))) yield (found = day);
}

function instantsOn(zone: IANAZone, midnight: number, pattern: Pattern): number[] {
  const walls = pattern.minutes.map((each) => midnight + each * minute);
  const offset = offsetAt(zone, midnight - dayMs);
  if (offset === offsetAt(zone, midnight + 2 * dayMs)) return walls.map((wall) => wall - offset);
  return walls
    .flatMap((wall) =>
      pattern.followsClock ? readingsOf(zone, wall) : (instantOf(zone, wall) ?? []),
    )
    .sort((a, b) => a - b);
}

function* intervalsAfter(
  { minutes }: IntervalRule,
  zone: IANAZone,
  after: number,
): Generator<Occurrence, never> {
  const [start, step] = [firstInterval - offsetAt(zone, firstInterval), minutes * minute];
  for (let at = start + (Math.floor((after - start) / step) + 1) * step; ; at += step)
    yield { day: dateOf(wallClock(zone, at)), at, timed: true };
}

function* onceAfter(
  { date, time }: OnceRule,
  zone: IANAZone,
  after: number,
): Generator<Occurrence, undefined> {
  const at = instantOf(zone, Date.parse(date) + minutesIn(time) * minute);
  if (at !== undefined && at > after) yield { day: date, at, timed: true };
}

/** The first instant at which the clock reads a time. For a skipped time, the end of the jump. */
function instantOf(zone: IANAZone, wall: number): number | undefined {
  const [reading] = readingsOf(zone, wall);
  if (reading !== undefined) return reading;

  // The clocks skipped this time. Luxon would add the length of the jump, so search for the jump.
  let [before, after] = candidatesFor(zone, wall);
  while (after - before > minute) {
    const middle = before + Math.ceil((after - before) / 2 / minute) * minute;
    if (wallClock(zone, middle) > wall) after = middle;
    else before = middle;
  }
  const midnight = Math.floor(wall / dayMs) * dayMs;
  const wholeDateSkipped =
    wallClock(zone, before) < midnight && wallClock(zone, after) >= midnight + dayMs;
  return wholeDateSkipped ? undefined : after;
}

function readingsOf(zone: IANAZone, wall: number): number[] {
  return [...new Set(candidatesFor(zone, wall))].filter((at) => wallClock(zone, at) === wall);
}

/** The instants that a wall-clock time has by the offsets of the day before and after, in order. */
function candidatesFor(zone: IANAZone, wall: number): [number, number] {
  const both = [wall - dayMs, wall + dayMs].map((near) => wall - offsetAt(zone, near));
  return [Math.min(...both), Math.max(...both)];
}

function wallClock(zone: IANAZone, instant: number): number {
  return instant + offsetAt(zone, instant);
}

function offsetAt(zone: IANAZone, instant: number): number {
  return Math.round(zone.offset(instant) * minute);
}

function minutesIn(time: string): number {
  const [hours = 0, minutes = 0] = time.split(':').map(Number);
  return hours * 60 + minutes;
}

function dateOf(wall: number): string {
  return new Date(wall).toISOString().slice(0, 10);
}
