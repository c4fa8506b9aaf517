import { minute } from '../../base/clock';
import { describeDay, describeInstant, describeRunTime } from '../../base/dates';
import { limits } from '../../base/limits';
import { count, dotted } from '../../base/prose';
import {
  type Entry,
  passedDayOf,
  type Progress,
  type RunOptions,
  type ScheduleSummary,
  type Span,
} from '../state/schedule';

/** Like `describeInstant`, with the year if the time is far off. */
export function describeComing(
  at: number,
  zone: string,
  viewerZone?: string,
  now = Date.now(),
): string {
  const text = describeInstant(at, zone, viewerZone);
  const year = new Date(at).toLocaleDateString('en', { year: 'numeric', timeZone: zone });
  return at - now > 180 * 24 * 60 * minute ? text.replace(/(?=, \d\d:)/, `, ${year}`) : text;
}

export function describeRuns(times: number[], zone: string, viewerZone?: string): string[] {
  const texts = times.map((at) => describeComing(at, zone, viewerZone));
  return texts.map((text, index) =>
    texts.indexOf(text) < index ? `${text}, after the clocks go back` : text,
  );
}

export function describeMinutes(minutes: number): string {
  return minutes % 60 === 0 ? count(minutes / 60, 'hour') : count(minutes, 'minute');
}

export interface EntryText {
  when: string;
  /** Absent for a run, since its task has the result. */
  result?: string;
  why?: string;
}

export function describeEntry(entry: Entry, zone: string, viewerZone?: string): EntryText {
  const instant = (at: number): string => describeInstant(at, zone, viewerZone);
  const span = ({ first, last }: Span): string =>
    first === last ? instant(last) : `${describeInstant(first, zone, zone)} to ${instant(last)}`;
  const often = (times?: Span): string => (times && times.count > 1 ? ` ${times.count} times` : '');
  switch (entry.kind) {
    case 'run': {
      const { day, dueAt, at, branchProblem: why } = entry;
      const time = day && !dueAt ? { day } : { at: dueAt ?? at, zone };
      return { when: describeRunTime(time, viewerZone), why };
    }
    case 'passed':
      return {
        when: span(entry.times),
        result: `Checks passed${often(entry.times)}`,
        why: 'No agent was started.',
      };
    case 'skipped': {
      const { day, times, reason: why } = entry;
      return {
        when: times ? span(times) : describeDay(day),
        result: `Skipped${often(times)}`,
        why,
      };
    }
    case 'missed': {
      const { from, to, days, times } = entry;
      return {
        when: times ? span(times) : [...new Set([from, to])].map(describeDay).join(' to '),
        result: `Missed ${count(days, times ? 'run' : 'day')}`,
        why: 'The machine was off or asleep, no runner had been started, or the run could not start.',
      };
    }
  }
}

export function describeOptions({ onlyIfFailing, toBranch, noWait }: RunOptions): string {
  return dotted(
    onlyIfFailing && 'only if a check fails',
    toBranch && 'results go to a branch',
    noWait && 'does not wait for decisions',
  );
}

export const pauseReasons = {
  failures: `${limits.failedRuns} runs in a row failed`,
  'last-run': 'its only run is over',
};

/** Why a schedule starts no more runs until the user acts, if that is so. */
export function stallOf({ pausedBy, failure, watchProblem }: ScheduleSummary): string | undefined {
  if (pausedBy === 'failures')
    return `The schedule has paused itself, since ${pauseReasons.failures}.`;
  if (failure) return `The schedule's run could not start. ${failure.message}`;
  return watchProblem && `The schedule's branch cannot be watched. ${watchProblem}`;
}

/** Says why a day that its rule names is passed over, as after an edit that moves the time later. */
export function whyDayIsPassed(progress: Progress): string | undefined {
  const day = passedDayOf(progress);
  return (
    day &&
    `The schedule runs at most once a day, and the run for ${describeDay(day)} has already come due.`
  );
}

export const waitsForLimit = 'waits for the monthly limit';

export const whenSchedulesFire =
  'Schedules run with the editor closed too. After a restart of the machine they wait for you to open the folder, unless you use Run Schedules After Login.';
