import { minute, second } from '../base/clock';
import { limits } from '../base/limits';
import type { Occurrence } from '../model/calendar';
import {
  pendingRun,
  type Run,
  runsOf,
  type Schedule,
  type ScheduleEvent,
  type StartFailure,
  unhandled,
} from '../model/schedule';

/**
 * Claims the latest due day. All of this is one commit, made before anything is sent.
 * `waiting` is a daily run that has not been able to start. It gives way, and counts as missed.
 */
export function claimDueDay(
  schedule: Schedule,
  { now, waiting, newId }: { now: number; waiting?: Run; newId: () => string },
): ScheduleEvent[] {
  if (schedule.phase !== 'active') return [];
  const due: Occurrence[] = [];
  for (const occurrence of unhandled(schedule)) {
    if (occurrence.at > now) break;
    due.push(occurrence);
  }
  const latest = due.pop();
  if (!latest) return [];
  const { day } = latest;
  return [
    { type: 'day-handled', occurrence: latest },
    ...recordMissed(schedule, due, waiting),
    {
      type: 'entry-added',
      entry:
        pendingRun(schedule) && !waiting
          ? { kind: 'skipped', day, reason: 'The previous run was still pending.' }
          : { kind: 'run', task: newId(), at: now, day },
    },
  ];
}

/** Days that were missed in a row make one entry, however many claims it took. */
function recordMissed({ history }: Schedule, due: Occurrence[], waiting?: Run): ScheduleEvent[] {
  const days = [waiting, ...due].flatMap((each) => each?.day ?? []);
  const [from, to] = [days[0], days.at(-1)];
  if (!from || !to) return [];
  const entry = { kind: 'missed', from, to, days: days.length } as const;
  if (!waiting) return [{ type: 'entry-added', entry }];
  const position = history.indexOf(waiting);
  const before = history[position - 1];
  const joins = before?.kind === 'missed';
  return [
    { type: 'history-trimmed', positions: joins ? [position - 1, position] : [position] },
    {
      type: 'entry-added',
      entry: joins ? { ...before, to, days: before.days + entry.days } : entry,
    },
  ];
}

export function retryDelay({ attempts }: StartFailure): number {
  return Math.min(30 * second * 2 ** (attempts - 1), 30 * minute);
}

/** A failure that lies in the future means that the clock was set back, and must not hold a run up. */
export function mayRetry(failure: StartFailure | undefined, now: number): boolean {
  return !failure || now < failure.at || now >= failure.at + retryDelay(failure);
}

/** The positions in the history that come before the results which are kept. */
export function expiredEntries(schedule: Schedule, mustKeep: (task: string) => boolean): number[] {
  const oldestKept = runsOf(schedule)
    .filter(({ result }) => result)
    .at(-limits.scheduleResults - 1);
  const end = oldestKept ? schedule.history.indexOf(oldestKept) + 1 : 0;
  return schedule.history
    .slice(0, end)
    .flatMap((entry, position) => (entry.kind === 'run' && mustKeep(entry.task) ? [] : position));
}
