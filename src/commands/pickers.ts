import * as vscode from 'vscode';
import { Refusal } from '../engine/base/errors';
import { withoutIcons } from '../providers/messages';
import {
  abilitiesOf,
  byUrgency,
  dotted,
  lookOf,
  progressOf,
  rankOf,
  statusOf,
  type Target,
} from '../providers/rows';
import { scheduleStatus } from '../providers/schedule-rows';
import type { Workspace } from '../providers/workspace';

type Item = vscode.QuickPickItem & { target: Target; rank: number; createdAt: number };

export async function pickTask(workspace: Workspace, ability: string): Promise<string | undefined> {
  const none =
    ability === 'read' ? 'No task has been started yet.' : 'There is no task that this applies to.';
  return (await pick(taskItems(workspace, ability), none)).task;
}

export function pickTaskOrSchedule(workspace: Workspace): Promise<Target> {
  const schedules = workspace.folders.flatMap((folder) =>
    folder.local.project.schedules.summaries().map((summary) => {
      const { text, look, rank } = scheduleStatus(folder, summary);
      return {
        target: { schedule: summary.id },
        rank,
        createdAt: summary.createdAt,
        label: withoutIcons(summary.title),
        description: dotted('Schedule', text),
        iconPath: new vscode.ThemeIcon(look.icon),
      };
    }),
  );
  return pick([...taskItems(workspace, 'view'), ...schedules], 'There are no tasks yet.');
}

function taskItems(workspace: Workspace, ability: string): Item[] {
  return workspace
    .summaries()
    .filter((summary) => abilitiesOf(summary, true).includes(ability))
    .map((summary) => ({
      target: { task: summary.id },
      rank: rankOf(summary),
      createdAt: summary.createdAt,
      label: withoutIcons(summary.title),
      description: dotted(
        statusOf(summary),
        progressOf(summary),
        summary.schedule && `run of ${new Date(summary.createdAt).toLocaleString()}`,
      ),
      iconPath: new vscode.ThemeIcon(lookOf(summary).icon),
    }));
}

async function pick(items: Item[], none: string): Promise<Target> {
  if (items.length === 0) throw new Refusal('not-allowed', none);
  const options = { placeHolder: 'Choose a task', matchOnDescription: true };
  return (await vscode.window.showQuickPick(items.sort(byUrgency), options))?.target ?? {};
}
