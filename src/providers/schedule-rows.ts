import * as vscode from 'vscode';
import { unlessGone } from '../engine/api/errors';
import {
  describeEntry,
  describeOptions,
  dotted,
  listed,
  pauseReasons,
  shorten,
  waitsForLimit,
  whenSchedulesFire,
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

export function scheduleStatus(folder: Folder, schedule: ScheduleRow): ScheduleStatus {
  const { phase, pausedBy, pending, failure, watchProblem, options } = schedule;
  const run = folder.tasks.get(pending ?? '');
  const paused = phase === 'paused' && run?.state !== 'paused' && 'Paused';
  const next = nextTime(folder, schedule);
  if (run && run.state !== 'prepared') {
    return {
      text: dotted(run.status, paused && 'schedule paused', next),
      look: lookOf(run),
      rank: rankOf(run),
    };
  }
  const warning = (text: string): ScheduleStatus => ({ text, look: warningLook, rank: 0 });
  if (pausedBy === 'failures') return warning(`Paused: ${pauseReasons.failures}`);
  if (failure) return warning(dotted('Could not start', next));
  if (phase === 'stopped') return { text: 'Stopped', look: taskLooks.stopped, rank: 3 };
  if (pausedBy === 'last-run')
    return { text: 'Done', look: { icon: 'calendar', tone: 'neutral' }, rank: 3 };
  if (watchProblem && !paused) return warning(`Cannot watch: ${shorten(watchProblem, 100)}`);
  const look: Look = {
    icon: paused ? 'debug-pause' : 'calendar',
    tone: paused ? 'neutral' : 'active',
  };
  const doing = options.onlyIfFailing && !run && !paused ? 'Checking first' : 'Run queued';
  const text = dotted(paused, pending && doing, next, schedule.whyLater && 'at most once a day');
  return { text, look: schedule.isHeld && !paused ? warningLook : look, rank: 2 };
}

/** The words that menus test a schedule's row for, and that the palette tests all schedules for. */
export function menuWordsOf({ can, runCan }: ScheduleRow): string[] {
  return [...['open', ...can].map((action) => `schedule-${action}`), ...runCan];
}

function nextTime(
  { zone }: Folder,
  { phase, rule, nextAt, isHeld }: ScheduleRow,
): string | undefined {
  if (isHeld) return waitsForLimit;
  if (rule.kind === 'branch' && phase !== 'stopped') return `when ${rule.branch} moves`;
  if (nextAt === undefined) return undefined;
  if (nextAt > Date.now()) return `next ${zone.describe(nextAt, rule.zone)}`;
  return phase === 'paused' ? 'runs as soon as it is started' : 'due now';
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
      return schedule && tooltipOf(folder, schedule);
    },
    async children() {
      const schedule = await read();
      if (!schedule) return [];
      const history = schedule.history.map((entry, position) =>
        entryRow(folder, schedule, entry, position),
      );
      return [termsRow(folder, schedule), ...history.reverse()];
    },
  };
}

/** Repeats the next time, for which a narrow side bar has no room beside the title. */
function termsRow(folder: Folder, schedule: ScheduleRow): Row {
  const { id, rule, when, options, whyLater } = schedule;
  const next = nextTime(folder, schedule);
  return {
    id: `terms ${id}`,
    item: () => ({
      label: next ? next.replace(/^./, (first) => first.toUpperCase()) : 'Goal and time',
      description: dotted(
        whyLater,
        rule.kind === 'branch' && next ? rule.fetch && 'fetched' : when,
        describeOptions(options),
      ),
      tooltip: whyLater ?? 'Show the goal and the time',
      iconPath: themeIcon({ icon: 'info', tone: 'neutral' }),
      command: { command: 'taskwright.openSchedule', title: 'Open', arguments: [{ schedule: id }] },
    }),
  };
}

function tooltipOf(folder: Folder, schedule: ScheduleView): string {
  const { title, goal, rule, when, options, sources, phase, failure, watchProblem } = schedule;
  const retry = failure && folder.zone.describe(failure.retryAt, rule.zone);
  return [
    `Schedule: ${title}`,
    shorten(goal, 300),
    dotted(when, describeOptions(options)),
    sources.length > 0 &&
      `Follows: ${listed(
        sources.map((source) => source.title),
        5,
      )}`,
    scheduleStatus(folder, schedule).text,
    schedule.whyLater,
    watchProblem,
    failure && `${failure.message}\nIt tries again ${retry ?? ''}.`,
    phase !== 'stopped' && whenSchedulesFire,
  ]
    .filter(Boolean)
    .join('\n');
}

function entryRow(folder: Folder, schedule: ScheduleView, entry: Entry, position: number): Row {
  const {
    when: label,
    result = '',
    why,
  } = describeEntry(entry, schedule.rule.zone, folder.zone.name);
  if (entry.kind === 'run') return runRow(folder, schedule, entry, label);
  const look: Look | undefined =
    entry.kind === 'passed' ? { icon: 'check', tone: 'neutral' } : undefined;
  return noteRow(schedule, { id: `${schedule.id} ${position}`, label, result, why, look });
}

function runRow(folder: Folder, schedule: ScheduleView, run: Run, label: string): Row {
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
        : schedule.options.onlyIfFailing && schedule.phase === 'active'
          ? 'Checking first'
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
  const description = dotted(
    task.status,
    progressOf(task),
    !run.day && 'manual run',
    run.branchProblem &&
      !task.can.includes('pull-request') &&
      `not on a branch: ${shorten(run.branchProblem, 200)}`,
  );
  return {
    ...row,
    isRun: true,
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
