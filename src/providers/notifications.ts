import { shorten } from '../engine/base/prose';
import { describeDay } from '../engine/reports/schedule';
import type { InboxEntry } from './inbox';
import { offer } from './messages';
import { settingOrDefault } from './settings';
import type { ScheduleChange, TaskChange, Workspace } from './workspace';

/** What a user who has walked away is told. */
export class Notifications {
  private announced = new Set<string>();

  constructor(private readonly workspace: Workspace) {}

  aboutTask({ id, events }: TaskChange): void {
    for (const event of events) {
      if (event.type !== 'phase-changed') continue;
      const { phase } = event;
      const { title, worktrees } = this.workspace.task(id);
      const apart = worktrees.some(({ throwaway }) => !throwaway)
        ? ' (in a worktree, not applied)'
        : '';
      if (
        phase.kind === 'ready' &&
        !phase.accepted.length &&
        settingOrDefault('notifications.ready')
      )
        void offer(`Ready: ${title}${apart}`, 'Open Report', 'taskwright.openReport', { task: id });
      // It waits for Resume, and the view that says so may be closed.
      if (phase.kind === 'interrupted' && settingOrDefault('notifications.needsYou'))
        void offer(
          `“${title}” waits for Resume: ${shorten(phase.reason, 160)}`,
          'Open Overview',
          'taskwright.openOverview',
          { task: id },
        );
    }
  }

  aboutSchedule({ id, events }: ScheduleChange): void {
    for (const event of events) {
      // Only the first failure, since it is retried for as long as it takes.
      if (event.type === 'start-failed' && event.failure.attempts === 1) {
        const message = `“${this.workspace.schedule(id).title}” could not start, and will try again. ${shorten(event.failure.message, 200)}`;
        void offer(message, 'Show Schedule', 'taskwright.tasks.focus', {});
      }
      if (event.type !== 'entry-added' || event.entry.kind !== 'skipped') continue;
      const { day, reason } = event.entry;
      const message = `“${this.workspace.schedule(id).title}” skipped its run for ${describeDay(day)}. ${reason}`;
      void offer(message, 'End the Pending Run', 'taskwright.endRun', { schedule: id });
    }
  }

  aboutAsks(open: InboxEntry[]): void {
    const ours = open.filter(
      ({ task }) => this.workspace.folderOf(task).local.project.access.kind === 'owner',
    );
    const [first, ...others] = ours.filter(({ ask }) => !this.announced.has(ask.id));
    this.announced = new Set(ours.map(({ ask }) => ask.id));
    if (!first || !settingOrDefault('notifications.needsYou')) return;
    if (others.length)
      void offer(`${others.length + 1} questions need you.`, 'Answer', 'taskwright.answer', {});
    else
      void offer(
        `“${first.title}” needs you: ${shorten(first.ask.headline, 160)}`,
        'Answer',
        'taskwright.answer',
        { task: first.task, ask: first.ask.id },
      );
  }
}
