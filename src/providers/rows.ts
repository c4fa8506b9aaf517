import * as vscode from 'vscode';
import { stepStateLabels, taskStateLabels } from '../engine/reports/labels';
import type { StepState } from '../engine/tasks/state';
import type { TaskSummary } from '../engine/tasks/summary';
import type { Step } from '../engine/tasks/task';
import { type Look, stepLooks, taskLooks, toneColors, warningLook } from './icons';

/** What a command acts on. Rows, pages and other extensions all pass this shape. */
export interface Target {
  task?: string;
  step?: string;
  ask?: string;
  conversation?: string;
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

export function statusOf({ state, remark }: TaskSummary): string {
  return remark?.text ?? taskStateLabels[state];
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

export function needsUser({ asks, remark, state }: TaskSummary): boolean {
  return asks !== undefined || (remark?.warning === true && state !== 'ready');
}

/** What needs the user comes first, then what runs, then what could, then what is over. */
export function rankOf(summary: TaskSummary): number {
  const { state } = summary;
  if (needsUser(summary)) return 0;
  if (state === 'working' || state === 'checking') return 1;
  return state === 'ready' || state === 'stopped' ? 3 : 2;
}

export function inOrder(summaries: TaskSummary[]): TaskSummary[] {
  return summaries.toSorted((a, b) => rankOf(a) - rankOf(b) || b.createdAt - a.createdAt);
}

/** The words that menus test a task's row for, and that the palette tests all tasks for. */
export function abilitiesOf({ state, actions, asks }: TaskSummary, owned: boolean): string[] {
  const started = state !== 'prepared';
  const over = state === 'ready' || state === 'stopped';
  const changing = [
    ...actions,
    asks && 'answer',
    over && 'follow-up',
    over && actions.includes('delete') && 'clean-up',
  ];
  return ['view', started && 'read', ...(owned ? changing : [])].flatMap((each) => each || []);
}

export function taskItem(
  summary: TaskSummary,
  owned: boolean,
  folderName?: string,
): vscode.TreeItem {
  const { id, title, steps } = summary;
  const { None, Collapsed } = vscode.TreeItemCollapsibleState;
  const status = dotted(progressOf(summary), statusOf(summary), folderName);
  return {
    label: title,
    description: status,
    tooltip: `${title}\n${status}`,
    iconPath: themeIcon(lookOf(summary)),
    collapsibleState: steps[2] ? Collapsed : None,
    contextValue: ` task ${abilitiesOf(summary, owned).join(' ')} `,
    command: {
      command: 'taskwright.openOverview',
      title: 'Open Overview',
      arguments: [{ task: id }],
    },
  };
}

export function stepItem(task: string, step: Step, state: StepState): vscode.TreeItem {
  return {
    label: step.title,
    description: state === 'completed' ? undefined : stepStateLabels[state],
    tooltip: `${step.title}\n${dotted(stepStateLabels[state], step.role, !step.writes && 'read-only')}`,
    iconPath: themeIcon(stepLooks[state]),
    contextValue: step.conversation ? ' step conversation ' : ' step ',
    command: {
      command: 'taskwright.openOverview',
      title: 'Open Step',
      arguments: [{ task, step: step.key }],
    },
  };
}
