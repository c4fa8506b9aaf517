import { DateTime, IANAZone } from 'luxon';
import * as z from 'zod';
import { Refusal, refuseField } from '../base/errors';
import { limits } from '../base/limits';
import { shorten } from '../base/prose';
import { parseFields } from '../base/schemas';
import { type DailyRule, nextOccurrences } from '../model/calendar';
import type { Playbook } from '../model/playbook';
import type { Terms } from '../model/schedule';
import { leastRoom, roomFor } from '../prompts/run';
import { freeze } from './drafts';

const schema = z.object({
  rule: z.unknown(),
  sources: z
    .array(z.object({ id: z.string().regex(/^\w[\w-]{0,99}$/), title: z.string().max(1000) }))
    .max(
      limits.followedConversations,
      `A schedule can follow at most ${limits.followedConversations} conversations.`,
    )
    .default([]),
});

export function parseTerms(
  draft: unknown,
  defaults: Parameters<typeof freeze>[1],
  playbooks: Playbook[],
): Terms {
  const frozen = freeze(draft, defaults, playbooks);
  const { rule, sources } = parseFields(schema, draft);
  const lacking = leastRoom - roomFor(frozen);
  if (sources.length > 0 && lacking > 0) {
    refuseField(
      'sources',
      `The goal and notes leave no room for followed conversations, which share ${limits.followedCharacters.toLocaleString('en')} characters with them. Shorten them by ${lacking.toLocaleString('en')} characters, or follow none.`,
    );
  }
  return {
    ...frozen,
    rule: parseRule(rule),
    sources: [...new Map(sources.map((source) => [source.id, source])).values()],
  };
}

const ruleSchema = z.object({
  time: z.string('Give a time, such as 9:30.'),
  zone: z.string('Give a time zone, such as Europe/Madrid.'),
  weekdays: z.array(z.int().min(1).max(7)).max(7).optional(),
});

export type RuleInput = z.input<typeof ruleSchema>;

export function parseRule(input: unknown): DailyRule {
  const { time, zone, weekdays = [] } = parseFields(ruleSchema, input);
  const days = [...new Set(weekdays)].sort();
  return { time: parseTime(time), zone: parseZone(zone), weekdays: days.length === 7 ? [] : days };
}

export function parseTime(text: string): string {
  const typed = text
    .normalize('NFKC')
    .trim()
    .toLowerCase()
    .replace(/^(noon|midday)$/, '12pm')
    .replace(/^midnight$/, '12am');
  const [, hourText, minuteText, half] =
    /^(\d{1,2})(?:[:.h]?(\d\d)(?::00)?|h)?\s*(?:([ap])\.?\s?(?:m\.?)?)?$/.exec(typed) ?? [];
  const [hour, minute] = [Number(hourText), Number(minuteText ?? 0)];
  if (!(half ? hour >= 1 && hour <= 12 : hour <= 23) || minute > 59) {
    refuseField(
      'time',
      `${typed ? `"${shorten(text, 20)}" is not a time. ` : ''}Write one as 9:30, 21:30 or 9:30 pm.`,
    );
  }
  if (/^([1-9]|1[0-2])$/.test(typed))
    refuseField('time', `"${typed}" could be morning or evening. Write ${typed}am or ${typed}pm.`);
  const hour24 = half ? (hour % 12) + (half === 'p' ? 12 : 0) : hour;
  return [hour24, minute].map((part) => String(part).padStart(2, '0')).join(':');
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
  return 'zone' in found ? found.zone : refuseField('zone', `${found.problem} ${zoneAdvice}`);
}

export function findZone(text: string): { zone: string } | { problem: string } {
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
    return { problem: `"${upper}" is ambiguous: ${why}.` };
  }
  if (/^[+-]/.test(name) || !IANAZone.isValidZone(name))
    return { problem: `"${shorten(text, 40)}" is not an IANA time zone.` };
  return { zone: new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone };
}

const mostPreviewed = 10_000;

export function previewSchedule(input: RuleInput, after: string, count: number): string[] {
  const rule = parseRule(input);
  const start = DateTime.fromISO(after, { zone: rule.zone });
  if (!start.isValid) throw new Refusal('invalid', `"${after}" is not an ISO date and time.`);
  if (!Number.isInteger(count) || count < 0 || count > mostPreviewed) {
    throw new Refusal('invalid', 'The count must be a whole number from 0 to 10,000.');
  }
  return nextOccurrences(rule, start.toMillis(), count).map(({ at }) => new Date(at).toISOString());
}
