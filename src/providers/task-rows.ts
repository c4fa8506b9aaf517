import * as vscode from 'vscode';
import { unlessGone } from '../engine/api/errors';
import {
  activityText,
  dotted,
  isOverIn,
  isSilent,
  sizeText,
  soFarText,
  stepLabels,
  titleWithRun,
} from '../engine/api/text';
import type { Activity, StepView, TaskRow } from '../engine/api/views';
import { stepLooks, warningLook } from './icons';
import { fitted, isToReview, lookOf, progressOf, type Row, themeIcon } from './rows';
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
      if (steps.length === 0)
        return [{ id: `${rowId} none`, item: () => ({ label: '', description: 'No steps yet' }) }];
      return steps.map((step) => ({
        id: `${rowId} ${step.key}`,
        task: id,
        step: step.key,
        isLive: step.state === 'running',
        item: () =>
          stepItem(
            id,
            step,
            folder.live.get(id)?.find((each) => each.step === step.key),
          ),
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
  const title = titleWithRun(task, zone.name);
  const { None, Collapsed } = vscode.TreeItemCollapsibleState;
  // A narrow side bar must still have room for "not applied", and for "Needs you".
  const progress = !task.unapplied && task.openAsks === 0 && progressOf(task);
  const size = task.size && sizeText(task.size);
  const measure = isToReview(task) ? size : progress;
  // That no test shows the change comes before all else.
  const words = task.proof === 'reviewed' ? [task.status, measure] : [measure, task.status];
  const shown = (isToReview(task) && task.proof !== 'reviewed' && size) || dotted(...words);
  const status = dotted(...words, folderName);
  return {
    label: task.schedule ? title : fitted(title, shown),
    description: status,
    accessibilityInformation: { label: `${title}, ${status}` },
    tooltip: `${title}\n${status}`,
    iconPath: themeIcon(lookOf(task)),
    // VS Code would expand a row by itself that gains its first children later.
    collapsibleState: stepCounts.all || !isOverIn(task.state) ? Collapsed : None,
    contextValue: ` task ${task.can.join(' ')} `,
    command: {
      command: 'taskwright.openOverview',
      title: 'Open Overview',
      arguments: [{ task: id }],
    },
  };
}

function stepItem(task: string, step: StepView, live: Activity | undefined): vscode.TreeItem {
  const { title, shownState: state, can, conversation } = step;
  const activity = state === 'running' ? live : undefined;
  const now = Date.now();
  const status = activity
    ? activityText(activity, now, activity.since ? 16 : 24)
    : stepLabels[state];
  const abilities = [
    ...(conversation ? ['conversation'] : []),
    ...can.map((each) => `step-${each}`),
  ];
  return {
    label: state === 'completed' ? title : fitted(title, status, 10),
    description: state === 'completed' ? undefined : status,
    accessibilityInformation: { label: `${title}, ${status}` },
    tooltip: [
      title,
      dotted(stepLabels[state], step.role, !step.writes && 'read-only'),
      ...(activity ? [dotted(activityText(activity, now), soFarText(activity, now))] : []),
      ...(step.whyNoRetry ? [step.whyNoRetry] : []),
    ].join('\n'),
    iconPath: themeIcon(activity && isSilent(activity, now) ? warningLook : stepLooks[state]),
    contextValue: ` step ${abilities.join(' ')} `,
    command: {
      command: 'taskwright.openOverview',
      title: 'Open Step',
      arguments: [{ task, step: step.key }],
    },
  };
}
