import * as vscode from 'vscode';
import type { TaskSummary } from '../engine/loop/summaries';
import { taskStateLabels } from '../engine/reports/status';
import { type Look, taskLooks, toneColors, warningLook } from './icons';

/** What a command acts on. Rows, pages and other extensions all pass this shape. */
export interface Target {
  task?: string;
  step?: string;
  schedule?: string;
  ask?: string;
  conversation?: string;
  worktree?: string;
  folder?: string;
}

export interface Row extends Target {
  id: string;
  item: () => vscode.TreeItem;
  children?: () => Row[];
}

export function themeIcon({ icon, tone }: Look): vscode.ThemeIcon {
  return new vscode.ThemeIcon(icon, new vscode.ThemeColor(toneColors[tone]));
}

export function statusOf({ state, remark, actions }: TaskSummary): string {
  return dotted(remark?.text ?? taskStateLabels[state], actions.includes('apply') && 'not applied');
}

export function lookOf({ state, remark }: TaskSummary): Look {
  return remark?.warning && state !== 'interrupted' ? warningLook : taskLooks[state];
}

export function progressOf({ steps: [done, live] }: TaskSummary): string | undefined {
  return live ? `${done}/${live}` : undefined;
}

export function dotted(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

function needsUser({ asks, remark, state }: TaskSummary): boolean {
  return asks !== undefined || (remark?.warning === true && state !== 'ready');
}

/** What needs the user comes first, then what runs, then what could, then what is over. */
export function rankOf(summary: TaskSummary): number {
  const { state } = summary;
  if (needsUser(summary)) return 0;
  if (state === 'working' || state === 'checking') return 1;
  return (state === 'ready' || state === 'stopped') && !summary.actions.includes('apply') ? 3 : 2;
}

interface Ranked {
  rank: number;
  createdAt: number;
}

export function byUrgency(a: Ranked, b: Ranked): number {
  return a.rank - b.rank || b.createdAt - a.createdAt;
}

/** The words that menus test a task's row for, and that the palette tests all tasks for. */
export function abilitiesOf(
  { state, actions, asks, changed, schedule }: TaskSummary,
  owned: boolean,
): string[] {
  const started = state !== 'prepared';
  const over = state === 'ready' || state === 'stopped';
  const changing = [
    // A run is deleted with its schedule, or by falling out of its history.
    ...actions.filter((action) => !schedule || action !== 'delete'),
    asks && 'answer',
    over && 'follow-up',
    over && actions.includes('delete') && 'clean-up',
  ];
  return [
    'view',
    started && 'read',
    changed && 'review',
    !schedule && 'brief',
    ...(owned ? changing : []),
  ].flatMap((each) => each || []);
}
