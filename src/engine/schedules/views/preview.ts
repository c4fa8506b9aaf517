import { DateTime } from 'luxon';
import { Refusal } from '../../base/errors';
import { triggerWithFuture } from '../rules/terms';
import { parseTrigger, type RuleInput } from '../rules/typed-triggers';
import { firstOf, occurrencesAfter } from '../state/calendar';
import { nextTimes, type Schedule } from '../state/schedule';
import type { Trigger } from '../state/trigger';
import { describeTrigger } from './triggers';

/** The progress of a schedule that is being edited, which the edit does not undo. */
type EditedSchedule = Partial<Pick<Schedule, 'phase' | 'handled'>>;

/** A trigger in words, and when it would run if it were saved now. */
export function previewTrigger(
  input: unknown,
  now: number,
  { phase = 'paused', handled }: EditedSchedule = {},
): { rule: Trigger; when: string; next: number[] } {
  const rule = phase === 'stopped' ? parseTrigger(input, now) : triggerWithFuture(input, now);
  const next = nextTimes({ rule, since: now, phase, handled }, 3);
  return { rule, when: describeTrigger(rule), next };
}

const mostPreviewed = 10_000;

export function previewSchedule(input: RuleInput, after: string, count: number): string[] {
  const { zone } = parseTrigger(input, 0);
  const start = DateTime.fromISO(after, { zone });
  if (!start.isValid) throw new Refusal('invalid', `"${after}" is not an ISO date and time.`);
  if (!Number.isInteger(count) || count < 0 || count > mostPreviewed) {
    throw new Refusal('invalid', 'The count must be a whole number from 0 to 10,000.');
  }
  const rule = parseTrigger(input, start.toMillis());
  const occurrences = rule.kind === 'branch' ? [] : occurrencesAfter(rule, start.toMillis());
  return firstOf(occurrences, count).map(({ at }) => new Date(at).toISOString());
}
