import { DateTime } from 'luxon';
import type { DailyRule } from '../model/calendar';

/** Such as "Mon, Mar 14, 09:30". The zone is named when it is not the viewer's. */
export function describeInstant(at: number, zone: string, viewerZone: string): string {
  const text = DateTime.fromMillis(at, { zone, locale: 'en' }).toFormat('ccc, LLL d, HH:mm');
  const resolved = (timeZone: string): string =>
    new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
  return resolved(zone) === resolved(viewerZone) ? text : `${text} ${zone}`;
}

export function describeDay(day: string): string {
  return DateTime.fromISO(day, { zone: 'utc', locale: 'en' }).toFormat('ccc, LLL d, yyyy');
}

const weekdayNames = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];

export function describeRule({ time, zone, weekdays }: DailyRule): string {
  const days = weekdays.map((day) => weekdayNames[day - 1]).join(', ');
  return `${days || 'Every day'} at ${time} (${zone})`;
}

export const onlyWhileOpen = 'Schedules fire only while a VS Code window has this folder open.';
