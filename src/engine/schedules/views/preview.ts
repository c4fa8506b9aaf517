import { isEqual } from 'lodash-es';
import { DateTime } from 'luxon';
import { Refusal } from '../../base/errors';
import { triggerWithFuture } from '../rules/terms';
import { parseTrigger, type RuleInput } from '../rules/typed-triggers';
import { firstOf, occurrencesAfter } from '../state/calendar';
import { nextTimes, type Schedule } from '../state/schedule';
import type { Trigger } from '../state/trigger';
import { whyDayIsPassed } from './schedule';
import { describeTrigger } from './triggers';

/** The progress of a schedule that is being edited, which the edit does not undo. */
type EditedSchedule = Partial<Pick<Schedule, 'phase' | 'handled'>> & { owed?: Trigger };

/** A trigger in words, and when it would run if it were saved now. `note` says why that is not sooner. */
export function previewTrigger(
  input: unknown,
  now: number,
  { phase = 'paused', handled, owed }: EditedSchedule = {},
): { rule: Trigger; when: string; next: number[]; note?: string } {
  const rule = phase === 'stopped' ? parseTrigger(input, now) : triggerWithFuture(input, now, owed);
  const progress = { rule, since: now, phase, handled };
  const next = nextTimes(progress, 3);
  const isOverdue = next.length === 0 && isEqual(rule, owed);
  const note = isOverdue
    ? 'That time has passed, and its run is still due.'
    : whyDayIsPassed(progress);
  return { rule, when: describeTrigger(rule), next, note };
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
