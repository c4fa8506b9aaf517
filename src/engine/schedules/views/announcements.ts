import { describeDay } from '../../base/dates';
import { shorten } from '../../base/prose';
import type { ScheduleEvent, ScheduleSummary } from '../state/schedule';
import { pauseReasons } from './schedule';

export type ScheduleAnnouncement = { schedule: string; title: string; reason: string } & (
  | { kind: 'start-failed' | 'schedule-paused' }
  | { kind: 'day-skipped'; day: string }
  | { kind: 'branch-failed'; task: string }
);

export function scheduleAnnouncements(
  { id, title }: ScheduleSummary,
  event: ScheduleEvent,
): ScheduleAnnouncement[] {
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

export function scheduleAnnouncementText(news: ScheduleAnnouncement): string {
  const { title, reason } = news;
  switch (news.kind) {
    case 'start-failed':
      return `“${title}” could not start, and will try again. ${shorten(reason, 200)}`;
    case 'day-skipped':
      return `“${title}” skipped its run for ${describeDay(news.day)}. ${reason}`;
    case 'schedule-paused':
      return `“${title}” has been paused: ${reason}. It runs again when you start it.`;
    case 'branch-failed':
      return `“${title}” could not commit its result to a branch. ${shorten(reason, 200)}`;
  }
}
