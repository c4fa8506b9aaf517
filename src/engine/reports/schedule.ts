import type { DailyRule } from '../model/calendar';

// Luxon would do this in fewer lines, but the tree needs these before anything else is loaded.

export function systemZone(): string {
  return new Intl.DateTimeFormat().resolvedOptions().timeZone;
}

const dayParts = { weekday: 'short', month: 'short', day: 'numeric' } as const;

/** Such as "Mon, Mar 14, 09:30". The zone is named when it is not the viewer's. */
export function describeInstant(at: number, zone: string, viewerZone: string): string {
  const day = new Intl.DateTimeFormat('en', { ...dayParts, timeZone: zone });
  const time = new Intl.DateTimeFormat('en-GB', { timeStyle: 'short', timeZone: zone });
  const text = `${day.format(at)}, ${time.format(at)}`;
  const viewers = new Intl.DateTimeFormat('en', { timeZone: viewerZone });
  return day.resolvedOptions().timeZone === viewers.resolvedOptions().timeZone
    ? text
    : `${text} ${zone}`;
}

export function describeDay(day: string): string {
  return new Date(day).toLocaleDateString('en', { ...dayParts, year: 'numeric', timeZone: 'UTC' });
}

const weekdayNames = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];

export function describeRule({ time, zone, weekdays }: DailyRule): string {
  const days = weekdays.map((day) => weekdayNames[day - 1]).join(', ');
  return `${days || 'Every day'} at ${time} (${zone})`;
}

export const whenSchedulesFire =
  'Schedules fire with the editor closed too. After a restart of the machine they wait for you to open the folder, unless you use Run Schedules After Login.';
