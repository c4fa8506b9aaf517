// What the user can do with a schedule.

import { type Obstacle, obstacle, refuseWith } from '../../base/errors';
import { abilitiesOf, type Ability, type TaskSummary } from '../../tasks/rules/summaries';
import {
  hasNoTimeLeft,
  type Schedule,
  type ScheduleSummary,
  summarizeSchedule,
} from '../state/schedule';

const scheduleActions = [
  'start',
  'pause',
  'stop',
  'run-now',
  'check-run',
  'end-run',
  'edit',
  'delete',
] as const;

export type ScheduleAction = (typeof scheduleActions)[number];

/** Why the user cannot take an action now, if they cannot. */
function scheduleObstacle(summary: ScheduleSummary, action: ScheduleAction): Obstacle | undefined {
  const { phase, pending } = summary;
  const unless = (allowed: boolean): Obstacle | undefined =>
    allowed ? undefined : obstacle('wrong-state', `It is ${phase}.`);
  switch (action) {
    case 'start':
      if (phase === 'paused' && !pending && hasNoTimeLeft(summary))
        return obstacle(
          'no-time-left',
          'This schedule was set to run once, and that run is over. Edit the schedule to give it another time.',
        );
      return unless(phase === 'paused');
    case 'pause':
      return unless(phase === 'active' || (phase === 'paused' && pending !== undefined));
    case 'edit':
    case 'stop':
      return unless(phase !== 'stopped');
    case 'run-now':
      return (
        unless(phase !== 'stopped') ??
        (pending
          ? obstacle('run-pending', 'A run is still pending. Let it finish, or end it.')
          : undefined)
      );
    case 'check-run':
    case 'end-run':
      return pending ? undefined : obstacle('no-run-pending', 'No run is pending.');
    case 'delete':
      return phase === 'active'
        ? obstacle('still-active', 'Pause or stop the schedule first.')
        : undefined;
  }
}

export function allowedScheduleActions(summary: ScheduleSummary): ScheduleAction[] {
  return scheduleActions.filter((action) => !scheduleObstacle(summary, action));
}

export function requireAllowedOnSchedule(schedule: Schedule, action: ScheduleAction): void {
  refuseWith(scheduleRefusalsOf(schedule)[action]);
}

export function scheduleRefusalsOf(schedule: Schedule): Partial<Record<ScheduleAction, Obstacle>> {
  const summary = summarizeSchedule(schedule);
  return Object.fromEntries(
    scheduleActions.map((action) => {
      const found = scheduleObstacle(summary, action);
      return [
        action,
        found && {
          ...found,
          message: `Nothing was done to the schedule "${schedule.title}". ${found.message}`,
        },
      ];
    }),
  );
}

/** What a client may offer for a schedule, and on the same row for its pending run. */
export function scheduleAbilitiesOf(
  schedule: ScheduleSummary,
  run: TaskSummary | undefined,
): { can: ScheduleAction[]; runCan: Ability[] } {
  const ofRun = run ? abilitiesOf(run) : [];
  const active = schedule.phase === 'active';
  // Starting the schedule resumes a run that was paused with it.
  const resumesAlone = active || run?.state !== 'paused';
  return {
    can: allowedScheduleActions(schedule).filter(
      (action) => action !== 'pause' || active || ofRun.includes('pause'),
    ),
    runCan: ofRun.filter(
      (ability) => ability === 'answer' || (ability === 'resume' && resumesAlone),
    ),
  };
}
