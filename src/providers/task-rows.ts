import * as vscode from 'vscode';
import { unlessGone } from '../engine/api/errors';
import { dotted, sizeText, stepLabels } from '../engine/api/text';
import type { StepView, TaskRow } from '../engine/api/views';
import { stepLooks } from './icons';
import { isToReview, lookOf, progressOf, type Row, themeIcon } from './rows';
import type { Folder } from './folder';

export function taskRow(
  folder: Folder,
  task: TaskRow,
  { folderName, id: rowId = task.id }: { folderName?: string; id?: string } = {},
): Row {
  const { id } = task;
  return {
    id: rowId,
    task: id,
    item: () => taskItem(folder, folder.tasks.get(id) ?? task, folderName),
    async children() {
      const { steps = [] } = (await unlessGone(folder.project.task(id))) ?? {};
      return steps.map((step) => ({
        id: `${rowId} ${step.key}`,
        task: id,
        step: step.key,
        item: () => stepItem(id, step),
      }));
    },
  };
}

export function reviewGroup(rows: Row[], all: number): Row {
  return {
    id: 'to-review',
    item: () => ({
      label: 'To review',
      description: String(all),
      iconPath: new vscode.ThemeIcon('checklist'),
      collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
      contextValue: ' to-review ',
    }),
    children: () => Promise.resolve(rows),
  };
}

function taskItem({ zone }: Folder, task: TaskRow, folderName?: string): vscode.TreeItem {
  const { id, stepCounts } = task;
  // A schedule's runs all have its title.
  const title = task.schedule ? `${task.title} (${zone.describeDate(task.createdAt)})` : task.title;
  const { None, Collapsed } = vscode.TreeItemCollapsibleState;
  // A narrow side bar must still have room for "not applied".
  const progress = !task.unapplied && progressOf(task);
  const size = task.size && sizeText(task.size);
  const status = dotted(
    isToReview(task) ? size : progress,
    task.status,
    task.schedule && zone.describe(task.createdAt),
    folderName,
  );
  return {
    label: title,
    description: status,
    tooltip: `${title}\n${status}`,
    iconPath: themeIcon(lookOf(task)),
    collapsibleState: stepCounts.all ? Collapsed : None,
    contextValue: ` task ${task.can.join(' ')} `,
    command: {
      command: 'taskwright.openOverview',
      title: 'Open Overview',
      arguments: [{ task: id }],
    },
  };
}

function stepItem(task: string, step: StepView): vscode.TreeItem {
  const state = step.shownState;
  return {
    label: step.title,
    description: state === 'completed' ? undefined : stepLabels[state],
    tooltip: `${step.title}\n${dotted(stepLabels[state], step.role, !step.writes && 'read-only')}`,
    iconPath: themeIcon(stepLooks[state]),
    contextValue: step.conversation ? ' step conversation ' : ' step ',
    command: {
      command: 'taskwright.openOverview',
      title: 'Open Step',
      arguments: [{ task, step: step.key }],
    },
  };
}
