// Turns a trigger as it was typed into the one that is stored, or refuses it with the reason.

import * as z from 'zod';
import { refuseField } from '../../base/errors';
import { limits } from '../../base/limits';
import { count, shorten } from '../../base/prose';
import { parseFields } from '../../base/schemas';
import { dayAt, leastGapOf } from '../state/calendar';
import { cronPattern, valuesIn } from '../state/cron';
import type { Trigger } from '../state/trigger';
import { parseDate, parseDayOfMonth, parseMinutes, parseTime, parseZone } from './typed-times';

const text = z.string().max(1000);

/** A stored trigger is valid input too. */
const schema = z.object(
  {
    kind: z.enum(['daily', 'monthly', 'once', 'interval', 'cron', 'branch']).optional(),
    zone: z.string('Give a time zone, such as Europe/Madrid.').max(1000),
    time: z.string('Give a time, such as 9:30.').max(1000).optional(),
    weekdays: z.array(z.int().min(1).max(7)).max(7).optional(),
    dayOfMonth: z.union([text, z.number()]).optional(),
    date: text.optional(),
    every: text.optional(),
    minutes: z.int().optional(),
    cron: text.optional(),
    branch: text.optional(),
    fetch: z.boolean().optional(),
  },
  'Say when the schedule should run.',
);

export type RuleInput = z.input<typeof schema>;

/** Without `kind`, the field that only one kind has tells which it is. */
const kindsByField = {
  cron: 'cron',
  branch: 'branch',
  every: 'interval',
  minutes: 'interval',
  date: 'once',
  dayOfMonth: 'monthly',
} as const;

const rateLimit = `A schedule can run at most once in ${limits.minutesBetweenRuns} minutes.`;

export function parseTrigger(input: unknown, now: number): Trigger {
  const typed = parseFields(schema, input);
  const { time = '', weekdays = [], dayOfMonth = '', date = '', cron = '', branch = '' } = typed;
  const kind = typed.kind ?? kindOf(typed);
  const zone = parseZone(typed.zone);
  switch (kind) {
    case 'daily': {
      const days = [...new Set(weekdays)].sort();
      return { kind, zone, time: parseTime(time), weekdays: days.length === 7 ? [] : days };
    }
    case 'monthly':
      return { kind, zone, dayOfMonth: parseDayOfMonth(String(dayOfMonth)), time: parseTime(time) };
    case 'once':
      return { kind, zone, date: parseDate(date, dayAt(zone, now)), time: parseTime(time) };
    case 'interval':
      return { kind, zone, minutes: intervalOf(typed) };
    case 'cron':
      return { kind, zone, cron: parseCron(cron) };
    case 'branch':
      return { kind, zone, branch: parseBranch(branch), fetch: typed.fetch ?? false };
  }
}

function kindOf(typed: RuleInput): Trigger['kind'] {
  const given = Object.entries(kindsByField).filter(
    ([field]) => typed[field as keyof RuleInput] !== undefined,
  );
  if (given.length > 1)
    refuseField('rule', `Give only one of ${given.map(([field]) => field).join(' and ')}.`);
  return given[0]?.[1] ?? 'daily';
}

function intervalOf({ every = '', minutes = parseMinutes(every) }: RuleInput): number {
  if (minutes < limits.minutesBetweenRuns) refuseField('every', rateLimit, 'too-often');
  if (minutes > limits.intervalHours * 60)
    refuseField('every', `An interval can be at most ${limits.intervalHours} hours.`, 'too-seldom');
  return minutes;
}

const shorthands = new Map([
  ['@hourly', '0 * * * *'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@weekly', '0 0 * * 0'],
  ['@monthly', '0 0 1 * *'],
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
]);

const fullName =
  /\b(mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec)(day|sday|nesday|rsday|urday|uary|ruary|ch|il|e|y|ust|tember|ober|ember)\b/g;

const fields = [
  ['minute', '0 to 59'],
  ['hour', '0 to 23'],
  ['day of the month', '1 to 31'],
  ['month', '1 to 12 or jan to dec'],
  ['weekday', '0 to 7 or sun to sat'],
] as const;

/** Leaves out what only some crons have, such as `L`, `#` and `H`. */
const standardField = /^(?!,|.*,(,|$))([\d*,/-]|[a-z]{3})+$/;

function parseCron(input: string): string {
  const tidy = input
    .normalize('NFKC')
    .trim()
    .toLowerCase()
    .replace(/^(["'`])(.*)\1$/, '$2')
    .replaceAll('–', '-')
    .replaceAll('?', '*')
    .replace(/\s*,\s*/g, ',')
    .replace(fullName, '$1')
    // Sunday is both 0 and 7, and ends a range only as 7.
    .replace(/(?<!sun)-sun\b/g, '-7');
  const parts = (shorthands.get(tidy) ?? tidy).split(/\s+/).filter(Boolean);
  if (parts.length !== fields.length)
    refuseField(
      'cron',
      `A cron expression has five fields: minute, hour, day of the month, month and weekday, as in 30 9 * * mon-fri.${tidy.startsWith('@') ? ` The shorthands are ${[...shorthands.keys()].join(', ')}.` : parts.length ? ` This has ${parts.length}.` : ''}`,
      'field-count',
    );
  fields.forEach(([name, range], index) => {
    const part = parts[index] ?? '';
    if (!standardField.test(part) || !isReadable(part, index))
      refuseField(
        'cron',
        `"${shorten(part, 30)}" is not valid as the ${name}. Write ${range}, with lists such as 1,2, rising ranges such as 1-5 and steps such as */2.`,
      );
  });

  const cron = parts.join(' ');
  const gap = leastGapOf(cronPattern(cron));
  if (gap === undefined)
    refuseField(
      'cron',
      'The schedule would never run, because none of the chosen months has that day.',
      'never-due',
    );
  if (gap < limits.minutesBetweenRuns)
    refuseField(
      'cron',
      `Two runs would be ${count(gap, 'minute')} apart. ${rateLimit}`,
      'too-often',
    );
  return cron;
}

function isReadable(field: string, index: number): boolean {
  try {
    return valuesIn(field, index).length > 0;
  } catch {
    return false;
  }
}

function parseBranch(input: string): string {
  const name = input.trim().replace(/^(refs\/heads|(refs\/)?remotes)\//, '');
  if (!name || /[\s\p{Cc}~^:?*[\\]|\.\.|@\{|^-/u.test(name))
    refuseField('branch', 'Name one branch, such as main or origin/main.');
  return name;
}
