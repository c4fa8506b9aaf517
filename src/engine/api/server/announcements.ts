// What a user who has walked away would want to hear.

import type { Cancel } from '../../base/signal';
import type { TaskEvent } from '../../model/events';
import { isAcceptedWithBlockers } from '../../model/queries';
import { stateOf } from '../../model/state';
import type { Task } from '../../model/task';
import type { Project } from '../../project/project';
import { asksOf } from '../../reports/asks';
import { isQuiet } from '../../results/rules/review';
import { isClosed } from '../../results/state/worktree';
import { isOnBranch, offeredWorktrees } from '../../results/state/worktrees';
import { scheduleAnnouncements } from '../../schedules/views/announcements';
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
      if (summary)
        events.flatMap((event) => scheduleAnnouncements(summary, event)).forEach(announce);
    }),
    usage.warned.on(announce),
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
  if (event.type === 'pull-request-changed' && event.news)
    return [
      { kind: 'pull-request', ...about, address: event.pullRequest.address, news: event.news },
    ];
  if (event.type === 'phase-changed' && event.phase.kind === 'interrupted')
    return [{ kind: 'interrupted', ...about, reason: event.phase.reason }];
  const isReadyNow =
    event.type === 'arrival-changed'
      ? event.arrival.kind === 'over' && !task.operation && task.review === 'due'
      : event.type === 'phase-changed' && event.phase.kind === 'ready';
  if (!isReadyNow || stateOf(task) !== 'ready' || isAcceptedWithBlockers(task) || isQuiet(task))
    return [];
  const inWorktree = offeredWorktrees(task).some(
    (each) => !isClosed(each) && !isOnBranch(task, each),
  );
  return [{ kind: 'ready', ...about, inWorktree }];
}
