// Luxon would do this in fewer lines, but the tree needs dates before anything else is loaded.

import { memoize } from 'lodash-es';

export function systemZone(): string {
  return new Intl.DateTimeFormat().resolvedOptions().timeZone;
}

const dayParts = { weekday: 'short', month: 'short', day: 'numeric' } as const;

/** Making a format costs far more than using it. */
const formatsIn = memoize((timeZone: string) => {
  const day = new Intl.DateTimeFormat('en', { ...dayParts, timeZone });
  const time = new Intl.DateTimeFormat('en-GB', { timeStyle: 'short', timeZone });
  return { day, time, canonicalZone: day.resolvedOptions().timeZone };
});

/** Such as "Mon, Mar 14, 09:30". The zone is named unless it is known to be the viewer's. */
export function describeInstant(at: number, zone: string, viewerZone?: string): string {
  const { day, time, canonicalZone } = formatsIn(zone);
  const text = `${day.format(at)}, ${time.format(at)}`;
  if (viewerZone === undefined) return `${text} ${zone}`;
  return canonicalZone === formatsIn(viewerZone).canonicalZone ? text : `${text} ${zone}`;
}

/** Such as "09:30:15", in this machine's zone. */
export function describeTime(at: number): string {
  return new Date(at).toTimeString().slice(0, 8);
}

export function describeDay(day: string): string {
  return new Date(day).toLocaleDateString('en', { ...dayParts, year: 'numeric', timeZone: 'UTC' });
}

/** What a schedule's run is known by: its day if it is that day's only one, or else when it was due. */
export type RunTime = { day: string } | { at: number; zone: string };

export function describeRunTime(time: RunTime, viewerZone?: string): string {
  return 'day' in time ? describeDay(time.day) : describeInstant(time.at, time.zone, viewerZone);
}

/** A schedule's runs all have its title, so each is named by its time too. */
export function titleWithRun(
  { title, run }: { title: string; run?: RunTime },
  viewerZone?: string,
): string {
  return run ? `${title} (${describeRunTime(run, viewerZone)})` : title;
}
