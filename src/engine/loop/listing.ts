import path from 'node:path';
import type { Announcement, ProjectChange } from '../api/project';
import type { Listing, ProjectStatus, ScheduleRow } from '../api/views';
import type { Cancel } from '../base/signal';
import type { ScheduleSummary } from '../model/schedule';
import type { ProjectHost } from './project';
import { scheduleAnnouncements, scheduleRowOf, taskAnnouncements, taskRowOf } from './views';

/** Tells a client the listing, and then each change to it. */
export function subscribe(host: ProjectHost, send: (change: ProjectChange) => void): Cancel {
  const { tasks, schedules, reloaded } = host.project;
  const sendListing = (): void => send({ kind: 'listing', listing: listingOf(host) });
  const sendStatus = (): void => send({ kind: 'status', status: statusOf(host) });
  const announce = (announcement: Announcement): void =>
    send({ kind: 'announcement', announcement });

  const subscriptions = [
    reloaded.on(sendListing),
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
        row: summary && taskRowOf(tasks.shown(summary), host.shared),
        schedule: schedule && scheduleRow(host, schedule),
        parts: {
          row: summaryChanged,
          steps: touches(/^step/),
          asks: touches(/^(request|decision)-/),
        },
      });
      events.flatMap((event) => taskAnnouncements(tasks.get(id), event)).forEach(announce);
    }),
    schedules.changed.on(({ id, events }) => {
      const summary = schedules.summary(id);
      const row = summary && scheduleRow(host, summary);
      send({ kind: 'schedule', id, row });
      if (row) events.flatMap((event) => scheduleAnnouncements(row, event)).forEach(announce);
    }),
  ];
  sendListing();
  return () => subscriptions.forEach((cancel) => cancel());
}

export function listingOf(host: ProjectHost): Listing {
  const { tasks, schedules } = host.project;
  return {
    status: statusOf(host),
    tasks: tasks.summaries().map((summary) => taskRowOf(tasks.shown(summary), host.shared)),
    schedules: schedules.summaries().map((summary) => scheduleRow(host, summary)),
  };
}

function statusOf({ project, root, shared, openCodeStatus }: ProjectHost): ProjectStatus {
  const { access, tasks, ports } = project;
  return {
    directory: ports.directory,
    access:
      access.kind === 'newer-format'
        ? access
        : { kind: access.kind === 'owner' ? 'owner' : shared ? 'read-only' : 'opening' },
    openCode: openCodeStatus,
    unreadable: [...tasks.unreadable.values()].map((each) => ({
      ...each,
      file: path.join(root, each.file),
    })),
  };
}

export function scheduleRow(
  { project, shared }: ProjectHost,
  summary: ScheduleSummary,
): ScheduleRow {
  return scheduleRowOf(summary, project.tasks.summary(summary.pending ?? ''), shared);
}
