// Times, dates, lengths of time and zones, as people type them.

import { DateTime, IANAZone } from 'luxon';
import { refuseField } from '../../base/errors';
import { shorten } from '../../base/prose';

function normalizeTyped(text: string): string {
  return text.normalize('NFKC').trim().toLowerCase();
}

function invalidValueText(text: string, noun: string): string {
  return text.trim() ? `"${shorten(text, 20)}" is not ${noun}. ` : '';
}

export function parseTime(text: string): string {
  const typed = normalizeTyped(text)
    .replace(/^(noon|midday)$/, '12pm')
    .replace(/^midnight$/, '12am');
  const [, hourText, minuteText, half] =
    /^(\d{1,2})(?:[:.h]?(\d\d)(?::00)?|h)?\s*(?:([ap])\.?\s?(?:m\.?)?)?$/.exec(typed) ?? [];
  const [hour, minute] = [Number(hourText), Number(minuteText ?? 0)];
  if (!(half ? hour >= 1 && hour <= 12 : hour <= 23) || minute > 59) {
    refuseField('time', `${invalidValueText(text, 'a time')}Write one as 9:30, 21:30 or 9:30 pm.`);
  }
  if (/^([1-9]|1[0-2])$/.test(typed))
    refuseField(
      'time',
      `"${typed}" could be morning or evening. Write ${typed}am or ${typed}pm.`,
      'ambiguous',
    );
  const hour24 = half ? (hour % 12) + (half === 'p' ? 12 : 0) : hour;
  return [hour24, minute].map((part) => String(part).padStart(2, '0')).join(':');
}

const dateForms = ['y-M-d', 'd MMM y', 'd MMMM y', 'MMM d y', 'MMMM d y'];

/** `today` is the date in the schedule's zone. "3/4/2030" could be either of two, so it is refused. */
export function parseDate(text: string, today: string): string {
  const typed = normalizeTyped(text)
    .replace(/(?<=\d)(st|nd|rd|th)\b|,/g, '')
    .replace(/(?<=\d)[./](?=\d)/g, '-')
    .replace(/\s+/g, ' ');
  const days = ['today', 'tomorrow'].indexOf(typed);
  const options = { zone: 'utc', locale: 'en' };
  const date =
    days >= 0
      ? DateTime.fromISO(today, options).plus({ days })
      : dateForms
          .map((form) => DateTime.fromFormat(typed, form, options))
          .find(({ year }) => year >= 1000 && year <= 9999);
  return (
    date?.toISODate() ??
    refuseField(
      'date',
      `${invalidValueText(text, 'a date')}Write one as 2030-03-14, or as tomorrow.`,
    )
  );
}

export function parseDayOfMonth(text: string): number {
  const typed = normalizeTyped(text).replace(/^the /, '');
  const day = /^last( day)?$/.test(typed)
    ? 31
    : Number(/^(\d+)(st|nd|rd|th|\.)?$/.exec(typed)?.[1]);
  if (day >= 1 && day <= 31) return day;
  return refuseField(
    'dayOfMonth',
    `${invalidValueText(text, 'a day of the month')}Write 1 to 31, or last.`,
  );
}

/** Such as "90 minutes", "2h", "1.5 hours" or "1h 30m". */
export function parseMinutes(text: string): number {
  const typed = normalizeTyped(text)
    .replace(/^every\s+/, '')
    .replace(/^(an? )?hour(ly)?$/, '1h')
    .replace(/^(\d+)\s*(d|days?)$/, (_, days: string) => `${Number(days) * 24}h`)
    .replace(/(?<=\d),(?=\d\d?\b)|(?<=\d),(?=\d\d?[hm])/, '.');
  if (/^\d+$/.test(typed))
    refuseField(
      'every',
      `"${shorten(typed, 20)}" could be minutes or hours. Say which.`,
      'ambiguous',
    );
  const [, hours, minutes] =
    /^(?:(\d*\.?\d+)\s*(?:h|hrs?|hours?))?\s*(?:(\d+)\s*(?:m|mins?|minutes?))?$/.exec(typed) ?? [];
  if (hours ?? minutes) return Math.round(Number(hours ?? 0) * 60) + Number(minutes ?? 0);
  return refuseField(
    'every',
    `${invalidValueText(text, 'a length of time')}Write one as 30 minutes or 2 hours.`,
  );
}

/** Names that the IANA database has changed, and that `Intl` still lists in their old spelling. */
const renamed = [
  'Asia/Kolkata',
  'Asia/Kathmandu',
  'Asia/Ho_Chi_Minh',
  'Asia/Yangon',
  'Europe/Kyiv',
  'America/Nuuk',
  'America/Argentina/Buenos_Aires',
  'Atlantic/Faroe',
];

export function zoneNames(): string[] {
  return [...new Set(['UTC', ...Intl.supportedValuesOf('timeZone'), ...renamed])].sort();
}

const meanings: Record<string, string> = {
  CST: 'Chicago, China or Cuba',
  IST: 'India, Ireland or Israel',
  BST: 'Britain or Bangladesh',
  AST: 'the Atlantic or Arabia',
  PST: 'the Pacific coast or the Philippines',
};

export const zoneAdvice = 'Use the name of a place, such as America/Chicago.';

export function parseZone(text: string): string {
  const found = findZone(text);
  return 'zone' in found
    ? found.zone
    : refuseField('zone', `${found.problem} ${zoneAdvice}`, found.reason);
}

export function findZone(
  text: string,
): { zone: string } | { problem: string; reason?: 'ambiguous' } {
  const name = text
    .normalize('NFKC')
    .trim()
    .replace(/\s*\/\s*/g, '/')
    .replace(/\s+/g, '_');
  const known = zoneNames().find((zone) => zone.toLowerCase() === name.toLowerCase());
  if (known) return { zone: known };

  const upper = name.toUpperCase();
  if (/^[A-Z]{1,3}T$/.test(upper) && !/^(GMT|UCT)$/.test(upper)) {
    const why = meanings[upper]
      ? `it can mean ${meanings[upper]}`
      : 'it does not say where, or whether the clocks change in summer';
    return { problem: `"${upper}" is ambiguous: ${why}.`, reason: 'ambiguous' };
  }
  if (/^[+-]/.test(name) || !IANAZone.isValidZone(name))
    return { problem: `"${shorten(text, 40)}" is not an IANA time zone.` };
  return { zone: new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone };
}
