import * as vscode from 'vscode';
import type { TaskSummary } from '../engine/loop/summaries';
import { type ShownStepState, shownStepStates } from '../engine/model/state';
import type { Step } from '../engine/model/task';
import { stepLabels } from '../engine/reports/status';
import { stepLooks } from './icons';
import { abilitiesOf, dotted, lookOf, progressOf, type Row, statusOf, themeIcon } from './rows';
import type { Folder } from './workspace';

export function taskRow({ local }: Folder, summary: TaskSummary, folderName?: string): Row {
  const { id } = summary;
  const { tasks } = local.project;
  return {
    id,
    task: id,
    item: () => taskItem(tasks.summary(id) ?? summary, !local.shared, folderName),
    children() {
      const task = tasks.find(id);
      if (!task) return [];
      const states = shownStepStates(task);
      return task.steps.map((step) => ({
        id: `${id} ${step.key}`,
        task: id,
        step: step.key,
        item: () => stepItem(id, step, states.get(step.key) ?? 'waiting'),
      }));
    },
  };
}

function taskItem(summary: TaskSummary, owned: boolean, folderName?: string): vscode.TreeItem {
  const { id, title, steps } = summary;
  const { None, Collapsed } = vscode.TreeItemCollapsibleState;
  // A narrow side bar must still have room for "not applied".
  const progress = !summary.actions.includes('apply') && progressOf(summary);
  const status = dotted(progress, statusOf(summary), folderName);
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

function stepItem(task: string, step: Step, state: ShownStepState): vscode.TreeItem {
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
