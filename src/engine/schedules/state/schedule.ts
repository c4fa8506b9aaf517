import { produce } from 'immer';
import type { Commit } from '../../model/events';
import type { Cursors, Setup, Wording } from '../../model/task';
import { firstOf, occurrencesAfter } from './calendar';
import type { Move, Occurrence, Trigger } from './trigger';

/** What the user sets, and may edit until the schedule is stopped. */
export interface Terms extends Wording {
  rule: Trigger;
  options: RunOptions;
  sources: Source[];
  setup: Setup;
  /** The checks that came only from the repository's config. An edit reads these afresh. */
  configured?: Pick<Setup, 'checks' | 'requiredChecks'>;
}

export interface RunOptions {
  /** The checks run first, with no model, and a task is made only if one does not pass. */
  onlyIfFailing?: boolean;
  /** A verified result is committed to a branch of its own. */
  toBranch?: boolean;
  /** A run that waits for the user does not hold up the next. */
  noWait?: boolean;
}

/** A conversation that a schedule follows. */
export interface Source {
  id: string;
  title: string;
}

export interface Schedule extends Terms {
  id: string;
  createdAt: number;
  revision: number;
  /** When the terms were set. No earlier time is due. */
  since: number;
  phase: 'paused' | 'active' | 'stopped';
  /** When the schedule was last started. An earlier time does not count as missed. */
  startedAt?: number;
  /** Why the schedule paused itself. */
  pausedBy?: 'failures' | 'last-run';
  /** The latest occurrence that was run, skipped or missed. This never moves back. */
  handled?: Occurrence;
  /** The last commit of the watched branch that was handled. */
  tip?: string;
  /** Why the watched branch cannot be read or fetched. */
  watchProblem?: string;
  /** Oldest first. */
  history: Entry[];
  cursors: Cursors;
  /** Why the pending run has not been able to start. */
  failure?: StartFailure;
  failedInARow: number;
}

export interface StartFailure {
  message: string;
  attempts: number;
  at: number;
}

export type Entry =
  | Run
  /** `days` counts the missed occurrences. With `times`, a day can have several. */
  | { kind: 'missed'; from: string; to: string; days: number; times?: Span }
  | { kind: 'skipped'; day: string; reason: string; atLimit?: true; times?: Span }
  /** Runs that needed no task, because their checks passed. */
  | { kind: 'passed'; times: Span };

/** Occurrences in a row. */
export interface Span {
  first: number;
  last: number;
  count: number;
}

export interface Run {
  kind: 'run';
  task: string;
  at: number;
  /** Absent for a manual run. */
  day?: string;
  /** Set where `day` does not tell the run from other runs. */
  dueAt?: number;
  move?: Move;
  /** The run waits for the user, and later runs have gone ahead. */
  setAside?: true;
  /** Absent until the run has ended. */
  result?: 'ready' | 'accepted' | 'stopped';
  /** The run changed nothing and found nothing. */
  quiet?: true;
  /** Why the result could not be committed to a branch. */
  branchProblem?: string;
}

/** These events are stored in the schedule's journal. */
export type ScheduleEvent =
  | { type: 'created'; id: string; terms: Terms }
  /** Takes the place of a journal that had grown long. */
  | { type: 'restated'; schedule: Schedule }
  /** With `isStillDue`, a single time that has passed keeps its run. */
  | { type: 'edited'; terms: Terms; isStillDue?: true }
  /** The folder has been trusted since the terms were set. */
  | ({ type: 'config-read' } & Pick<Terms, 'setup' | 'configured'>)
  | { type: 'phase-changed'; phase: Schedule['phase']; by?: Schedule['pausedBy'] }
  | { type: 'day-handled'; occurrence: Occurrence }
  | { type: 'tip-handled'; tip: string }
  | { type: 'watch-changed'; problem?: string }
  /** Without `position`, the entry goes last. */
  | { type: 'entry-added'; entry: Entry; position?: number }
  | { type: 'start-failed'; failure: StartFailure }
  /** The pending run no longer fails to start. */
  | { type: 'run-started' }
  | { type: 'run-set-aside' }
  /** Without `task`, the pending run has ended. */
  | ({ type: 'run-ended'; task?: string; cursors: Cursors } & Pick<
      Run,
      'result' | 'quiet' | 'branchProblem'
    >)
  | { type: 'failures-counted'; inARow: number }
  | { type: 'history-trimmed'; positions: number[] };

export function applyToSchedule(schedule: Schedule, commits: Commit<ScheduleEvent>[]): Schedule {
  return produce(schedule, (draft) => {
    for (const { at, events } of commits) for (const event of events) evolve(draft, event, at);
  });
}

export function replaySchedule(commits: Commit<ScheduleEvent>[]): Schedule {
  const { at = 0, events: [first] = [] } = commits[0] ?? {};
  if (first?.type === 'restated') return applyToSchedule(first.schedule, commits);
  if (first?.type !== 'created') throw new Error("The schedule's first record is missing.");
  return applyToSchedule(
    {
      ...withStoredDefaults(first.terms),
      id: first.id,
      createdAt: at,
      since: at,
      revision: 1,
      phase: 'paused',
      history: [],
      cursors: {},
      failedInARow: 0,
    },
    commits,
  );
}

/** A daily rule may be stored without its kind, and without options. */
function withStoredDefaults(terms: Terms): Terms {
  const { rule, options = {} } = terms as Partial<Terms>;
  return { configured: undefined, ...terms, options, rule: { kind: 'daily', ...rule } as Trigger };
}

function evolve(schedule: Schedule, event: ScheduleEvent, at: number): void {
  switch (event.type) {
    case 'created':
    case 'restated':
      break;
    case 'edited':
      Object.assign(schedule, withStoredDefaults(event.terms), {
        revision: schedule.revision + 1,
        since: event.isStillDue ? schedule.since : at,
        tip: undefined,
        watchProblem: undefined,
        pausedBy: undefined,
      });
      break;
    case 'phase-changed':
      Object.assign(schedule, { phase: event.phase, pausedBy: event.by, failure: undefined });
      if (event.phase === 'active') Object.assign(schedule, { startedAt: at, failedInARow: 0 });
      break;
    case 'config-read':
      Object.assign(schedule, { setup: event.setup, configured: event.configured });
      break;
    case 'day-handled':
      schedule.handled = event.occurrence;
      break;
    case 'tip-handled':
      schedule.tip = event.tip;
      break;
    case 'watch-changed':
      schedule.watchProblem = event.problem;
      break;
    case 'entry-added':
      schedule.history.splice(event.position ?? schedule.history.length, 0, { ...event.entry });
      break;
    case 'start-failed':
      schedule.failure = event.failure;
      break;
    case 'run-started':
      schedule.failure = undefined;
      break;
    case 'run-set-aside':
      Object.assign(pendingRun(schedule) ?? {}, { setAside: true });
      break;
    case 'run-ended': {
      const { task = pendingRun(schedule)?.task, result, quiet, branchProblem, cursors } = event;
      const run = runsOf(schedule).find((each) => each.task === task);
      Object.assign(run ?? {}, { result }, quiet && { quiet }, branchProblem && { branchProblem });
      // Later runs have been given the same messages, and more.
      if (run?.setAside) break;
      Object.assign(schedule, { cursors: { ...schedule.cursors, ...cursors }, failure: undefined });
      break;
    }
    case 'failures-counted':
      schedule.failedInARow = event.inARow;
      break;
    case 'history-trimmed':
      schedule.history = schedule.history.filter(
        (_, position) => !event.positions.includes(position),
      );
  }
}

/** Whether the trigger started a run, rather than the user with Run Now. */
export function isTriggered({ day }: Pick<Run, 'day'>): boolean {
  return day !== undefined;
}

export function runsOf({ history }: Schedule): Run[] {
  return history.filter((entry) => entry.kind === 'run');
}

export function openRuns(schedule: Schedule): Run[] {
  return runsOf(schedule).filter(({ result }) => result === undefined);
}

/** The run that the next run has to wait for. */
export function pendingRun(schedule: Schedule): Run | undefined {
  return openRuns(schedule).find(({ setAside }) => !setAside);
}

/** All that a schedule's row and its timer need. */
export interface ScheduleSummary
  extends
    Progress,
    Pick<Schedule, 'id' | 'title' | 'createdAt' | 'phase' | 'pausedBy' | 'options'>,
    Pick<Schedule, 'failure' | 'watchProblem'> {
  pending?: string;
  openRuns: number;
}

export function summarizeSchedule(schedule: Schedule): ScheduleSummary {
  const { id, title, createdAt, phase, pausedBy, options, failure, watchProblem } = schedule;
  const { rule, since, handled } = schedule;
  return {
    ...{ id, title, createdAt, phase, pausedBy, options, failure, watchProblem },
    ...{ rule, since, handled },
    pending: pendingRun(schedule)?.task,
    openRuns: openRuns(schedule).length,
  };
}

/** How far a schedule has got with its rule. */
export type Progress = Pick<Schedule, 'rule' | 'since' | 'handled'>;

/** The occurrences that are still to be handled, which may begin in the past. */
export function* unhandled({ rule, since, handled }: Progress): Generator<Occurrence, undefined> {
  if (rule.kind === 'branch') return;
  // Both tests are needed: an edit can move a day's time later, or the zone to the next date.
  for (const each of occurrencesAfter(rule, Math.max(since, handled?.at ?? 0)))
    if (!hasHadItsTurn(each, handled)) yield each;
}

/** The day whose time is still to come by the rule, and is passed over because that day has been handled. */
export function passedDayOf({ rule, since, handled }: Progress): string | undefined {
  if (rule.kind === 'branch' || !handled) return undefined;
  const [first] = firstOf(occurrencesAfter(rule, Math.max(since, handled.at)), 1);
  return first && hasHadItsTurn(first, handled) ? first.day : undefined;
}

function hasHadItsTurn({ day, timed }: Occurrence, handled: Occurrence | undefined): boolean {
  return handled !== undefined && !timed && !handled.timed && day <= handled.day;
}

/** The one calculation behind the form's preview, the row and the timer. */
export function nextTimes(schedule: Progress & Pick<Schedule, 'phase'>, count: number): number[] {
  if (schedule.phase === 'stopped') return [];
  return firstOf(unhandled(schedule), count).map(({ at }) => at);
}

/** Whether a schedule's rule names no more times, as after its only run. */
export function hasNoTimeLeft(progress: Progress): boolean {
  return progress.rule.kind !== 'branch' && unhandled(progress).next().done === true;
}

/** The rule of a schedule whose single run has yet to be made or to end, even if its time has passed. */
export function owedRuleOf(summary: Progress & { pending?: string }): Trigger | undefined {
  const isOwed = summary.rule.kind === 'once' && (summary.pending ?? !hasNoTimeLeft(summary));
  return isOwed ? summary.rule : undefined;
}
