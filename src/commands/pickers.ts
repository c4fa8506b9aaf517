import * as vscode from 'vscode';
import { Refusal } from '../engine/api/errors';
import { conflictText, count, describeRunTime, dotted, listed } from '../engine/api/text';
import type { Ability, Conflict, ScheduleAction } from '../engine/api/views';
import { pickOne, withoutIcons } from '../providers/messages';
import { byUrgency, lookOf, progressOf, rankOf, type Target } from '../providers/rows';
import { scheduleStatus } from '../providers/schedule-rows';
import type { Workspace } from '../providers/workspace';

type Item = vscode.QuickPickItem & { target: Target; rank: number; createdAt: number };

export async function pickTask(
  workspace: Workspace,
  ability: Ability,
): Promise<string | undefined> {
  const none =
    ability === 'read' ? 'No task has been started yet.' : 'There is no task that this applies to.';
  return (await pick(taskItems(workspace, ability), none)).task;
}

export function pickTaskOrSchedule(workspace: Workspace): Promise<Target> {
  const schedules = workspace.folders.flatMap((folder) =>
    [...folder.schedules.values()].map((row) => {
      const { text, look, rank } = scheduleStatus(folder, row);
      return {
        target: { schedule: row.id },
        rank,
        createdAt: row.createdAt,
        label: withoutIcons(row.title),
        description: dotted('Schedule', text),
        iconPath: new vscode.ThemeIcon(look.icon),
      };
    }),
  );
  return pick([...taskItems(workspace, 'view'), ...schedules], 'There are no tasks yet.');
}

/** Without an action, any schedule. */
export async function pickSchedule(
  workspace: Workspace,
  action?: ScheduleAction,
): Promise<string | undefined> {
  const items = workspace.folders.flatMap((folder) =>
    [...folder.schedules.values()]
      .filter(({ can }) => !action || can.includes(action))
      .map((row) => ({
        id: row.id,
        label: withoutIcons(row.title),
        description: scheduleStatus(folder, row).text,
      })),
  );
  if (items.length === 0)
    throw new Refusal('not-found', 'There is no schedule that this applies to.');
  return (await vscode.window.showQuickPick(items, { placeHolder: 'Choose a schedule' }))?.id;
}

function taskItems(workspace: Workspace, ability: Ability): Item[] {
  return workspace
    .taskRows()
    .filter(({ can }) => can.includes(ability))
    .map((row) => ({
      target: { task: row.id },
      rank: rankOf(row),
      createdAt: row.createdAt,
      label: withoutIcons(row.title),
      description: dotted(
        row.status,
        progressOf(row),
        row.run && `run of ${describeRunTime(row.run, workspace.zone.name)}`,
      ),
      iconPath: new vscode.ThemeIcon(lookOf(row).icon),
    }));
}

async function pick(items: Item[], none: string): Promise<Target> {
  if (items.length === 0) throw new Refusal('not-found', none);
  const options = { placeHolder: 'Choose a task', matchOnDescription: true };
  return (await vscode.window.showQuickPick(items.sort(byUrgency), options))?.target ?? {};
}

export async function chooseConflict(conflicts: Conflict[]): Promise<Conflict | undefined> {
  if (conflicts.length < 2) return conflicts[0];
  return pickOne(conflicts, 'Choose a conflict', (each) => [each.path, conflictText(each)]);
}

/** For a question about one task or several. */
export function named(tasks: { title: string }[]): string {
  return tasks.length === 1 ? `“${tasks[0]?.title ?? ''}”` : count(tasks.length, 'task');
}

/** The titles that `named` leaves out. */
export function titlesOf(tasks: { title: string }[]): string | false {
  return tasks.length > 1 && `${listed(tasks.map(({ title }) => `“${title}”`))}.`;
}
