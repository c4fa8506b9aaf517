import * as vscode from 'vscode';
import { unlessGone } from '../engine/api/errors';
import {
  count,
  describeDay,
  describeInstant,
  describeRule,
  dotted,
  listed,
  whenSchedulesFire,
  shorten,
  systemZone,
} from '../engine/api/text';
import type { Entry, Run, ScheduleRow, ScheduleView } from '../engine/api/views';
import { type Look, taskLooks, warningLook } from './icons';
import { lookOf, progressOf, rankOf, type Row, themeIcon } from './rows';
import { taskRow } from './task-rows';
import type { Folder } from './folder';

/** A schedule as its row, the palette and the order of the tree see it. */
export interface ScheduleStatus {
  text: string;
  look: Look;
  rank: number;
}

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

export function scheduleStatus({ tasks }: Folder, schedule: ScheduleRow): ScheduleStatus {
  const { phase, pending, failure } = schedule;
  const run = tasks.get(pending ?? '');
  const paused = phase === 'paused' && run?.state !== 'paused' && 'Paused';
  const next = phase !== 'stopped' && nextTime(schedule);
  if (run && run.state !== 'prepared') {
    return {
      text: dotted(run.status, paused && 'schedule paused', next),
      look: lookOf(run),
      rank: rankOf(run),
    };
  }
  if (failure) return { text: dotted('Could not start', next), look: warningLook, rank: 0 };
  if (phase === 'stopped') return { text: 'Stopped', look: taskLooks.stopped, rank: 3 };
  const look: Look = {
    icon: paused ? 'debug-pause' : 'calendar',
    tone: paused ? 'neutral' : 'active',
  };
  return { text: dotted(paused, pending && 'Run queued', next), look, rank: 2 };
}

/** The words that menus test a schedule's row for, and that the palette tests all schedules for. */
export function menuWordsOf({ can, runCan }: ScheduleRow): string[] {
  return [...['open', ...can].map((action) => `schedule-${action}`), ...runCan];
}

function nextTime(schedule: ScheduleRow): string {
  const at = schedule.nextAt;
  if (at > Date.now()) return `next ${describeInstant(at, schedule.rule.zone, systemZone())}`;
  return schedule.phase === 'paused' ? 'runs as soon as it is started' : 'due now';
}

export function scheduleRow(folder: Folder, row: ScheduleRow, folderName?: string): Row {
  const { id } = row;
  const read = (): Promise<ScheduleView | undefined> => unlessGone(folder.project.schedule(id));
  return {
    id,
    schedule: id,
    task: row.pending,
    item() {
      const schedule = folder.schedules.get(id) ?? row;
      const { text, look } = scheduleStatus(folder, schedule);
      return {
        label: schedule.title,
        description: dotted(text, folderName),
        iconPath: themeIcon(look),
        collapsibleState: Collapsed,
        contextValue: ` schedule ${menuWordsOf(schedule).join(' ')} `,
      };
    },
    async tooltip() {
      const schedule = await read();
      return schedule && tooltipOf(schedule, scheduleStatus(folder, schedule).text);
    },
    async children() {
      const schedule = await read();
      if (!schedule) return [];
      const history = schedule.history.map((entry) => entryRow(folder, schedule, entry));
      return [termsRow(schedule), ...history.reverse()];
    },
  };
}

/** Repeats the next time, for which a narrow side bar has no room beside the title. */
function termsRow(schedule: ScheduleRow): Row {
  const { id, phase, rule } = schedule;
  const next = phase !== 'stopped' && nextTime(schedule);
  return {
    id: `terms ${id}`,
    item: () => ({
      label: next ? next.replace(/^./, (first) => first.toUpperCase()) : 'Goal and time',
      description: describeRule(rule),
      tooltip: 'Show the goal and the time',
      iconPath: themeIcon({ icon: 'info', tone: 'neutral' }),
      command: { command: 'taskwright.openSchedule', title: 'Open', arguments: [{ schedule: id }] },
    }),
  };
}

function tooltipOf(
  { title, goal, rule, sources, phase, failure }: ScheduleView,
  status: string,
): string {
  const retry = failure && describeInstant(failure.retryAt, rule.zone, systemZone());
  return [
    `Schedule: ${title}`,
    shorten(goal, 300),
    describeRule(rule),
    sources.length > 0 &&
      `Follows: ${listed(
        sources.map((source) => source.title),
        5,
      )}`,
    status,
    failure && `${failure.message}\nIt tries again ${retry ?? ''}.`,
    phase !== 'stopped' && `The next time is a projection. ${whenSchedulesFire}`,
  ]
    .filter(Boolean)
    .join('\n');
}

function entryRow(folder: Folder, schedule: ScheduleView, entry: Entry): Row {
  if (entry.kind === 'run') return runRow(folder, schedule, entry);
  if (entry.kind === 'skipped') {
    return noteRow(schedule, {
      id: `${schedule.id} ${entry.day}`,
      label: describeDay(entry.day),
      result: 'Skipped',
      why: entry.reason,
    });
  }
  const { from, to, days } = entry;
  return noteRow(schedule, {
    id: `${schedule.id} ${from}`,
    label: days > 1 ? `${describeDay(from)} to ${describeDay(to)}` : describeDay(from),
    result: `Missed ${count(days, 'day')}`,
    why: 'The machine was off or asleep, no runner had been started, or the schedule was paused.',
  });
}

function runRow(folder: Folder, schedule: ScheduleView, run: Run): Row {
  const label = run.day
    ? describeDay(run.day)
    : describeInstant(run.at, schedule.rule.zone, systemZone());
  const task = folder.tasks.get(run.task);
  const { failure } = schedule;
  if (failure && !run.result && (task?.state ?? 'prepared') === 'prepared') {
    return noteRow(schedule, {
      id: run.task,
      label,
      result: 'Could not start',
      why: failure.message,
      look: warningLook,
    });
  }
  if (!task) {
    const result = folder.isUnreadable(run.task)
      ? 'Unreadable'
      : run.result
        ? 'Ended before it started'
        : 'Queued';
    return noteRow(schedule, { id: run.task, label, result });
  }
  const row = taskRow(folder, task);
  const pastRun = {
    command: {
      command: 'taskwright.openReport',
      title: 'Open Report',
      arguments: [{ task: run.task }],
    },
  };
  // Even before it has steps: VS Code keeps a row collapsed that it first drew without children.
  const currentRun = { collapsibleState: Expanded };
  const description = dotted(task.status, progressOf(task), !run.day && 'manual run');
  return {
    ...row,
    item: () => ({
      ...row.item(),
      label,
      description,
      ...(run.result ? pastRun : currentRun),
    }),
  };
}

function noteRow(
  { title }: ScheduleView,
  note: { id: string; label: string; result: string; why?: string; look?: Look },
): Row {
  const { id, label, result, why, look = { icon: 'dash', tone: 'neutral' } } = note;
  return {
    id: `note ${id}`,
    item: () => ({
      label,
      description: dotted(result, why && shorten(why, 100)),
      tooltip: [`${title}, ${label}: ${result}`, why].filter(Boolean).join('\n'),
      iconPath: themeIcon(look),
    }),
  };
}
