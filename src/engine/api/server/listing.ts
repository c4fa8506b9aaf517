import path from 'node:path';
import type { Cancel } from '../../base/signal';
import type { ProjectHost } from '../../project/host';
import type { ScheduleSummary } from '../../schedules/state/schedule';
import { scheduleRowOf } from '../../schedules/views/rows';
import type { ProjectChange } from '../changes';
import type { Listing, ProjectStatus, ScheduleRow } from '../views';
import { onAnnouncement } from './announcements';
import { taskRowOf } from './views';

/** Tells a client the listing, and then each change to it. */
export function subscribe(host: ProjectHost, send: (change: ProjectChange) => void): Cancel {
  const { tasks, schedules, reloaded, live } = host.project;
  const sendListing = (): void => {
    send({ kind: 'listing', listing: listingOf(host) });
    for (const [task, activities] of live.shown) send({ kind: 'live', task, activities });
  };
  const sendStatus = (): void => send({ kind: 'status', status: statusOf(host) });
  const sendSchedule = ({ id }: { id: string }): void => {
    const summary = schedules.summary(id);
    send({ kind: 'schedule', id, row: summary && scheduleRow(host, summary) });
  };

  const subscriptions = [
    reloaded.on(sendListing),
    live.changed.on((change) => send({ kind: 'live', ...change })),
    host.project.checkRun.progressed.on((progress) => send({ kind: 'check-progress', progress })),
    host.openCodeStatusChanged.on(sendStatus),
    tasks.changed.on(({ id, events, summaryChanged }) => {
      if (tasks.unreadable.has(id)) sendStatus();
      const summary = tasks.summary(id);
      const schedule = summaryChanged ? schedules.summary(summary?.schedule ?? '') : undefined;
      const touches = (pattern: RegExp): boolean => events.some(({ type }) => pattern.test(type));
      send({
        kind: 'task',
        id,
        row: summary && taskRowOf(tasks.shown(summary)),
        schedule: schedule && scheduleRow(host, schedule),
        parts: {
          row: summaryChanged,
          steps: touches(/^step/),
          asks: touches(/^(request|decision)-/),
        },
      });
    }),
    schedules.changed.on(sendSchedule),
    host.project.usage.holdChanged.on(() => schedules.summaries().forEach(sendSchedule)),
    onAnnouncement(host.project, (announcement) => send({ kind: 'announcement', announcement })),
  ];
  sendListing();
  return () => subscriptions.forEach((cancel) => cancel());
}

export function listingOf(host: ProjectHost): Listing {
  const { tasks, schedules } = host.project;
  return {
    status: statusOf(host),
    tasks: tasks.summaries().map((summary) => taskRowOf(tasks.shown(summary))),
    schedules: schedules.summaries().map((summary) => scheduleRow(host, summary)),
  };
}

function statusOf({ project, root, openCodeStatus }: ProjectHost): ProjectStatus {
  const { newerFormat, tasks, ports } = project;
  return {
    directory: ports.directory,
    newerFormat,
    openCode: openCodeStatus,
    unreadable: [...tasks.unreadable.values()].map((each) => ({
      ...each,
      file: path.join(root, each.file),
    })),
  };
}

export function scheduleRow({ project }: ProjectHost, summary: ScheduleSummary): ScheduleRow {
  const run = project.tasks.summary(summary.pending ?? '');
  return scheduleRowOf(summary, run, (at) => project.usage.holdsAt(at));
}
