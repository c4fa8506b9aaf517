// How what is due becomes a run, and how a run goes into its schedule's history.

import { minute, second } from '../../base/clock';
import { limits } from '../../base/limits';
import { engineDecision, isAcceptedWithBlockers, openRequests } from '../../model/queries';
import { stateOf } from '../../model/state';
import type { Task } from '../../model/task';
import { isQuiet } from '../../results/rules/review';
import { dayAt } from '../state/calendar';
import {
  type Entry,
  isTriggered,
  openRuns,
  pendingRun,
  type Run,
  runsOf,
  type Schedule,
  type ScheduleEvent,
  type Span,
  type StartFailure,
  unhandled,
} from '../state/schedule';
import type { Occurrence } from '../state/trigger';

export interface ClaimFacts {
  now: number;
  /** A triggered run that has not been able to start, and that a new run replaces. */
  waiting?: Run;
  /** The pending run's task. */
  task?: Task;
  /** The folder's monthly limit lets nothing start. */
  isAtLimit: boolean;
  newId: () => string;
}

/** Claims the latest due time. The events form one commit, made before anything is sent. */
export function claimDueTime(schedule: Schedule, facts: ClaimFacts): ScheduleEvent[] {
  const { now, waiting, newId } = facts;
  const due: Occurrence[] = [];
  for (const occurrence of unhandled(schedule)) {
    if (occurrence.at > now) break;
    due.push(occurrence);
  }
  const latest = due.pop();
  // A single run has no later time to make up for a skip, so it waits.
  if (!latest || (facts.isAtLimit && schedule.rule.kind === 'once')) return [];
  const { day, at, timed } = latest;
  const missed = due.filter((each) => each.at > (schedule.startedAt ?? 0));
  const room = makeRoomForRun(schedule, facts);
  const run: Run = { kind: 'run', task: newId(), at: now, day, ...(timed && { dueAt: at }) };
  return [
    { type: 'day-handled', occurrence: latest },
    ...recordMissed(schedule, missed, waiting),
    ...(room
      ? [...room, entryAdded(run)]
      : recordSkip(schedule, latest, { ...facts, followsOn: missed.length === 0 })),
  ];
}

/** A branch's move is never skipped. While no run can start, its commits add up for the next run. */
export function claimMove(schedule: Schedule, tip: string, facts: ClaimFacts): ScheduleEvent[] {
  const { now, waiting, newId } = facts;
  const { rule, handled, history } = schedule;
  const from = waiting?.move?.from ?? schedule.tip;
  const room = makeRoomForRun(schedule, facts);
  const sinceLast = now - (handled?.at ?? -Infinity);
  const isTooSoon = sinceLast >= 0 && sinceLast < limits.minutesBetweenRuns * minute;
  if (rule.kind !== 'branch' || !from || !room || isTooSoon) return [];
  const day = dayAt(rule.zone, now);
  const move = { branch: rule.branch, from, to: tip };
  return [
    { type: 'day-handled', occurrence: { day, at: Math.max(now, handled?.at ?? 0), timed: true } },
    { type: 'tip-handled', tip },
    ...(waiting ? [entriesRemoved(history.indexOf(waiting))] : []),
    ...room,
    entryAdded({ kind: 'run', task: newId(), at: now, day, dueAt: now, move }),
  ];
}

/** The events that let a new run follow the pending one. Undefined if no run may start. */
function makeRoomForRun(
  schedule: Schedule,
  { waiting, task, isAtLimit }: ClaimFacts,
): ScheduleEvent[] | undefined {
  if (isAtLimit) return undefined;
  if (!pendingRun(schedule)) return [];
  if (waiting) return schedule.failure ? [failureCounted(schedule)] : [];
  const hasRoom = openRuns(schedule).length <= limits.runsSetAside;
  if (!schedule.options.noWait || !task || !hasRoom || !onlyWaitsForUser(task)) return undefined;
  return [{ type: 'run-set-aside' }, ...(engineDecision(task) ? [failureCounted(schedule)] : [])];
}

function onlyWaitsForUser(task: Task): boolean {
  return stateOf(task) === 'needs-decision' || openRequests(task).length > 0;
}

/** Times that were missed in a row share one entry, however many claims recorded them. */
function recordMissed(schedule: Schedule, due: Occurrence[], waiting?: Run): ScheduleEvent[] {
  const { history, startedAt = 0 } = schedule;
  if (!waiting) return missedEntry(due).map(entryAdded);
  const position = history.indexOf(waiting);
  // A pause held the waiting run up, so that run was not missed.
  if (waiting.at < startedAt)
    return [entriesRemoved(position), ...missedEntry(due).map(entryAdded)];
  const { day = '', at, dueAt } = waiting;
  const own: Occurrence = dueAt === undefined ? { day, at } : { day, at: dueAt, timed: true };
  // Later times have been skipped since the run was claimed, and its entry stays before them.
  if (position < history.length - 1) {
    const inPlace = missedEntry([own]).map((entry) => ({ ...entryAdded(entry), position }));
    return [entriesRemoved(position), ...inPlace, ...missedEntry(due).map(entryAdded)];
  }
  const before = history[position - 1];
  return missedEntry([own, ...due]).flatMap((entry) => {
    const { to, days, times } = entry;
    if (before?.kind !== 'missed' || !before.times !== !times)
      return [entriesRemoved(position), entryAdded(entry)];
    const longer = { ...before, to, days: before.days + days };
    return [
      entriesRemoved(position - 1, position),
      entryAdded({ ...longer, ...(times && { times: joinSpans(before.times, times) }) }),
    ];
  });
}

/** Returns one entry for all the occurrences, or none for an empty list. */
function missedEntry(all: Occurrence[]): Extract<Entry, { kind: 'missed' }>[] {
  const [first, last] = [all[0], all.at(-1)];
  if (!first || !last) return [];
  const entry = { kind: 'missed', from: first.day, to: last.day, days: all.length } as const;
  const times = { first: first.at, last: last.at, count: all.length };
  return [last.timed ? { ...entry, times } : entry];
}

/** A rule that runs many times a day gets one entry, and so one notice, for all skips in a row. */
function recordSkip(
  { history }: Schedule,
  { day, at, timed }: Occurrence,
  { followsOn, isAtLimit }: { followsOn: boolean; isAtLimit: boolean },
): ScheduleEvent[] {
  const why = isAtLimit
    ? ({ reason: "The folder's monthly limit was reached.", atLimit: true } as const)
    : { reason: 'The previous run was still pending.' };
  const entry = { kind: 'skipped', day, ...why } as const;
  if (!timed) return [entryAdded(entry)];
  const before = history.at(-1);
  const earlier =
    followsOn && before?.kind === 'skipped' && !before.atLimit === !isAtLimit
      ? before.times
      : undefined;
  const times = joinSpans(earlier, { first: at, last: at, count: 1 });
  return [
    ...(earlier ? [entriesRemoved(history.length - 1)] : []),
    entryAdded({ ...entry, times }),
  ];
}

/** The pending run needed no task. Such runs share an entry, so that they push no report out of the history. */
export function recordPassed(schedule: Schedule): ScheduleEvent[] {
  const run = pendingRun(schedule);
  if (!run) return [];
  const position = schedule.history.indexOf(run);
  const before = schedule.history[position - 1];
  const isLast = position === schedule.history.length - 1;
  const earlier = isLast && before?.kind === 'passed' ? before.times : undefined;
  return [
    { type: 'run-started' },
    earlier ? entriesRemoved(position - 1, position) : entriesRemoved(position),
    entryAdded({
      kind: 'passed',
      times: joinSpans(earlier, { first: run.at, last: run.at, count: 1 }),
    }),
    { type: 'failures-counted', inARow: 0 },
  ];
}

/** `task` is over, or gone. A triggered run that started and did not earn Ready has failed. */
export function recordEnd(schedule: Schedule, run: Run, task: Task | undefined): ScheduleEvent[] {
  const isReady = task?.phase.kind === 'ready';
  const result = !isReady ? 'stopped' : isAcceptedWithBlockers(task) ? 'accepted' : 'ready';
  const cursors = isReady && task.origin?.kind === 'run' ? task.origin.cursors : {};
  const quiet = (result === 'ready' && task && isQuiet(task)) || undefined;
  const ended = {
    type: 'run-ended',
    task: run.task,
    result,
    quiet,
    cursors,
    branchProblem: task?.arrival?.kind === 'over' ? task.arrival.problem : undefined,
  } as const;
  if (result === 'ready') return [ended, { type: 'failures-counted', inARow: 0 }];
  return task && isTriggered(run) && !run.setAside ? [ended, failureCounted(schedule)] : [ended];
}

function failureCounted({ failedInARow }: Schedule): ScheduleEvent {
  return { type: 'failures-counted', inARow: failedInARow + 1 };
}

function entryAdded(entry: Entry): ScheduleEvent {
  return { type: 'entry-added', entry };
}

function entriesRemoved(...positions: number[]): ScheduleEvent {
  return { type: 'history-trimmed', positions };
}

function joinSpans(earlier: Span | undefined, later: Span): Span {
  return earlier ? { ...later, first: earlier.first, count: earlier.count + later.count } : later;
}

export function retryDelay({ attempts }: StartFailure): number {
  return Math.min(30 * second * 2 ** (attempts - 1), 30 * minute);
}

/** A failure that lies in the future means that the clock was set back, and must not hold a run up. */
export function mayRetry(failure: StartFailure, now: number): boolean {
  return now < failure.at || now >= failure.at + retryDelay(failure);
}

/**
 * The positions of the history's entries that are too old to keep. Quiet runs and notes have their
 * own limits, so that they push out no report.
 */
export function expiredEntries(schedule: Schedule, mustKeep: (task: string) => boolean): number[] {
  const { history } = schedule;
  const ended = runsOf(schedule).filter(({ result }) => result);
  const newestExpired = ended.filter(({ quiet }) => !quiet).at(-limits.scheduleResults - 1);
  const end = newestExpired ? history.indexOf(newestExpired) + 1 : 0;
  const expired = new Set([
    ...history.slice(0, end),
    ...ended.filter(({ quiet }) => quiet).slice(0, -limits.scheduleResults),
    ...history.filter(({ kind }) => kind !== 'run').slice(0, -limits.scheduleNotes),
  ]);
  const mayGo = (entry: Entry): boolean =>
    expired.has(entry) &&
    (entry.kind !== 'run' || (entry.result !== undefined && !mustKeep(entry.task)));
  return history.flatMap((entry, position) => (mayGo(entry) ? position : []));
}
