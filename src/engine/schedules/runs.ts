import { minute, second } from '../clock';
import { limits } from '../limits';
import { Refusal } from '../refusal';
import type { Occurrence } from './calendar';
import {
  type Failure,
  pendingRun,
  runsOf,
  type Schedule,
  type ScheduleEvent,
  type ScheduleSummary,
  summarizeSchedule,
  unhandled,
} from './schedule';

/** Claims the latest due day. All of this is one commit, made before anything is sent. */
export function claimDueDay(schedule: Schedule, now: number, newId: () => string): ScheduleEvent[] {
  if (schedule.phase !== 'active') return [];
  const due: Occurrence[] = [];
  for (const occurrence of unhandled(schedule)) {
    if (occurrence.at > now) break;
    due.push(occurrence);
  }
  const latest = due.pop();
  if (!latest) return [];
  const events: ScheduleEvent[] = [{ type: 'day-handled', occurrence: latest }];
  const [first, last] = [due[0], due.at(-1)];
  if (first && last)
    events.push({
      type: 'entry-added',
      entry: { kind: 'missed', from: first.day, to: last.day, days: due.length },
    });
  const { day } = latest;
  events.push({
    type: 'entry-added',
    entry: pendingRun(schedule)
      ? { kind: 'skipped', day, reason: 'The previous run was still pending.' }
      : { kind: 'run', task: newId(), at: now, day },
  });
  return events;
}

export function retryDelay({ attempts }: Failure): number {
  return Math.min(30 * second * 2 ** (attempts - 1), 30 * minute);
}

/** A failure that lies in the future means that the clock was set back, and must not hold a run up. */
export function mayRetry(failure: Failure | undefined, now: number): boolean {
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

export type ScheduleAction =
  'start' | 'pause' | 'stop' | 'run-now' | 'check-run' | 'end-run' | 'edit' | 'delete';

/** Why the user cannot do this now, or nothing if they can. */
function scheduleObstacle(
  { phase, pending }: ScheduleSummary,
  action: ScheduleAction,
): string | undefined {
  const unless = (allowed: boolean): string | undefined =>
    allowed ? undefined : `It is ${phase}.`;
  switch (action) {
    case 'start':
    case 'edit':
      return unless(phase === 'paused');
    case 'pause':
      return unless(phase === 'active' || (phase === 'paused' && pending !== undefined));
    case 'stop':
      return unless(phase !== 'stopped');
    case 'run-now':
      return (
        unless(phase !== 'stopped') ??
        (pending && 'A run is still pending. Let it finish, or end it.')
      );
    case 'check-run':
    case 'end-run':
      return pending ? undefined : 'No run is pending.';
    case 'delete':
      return phase === 'active' ? 'Pause or stop it first.' : undefined;
  }
}

export function scheduleActions(summary: ScheduleSummary): ScheduleAction[] {
  const all: ScheduleAction[] = [
    'start',
    'pause',
    'stop',
    'run-now',
    'check-run',
    'end-run',
    'edit',
    'delete',
  ];
  return all.filter((action) => !scheduleObstacle(summary, action));
}

export function requireAllowedOnSchedule(schedule: Schedule, action: ScheduleAction): void {
  const obstacle = scheduleObstacle(summarizeSchedule(schedule), action);
  if (obstacle)
    throw new Refusal(`Nothing was done to the schedule "${schedule.title}". ${obstacle}`);
}
