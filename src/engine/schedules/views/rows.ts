// A schedule as `ProjectApi` returns it. All of it is plain JSON.

import type { Obstacle } from '../../base/errors';
import type { Ability, TaskSummary } from '../../tasks/rules/summaries';
import { scheduleAbilitiesOf, type ScheduleAction, scheduleRefusalsOf } from '../rules/allowed';
import { retryDelay } from '../rules/triggers';
import {
  type Entry,
  nextTimes,
  owedRuleOf,
  type Run,
  type Schedule,
  type ScheduleSummary,
  type Terms,
} from '../state/schedule';
import type { Trigger } from '../state/trigger';
import { whyDayIsPassed } from './schedule';
import { describeTrigger } from './triggers';

export interface ScheduleRow extends Pick<
  Schedule,
  'phase' | 'pausedBy' | 'rule' | 'options' | 'watchProblem'
> {
  id: string;
  title: string;
  createdAt: number;
  /** The trigger in words. */
  when: string;
  /** When the schedule is next due, which may be in the past. Absent if no time is left. */
  nextAt?: number;
  /** Says why `nextAt` is later than the rule alone would have it. */
  whyLater?: string;
  /** The folder's monthly limit keeps its next run from starting. */
  isHeld?: true;
  /** The id of the pending run's task, which may not exist yet. */
  pending?: string;
  /** Why the pending run has not been able to start. */
  failure?: { message: string; retryAt: number };
  can: ScheduleAction[];
  /** What the row offers for the pending run. */
  runCan: Ability[];
}

export interface ScheduleView extends ScheduleRow, Terms, Pick<Schedule, 'handled'> {
  revision: number;
  /** Oldest first. */
  history: Entry[];
  /** Its rule, while its single run is still to be made. */
  owed?: Trigger;
  /** The runs whose changes would be lost with the schedule. */
  unappliedRuns: Run[];
  refusals: Partial<Record<ScheduleAction, Obstacle>>;
}

/** `limitHoldsAt` says whether the monthly limit would keep a run from starting at a time. */
export function scheduleRowOf(
  summary: ScheduleSummary,
  run: TaskSummary | undefined,
  limitHoldsAt: (at: number) => boolean,
): ScheduleRow {
  const [nextAt] = nextTimes(summary, 1);
  const hasTimeLeft = nextAt !== undefined || summary.rule.kind === 'branch';
  const { id, title, createdAt, phase, pausedBy, rule, options, pending, failure, watchProblem } =
    summary;
  return {
    id,
    title,
    createdAt,
    phase,
    pausedBy,
    rule,
    when: describeTrigger(rule),
    options,
    pending,
    nextAt,
    whyLater: nextAt === undefined ? undefined : whyDayIsPassed(summary),
    isHeld: (phase !== 'stopped' && hasTimeLeft && limitHoldsAt(nextAt ?? 0)) || undefined,
    watchProblem,
    failure: failure && { message: failure.message, retryAt: failure.at + retryDelay(failure) },
    ...scheduleAbilitiesOf(summary, run),
  };
}

export function scheduleViewOf(
  schedule: Schedule,
  row: ScheduleRow,
  unappliedRuns: Run[],
): ScheduleView {
  const { goal, notes, sources, setup, revision, history, handled } = schedule;
  return {
    ...row,
    goal,
    notes,
    sources,
    setup,
    revision,
    history,
    handled,
    unappliedRuns,
    owed: owedRuleOf({ ...schedule, pending: row.pending }),
    refusals: scheduleRefusalsOf(schedule),
  };
}
