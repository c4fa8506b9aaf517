// A schedule as `ProjectApi` returns it. All of it is plain JSON.

import type { Obstacle } from '../../base/errors';
import type { Ability, TaskSummary } from '../../tasks/rules/summaries';
import { scheduleAbilitiesOf, type ScheduleAction, scheduleRefusalsOf } from '../rules/allowed';
import { retryDelay } from '../rules/triggers';
import {
  type Entry,
  nextTimes,
  type Schedule,
  type ScheduleSummary,
  type Terms,
} from '../state/schedule';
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
  refusals: Partial<Record<ScheduleAction, Obstacle>>;
}

export function scheduleRowOf(summary: ScheduleSummary, run: TaskSummary | undefined): ScheduleRow {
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
    nextAt: nextTimes(summary, 1)[0],
    watchProblem,
    failure: failure && { message: failure.message, retryAt: failure.at + retryDelay(failure) },
    ...scheduleAbilitiesOf(summary, run),
  };
}

export function scheduleViewOf(schedule: Schedule, row: ScheduleRow): ScheduleView {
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
    refusals: scheduleRefusalsOf(schedule),
  };
}
