import * as vscode from 'vscode';
import { count, listed, shorten } from '../engine/base/prose';
import type { TaskSummary } from '../engine/loop/summaries';
import { systemZone } from '../engine/model/calendar';
import {
  type Entry,
  type Run,
  type Schedule,
  type ScheduleSummary,
  unhandled,
} from '../engine/model/schedule';
import {
  describeDay,
  describeInstant,
  describeRule,
  onlyWhileOpen,
} from '../engine/reports/schedule';
import { retryDelay, scheduleActions } from '../engine/rules/triggers';
import { type Look, taskLooks, warningLook } from './icons';
import {
  abilitiesOf,
  dotted,
  lookOf,
  progressOf,
  rankOf,
  type Row,
  statusOf,
  themeIcon,
} from './rows';
import { taskRow } from './task-rows';
import type { Folder } from './workspace';

/** A schedule as its row, the palette and the order of the tree see it. */
export interface ScheduleStatus {
  text: string;
  look: Look;
  rank: number;
  abilities: string[];
}

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

export function scheduleStatus({ local }: Folder, schedule: ScheduleSummary): ScheduleStatus {
  const { phase, pending, failure } = schedule;
  const run = local.project.tasks.summary(pending ?? '');
  const abilities = ['schedule-open', ...(local.shared ? [] : scheduleAbilities(schedule, run))];
  const paused = phase === 'paused' && run?.state !== 'paused' && 'Paused';
  const next = phase !== 'stopped' && nextTime(schedule);
  if (run && run.state !== 'prepared') {
    return {
      text: dotted(statusOf(run), paused && 'schedule paused', next),
      look: lookOf(run),
      rank: rankOf(run),
      abilities,
    };
  }
  if (failure)
    return { text: dotted('Could not start', next), look: warningLook, rank: 0, abilities };
  if (phase === 'stopped') return { text: 'Stopped', look: taskLooks.stopped, rank: 3, abilities };
  const look: Look = {
    icon: paused ? 'debug-pause' : 'calendar',
    tone: paused ? 'neutral' : 'active',
  };
  return { text: dotted(paused, pending && 'Run queued', next), look, rank: 2, abilities };
}

function scheduleAbilities(schedule: ScheduleSummary, run: TaskSummary | undefined): string[] {
  const ofRun = run ? abilitiesOf(run, true) : [];
  const { phase } = schedule;
  return [
    ...scheduleActions(schedule)
      .filter((action) => action !== 'pause' || phase === 'active' || ofRun.includes('pause'))
      .map((action) => `schedule-${action}`),
    // The schedule's own ▶ resumes a run that was paused with it.
    ...ofRun.filter(
      (ability) =>
        ability === 'answer' ||
        (ability === 'resume' && (phase === 'active' || run?.state !== 'paused')),
    ),
  ];
}

function nextTime(schedule: ScheduleSummary): string {
  const { at } = unhandled(schedule).next().value;
  if (at > Date.now()) return `next ${describeInstant(at, schedule.rule.zone, systemZone())}`;
  return schedule.phase === 'paused' ? 'runs as soon as it is started' : 'due now';
}

export function scheduleRow(folder: Folder, summary: ScheduleSummary, folderName?: string): Row {
  const { id } = summary;
  const { schedules } = folder.local.project;
  return {
    id,
    schedule: id,
    task: summary.pending,
    item() {
      const { text, look, abilities } = scheduleStatus(folder, summary);
      return {
        label: summary.title,
        description: dotted(text, folderName),
        tooltip: tooltipOf(summary, text, schedules.find(id)),
        iconPath: themeIcon(look),
        collapsibleState: Collapsed,
        contextValue: ` schedule ${abilities.join(' ')} `,
      };
    },
    children() {
      const schedule = schedules.find(id);
      if (!schedule) return [];
      const history = schedule.history.map((entry) => entryRow(folder, schedule, entry));
      return [termsRow(summary), ...history.reverse()];
    },
  };
}

/** Repeats the next time, for which a narrow side bar has no room beside the title. */
function termsRow(summary: ScheduleSummary): Row {
  const { id, phase, rule } = summary;
  const next = phase !== 'stopped' && nextTime(summary);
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
  { title, rule, phase, failure }: ScheduleSummary,
  status: string,
  { goal, sources }: Pick<Schedule, 'goal' | 'sources'> = { goal: '', sources: [] },
): string {
  const retry =
    failure && describeInstant(failure.at + retryDelay(failure), rule.zone, systemZone());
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
    phase !== 'stopped' && `The next time is a projection. ${onlyWhileOpen}`,
  ]
    .filter(Boolean)
    .join('\n');
}

function entryRow(folder: Folder, schedule: Schedule, entry: Entry): Row {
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
    why: 'No window had the folder open, the machine was asleep, or the schedule was paused.',
  });
}

function runRow(folder: Folder, schedule: Schedule, run: Run): Row {
  const label = run.day
    ? describeDay(run.day)
    : describeInstant(run.at, schedule.rule.zone, systemZone());
  const { tasks } = folder.local.project;
  const summary = tasks.summary(run.task);
  const { failure } = schedule;
  if (failure && !run.result && (summary?.state ?? 'prepared') === 'prepared') {
    return noteRow(schedule, {
      id: run.task,
      label,
      result: 'Could not start',
      why: failure.message,
      look: warningLook,
    });
  }
  if (!summary) {
    const result = tasks.unreadable.has(run.task)
      ? 'Unreadable'
      : run.result
        ? 'Ended before it started'
        : 'Queued';
    return noteRow(schedule, { id: run.task, label, result });
  }
  const row = taskRow(folder, summary);
  const pastRun = {
    command: {
      command: 'taskwright.openReport',
      title: 'Open Report',
      arguments: [{ task: run.task }],
    },
  };
  // Even before it has steps: VS Code keeps a row collapsed that it first drew without children.
  const currentRun = { collapsibleState: Expanded };
  const description = dotted(statusOf(summary), progressOf(summary), !run.day && 'manual run');
  return {
    ...row,
    item: () => ({ ...row.item(), label, description, ...(run.result ? pastRun : currentRun) }),
  };
}

function noteRow(
  { title }: Schedule,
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
