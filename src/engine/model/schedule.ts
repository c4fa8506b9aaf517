import { produce } from 'immer';
import { type DailyRule, type Occurrence, occurrencesAfter } from './calendar';
import type { Commit } from './events';
import type { Cursors, Setup, Wording } from './task';

/** What the user sets, and may edit while the schedule is paused. */
export interface Terms extends Wording {
  rule: DailyRule;
  sources: Source[];
  setup: Setup;
}

export interface Schedule extends Terms {
  id: string;
  createdAt: number;
  revision: number;
  phase: 'paused' | 'active' | 'stopped';
  /** The latest occurrence that was run, skipped or missed. It never moves back. */
  handled?: Occurrence;
  /** Oldest first. */
  history: Entry[];
  cursors: Cursors;
  /** Why the pending run has not been able to start. */
  failure?: StartFailure;
}

export interface StartFailure {
  message: string;
  attempts: number;
  at: number;
}

export type Entry =
  | Run
  | { kind: 'missed'; from: string; to: string; days: number }
  | { kind: 'skipped'; day: string; reason: string };

export interface Run {
  kind: 'run';
  task: string;
  at: number;
  /** Absent for a manual run. */
  day?: string;
  /** Absent while it is pending. */
  result?: 'ready' | 'accepted' | 'stopped';
}

/** These are stored, like a task's. */
export type ScheduleEvent =
  | { type: 'created'; id: string; terms: Terms }
  | { type: 'edited'; terms: Terms }
  | { type: 'phase-changed'; phase: Schedule['phase'] }
  | { type: 'day-handled'; occurrence: Occurrence }
  | { type: 'entry-added'; entry: Entry }
  | { type: 'start-failed'; failure: StartFailure }
  | { type: 'run-started' }
  | { type: 'run-ended'; result: NonNullable<Run['result']>; cursors: Cursors }
  | { type: 'history-trimmed'; positions: number[] };

export function applyToSchedule(schedule: Schedule, events: ScheduleEvent[]): Schedule {
  return produce(schedule, (draft) => events.forEach((event) => evolve(draft, event)));
}

export function replaySchedule(commits: Commit<ScheduleEvent>[]): Schedule {
  const [creation, ...events] = commits.flatMap((commit) => commit.events);
  if (creation?.type !== 'created') throw new Error('Its first record is missing.');
  const { id, terms } = creation;
  const createdAt = commits[0]?.at ?? 0;
  return applyToSchedule(
    { ...terms, id, createdAt, revision: 1, phase: 'paused', history: [], cursors: {} },
    events,
  );
}

function evolve(schedule: Schedule, event: ScheduleEvent): void {
  switch (event.type) {
    case 'created':
      break;
    case 'edited':
      Object.assign(schedule, event.terms, { revision: schedule.revision + 1 });
      break;
    case 'phase-changed':
      Object.assign(schedule, { phase: event.phase, failure: undefined });
      break;
    case 'day-handled':
      schedule.handled = event.occurrence;
      break;
    case 'entry-added':
      schedule.history.push({ ...event.entry });
      break;
    case 'start-failed':
      schedule.failure = event.failure;
      break;
    case 'run-started':
      schedule.failure = undefined;
      break;
    case 'run-ended':
      Object.assign(pendingRun(schedule) ?? {}, { result: event.result });
      Object.assign(schedule, {
        cursors: { ...schedule.cursors, ...event.cursors },
        failure: undefined,
      });
      break;
    case 'history-trimmed':
      schedule.history = schedule.history.filter(
        (_, position) => !event.positions.includes(position),
      );
  }
}

export function runsOf({ history }: Schedule): Run[] {
  return history.filter((entry) => entry.kind === 'run');
}

export function pendingRun(schedule: Schedule): Run | undefined {
  return runsOf(schedule).find(({ result }) => result === undefined);
}

/** All that a schedule's row and its timer need. */
export interface ScheduleSummary extends Pick<
  Schedule,
  'id' | 'title' | 'phase' | 'rule' | 'createdAt' | 'handled' | 'failure'
> {
  pending?: string;
}

export function summarizeSchedule(schedule: Schedule): ScheduleSummary {
  const { id, title, phase, rule, createdAt, handled, failure } = schedule;
  return {
    id,
    title,
    phase,
    rule,
    createdAt,
    handled,
    failure,
    pending: pendingRun(schedule)?.task,
  };
}

/** The occurrences that are still to be handled, which may begin in the past. */
export function* unhandled({
  rule,
  createdAt,
  handled,
}: Pick<Schedule, 'rule' | 'createdAt' | 'handled'>): Generator<Occurrence, never> {
  // Both tests are needed: an edit can move a day's time later, or the zone to the next date.
  const occurrences = occurrencesAfter(rule, Math.max(createdAt, handled?.at ?? 0));
  for (;;) {
    const { value } = occurrences.next();
    if (value.day > (handled?.day ?? '')) yield value;
  }
}

/** A conversation that a schedule follows. */
export interface Source {
  id: string;
  title: string;
}
