// What a user who has walked away would want to hear.

import type { Cancel } from '../../base/signal';
import type { TaskEvent } from '../../model/events';
import type { Task } from '../../model/task';
import type { Project } from '../../project/project';
import { asksOf } from '../../reports/asks';
import { isQuiet } from '../../results/rules/review';
import { offeredWorktrees } from '../../results/state/worktrees';
import type { ScheduleEvent, ScheduleSummary } from '../../schedules/state/schedule';
import { pauseReasons } from '../../schedules/views/schedule';
import type { Announcement } from '../changes';

export function onAnnouncement(
  { tasks, schedules, usage }: Project,
  announce: (announcement: Announcement) => void,
): Cancel {
  const subscriptions = [
    tasks.changed.on(({ id, events }) =>
      events.flatMap((event) => ofTask(tasks.get(id), event)).forEach(announce),
    ),
    schedules.changed.on(({ id, events }) => {
      const summary = schedules.summary(id);
      if (summary) events.flatMap((event) => ofSchedule(summary, event)).forEach(announce);
    }),
    usage.warned.on((limit) => {
      const kind = limit.state === 'near' ? 'limit-near' : 'limit-reached';
      announce({ kind, title: 'Monthly limit', limit });
    }),
  ];
  return () => subscriptions.forEach((cancel) => cancel());
}

function ofTask(task: Task, event: TaskEvent): Announcement[] {
  const about = { task: task.id, title: task.title };
  if (event.type === 'decision-raised' || event.type === 'request-seen') {
    const asked = event.type === 'decision-raised' ? event.decision : event.request;
    return asksOf(task)
      .filter(({ id, status }) => id === asked.id && status === 'open')
      .map(({ id, headline }) => ({ kind: 'needs-you', ...about, ask: id, question: headline }));
  }
  if (event.type !== 'phase-changed') return [];
  const { phase } = event;
  if (phase.kind === 'interrupted')
    return [{ kind: 'interrupted', ...about, reason: phase.reason }];
  if (phase.kind !== 'ready' || phase.accepted.length > 0 || isQuiet(task)) return [];
  const isForBranch = task.origin?.kind === 'run' && task.origin.toBranch && !task.rounds.length;
  return [
    { kind: 'ready', ...about, inWorktree: !isForBranch && offeredWorktrees(task).length > 0 },
  ];
}

function ofSchedule({ id, title }: ScheduleSummary, event: ScheduleEvent): Announcement[] {
  const about = { schedule: id, title };
  // Only the first failure, since it is retried for as long as it takes.
  if (event.type === 'start-failed' && event.failure.attempts === 1)
    return [{ kind: 'start-failed', ...about, reason: event.failure.message }];
  if (event.type === 'phase-changed' && event.by === 'failures')
    return [{ kind: 'schedule-paused', ...about, reason: pauseReasons.failures }];
  if (event.type === 'run-ended' && event.task && event.branchProblem)
    return [{ kind: 'branch-failed', ...about, task: event.task, reason: event.branchProblem }];
  if (event.type !== 'entry-added' || event.entry.kind !== 'skipped') return [];
  const { day, reason, times, atLimit } = event.entry;
  return !atLimit && (times?.count ?? 1) === 1
    ? [{ kind: 'day-skipped', ...about, day, reason }]
    : [];
}
