import { DateTime, IANAZone } from 'luxon';
import { minute } from '../base/clock';

export interface DailyRule {
  /** "HH:mm" */
  time: string;
  zone: string;
  /** Monday is 1. Empty means every day. */
  weekdays: number[];
}

export interface Occurrence {
  /** The local date that it belongs to, even when a clock change pushes it past midnight. */
  day: string;
  at: number;
}

const dayMs = 24 * 60 * minute;

/** Every occurrence strictly after an instant, without end. Previews and timers both use this. */
export function* occurrencesAfter(rule: DailyRule, after: number): Generator<Occurrence, never> {
  const zone = IANAZone.create(rule.zone);
  const [hours = 0, minutes = 0] = rule.time.split(':').map(Number);
  // Wall-clock times are counted here as if they were UTC, where every day has 24 hours.
  for (
    let midnight = (Math.floor(wallClock(zone, after) / dayMs) - 2) * dayMs;
    ;
    midnight += dayMs
  ) {
    const date = DateTime.fromMillis(midnight, { zone: 'utc' });
    if (rule.weekdays.length > 0 && !rule.weekdays.includes(date.weekday)) continue;
    const at = instantOf(zone, midnight, midnight + (hours * 60 + minutes) * minute);
    if (at !== undefined && at > after) yield { day: date.toFormat('yyyy-MM-dd'), at };
  }
}

export function nextOccurrences(rule: DailyRule, after: number, count: number): Occurrence[] {
  const occurrences = occurrencesAfter(rule, after);
  return Array.from({ length: count }, () => occurrences.next().value);
}

function wallClock(zone: IANAZone, instant: number): number {
  return instant + Math.round(zone.offset(instant) * minute);
}

function instantOf(zone: IANAZone, midnight: number, wall: number): number | undefined {
  const candidates = [wall - dayMs, wall + dayMs].map(
    (near) => wall - (wallClock(zone, near) - near),
  );
  const valid = candidates.filter((instant) => wallClock(zone, instant) === wall);
  if (valid.length > 0) return Math.min(...valid);

  // The clocks jumped over it. Luxon would add the length of the jump; we want the jump itself.
  let [before, after] = [Math.min(...candidates), Math.max(...candidates)];
  while (after - before > minute) {
    const middle = before + Math.ceil((after - before) / 2 / minute) * minute;
    if (wallClock(zone, middle) > wall) after = middle;
    else before = middle;
  }
  const wholeDateSkipped =
    wallClock(zone, before) < midnight && wallClock(zone, after) >= midnight + dayMs;
  return wholeDateSkipped ? undefined : after;
}
