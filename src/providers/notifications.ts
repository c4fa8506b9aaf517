// What a user who has walked away is told.

import type { Announcement } from '../engine/api/project';
import { describeDay, shorten } from '../engine/api/text';
import type { InboxEntry } from './inbox';
import { offer } from './messages';
import { settingOrDefault } from './settings';
import type { Workspace } from './workspace';

export function announce(news: Announcement): void {
  const { title } = news;
  switch (news.kind) {
    case 'ready': {
      if (!settingOrDefault('notifications.ready')) return;
      const message = `Ready: ${title}${news.inWorktree ? ' (in a worktree, not applied)' : ''}`;
      return void offer(message, 'Open Report', 'taskwright.openReport', { task: news.task });
    }
    // It waits for Resume, and the view that says so may be closed.
    case 'interrupted': {
      if (!settingOrDefault('notifications.needsYou')) return;
      const message = `“${title}” waits for Resume: ${shorten(news.reason, 160)}`;
      return void offer(message, 'Open Overview', 'taskwright.openOverview', { task: news.task });
    }
    case 'start-failed': {
      const message = `“${title}” could not start, and will try again. ${shorten(news.reason, 200)}`;
      return void offer(message, 'Show Schedule', 'taskwright.tasks.focus', {});
    }
    case 'day-skipped': {
      const message = `“${title}” skipped its run for ${describeDay(news.day)}. ${news.reason}`;
      return void offer(message, 'End the Pending Run', 'taskwright.endRun', {
        schedule: news.schedule,
      });
    }
  }
}

/** Tells of each question once, in the window that can answer it. */
export class AskNotifications {
  private announced = new Set<string>();

  constructor(private readonly workspace: Workspace) {}

  about(open: InboxEntry[]): void {
    const ours = open.filter(
      ({ task }) => this.workspace.findFolderOf(task)?.status.access.kind === 'owner',
    );
    const [first, ...others] = ours.filter(({ ask }) => !this.announced.has(ask.id));
    this.announced = new Set(ours.map(({ ask }) => ask.id));
    if (!first || !settingOrDefault('notifications.needsYou')) return;
    const { task, title, ask } = first;
    if (others.length)
      void offer(`${others.length + 1} questions need you.`, 'Answer', 'taskwright.answer', {});
    else
      void offer(
        `“${title}” needs you: ${shorten(ask.headline, 160)}`,
        'Answer',
        'taskwright.answer',
        { task, ask: ask.id },
      );
  }
}
