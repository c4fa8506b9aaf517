import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import {
  checkpointFile,
  minute,
  second,
  type StalledSchedule,
  storesIn,
  type WaitingProject,
} from '../engine/api/client';
import { messageOf } from '../engine/api/errors';
import { count, dotted, sizeText } from '../engine/api/text';
import type { TaskRow } from '../engine/api/views';
import { type Look, warningLook } from './icons';
import { RowView } from './row-view';
import { fitted, lookOf, type Row, type Target, themeIcon } from './rows';
import { setStatus, statusItem, warningBackground } from './status-bar';
import type { Workspace } from './workspace';

const viewId = 'taskwright.otherProjects';
const lookEveryMs = 3 * second;
const mostRowsOfFolder = 50;

/** The Other Projects view and its count in the status bar: what waits in folders that this window does not have. */
export class OtherProjects implements vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<void>();
  /** Fires when a task of any other folder may have changed. */
  readonly onDidChange = this.changes.event;
  private readonly rows = new RowView(viewId, { topRows: () => this.projects.map(folderRow) });
  private readonly status = statusItem(
    'elsewhere',
    'Taskwright: Other Projects',
    `${viewId}.focus`,
  );
  private readonly timer = setInterval(() => void this.look(), lookEveryMs);
  private projects: WaitingProject[] = [];
  private stamp = '';

  constructor(private readonly workspace: Workspace) {}

  dispose(): void {
    clearInterval(this.timer);
    for (const each of [this.rows, this.status, this.changes]) each.dispose();
  }

  private async look(): Promise<void> {
    const { workspace } = this;
    try {
      const stamp = this.stampNow();
      if (stamp === this.stamp) return;
      this.stamp = stamp;
      const all = stamp ? await workspace.allProjects.waiting() : [];
      this.show(all.filter(({ directory }) => !workspace.folderAt(directory)));
      this.changes.fire();
    } catch (error) {
      workspace.log.warn(`The other projects could not be read. ${messageOf(error)}`);
    }
  }

  /** A runner saves its checkpoint soon after a row changes. One that is killed saves nothing, so each minute counts too. */
  private stampNow(): string {
    const own = this.workspace.folders.map(({ root }) => root);
    const times = storesIn(this.workspace.installation.home)
      .filter((root) => !own.includes(root))
      .map((root) => fs.statSync(path.join(root, checkpointFile), { throwIfNoEntry: false }))
      .map((stats) => stats?.mtimeMs);
    return times.length > 0 ? [Math.floor(Date.now() / minute), ...times].join() : '';
  }

  private show(projects: WaitingProject[]): void {
    if (JSON.stringify(projects) === JSON.stringify(this.projects)) return;
    this.projects = projects;
    const tasks = projects.flatMap((project) => project.tasks);
    const stalled = projects.flatMap((project) => project.stalled);
    const total = tasks.length + stalled.length;
    const text = `$(folder) ${total} waiting in ${count(projects.length, 'other project')}`;
    setStatus(this.status, total, text);
    this.status.backgroundColor =
      stalled.length > 0 || tasks.some(({ needsYou }) => needsYou) ? warningBackground : undefined;
    void vscode.commands.executeCommand('setContext', 'taskwright.waitsElsewhere', total > 0);
    this.rows.redraw();
  }
}

function folderRow({ directory, tasks, stalled }: WaitingProject): Row {
  const hidden = tasks.length - mostRowsOfFolder;
  const more: Row = {
    id: `more ${directory}`,
    item: () => ({ label: `${hidden} more`, command: opening({ directory }) }),
  };
  const shown = [
    ...stalled.map((schedule) => scheduleRow(directory, schedule)),
    ...tasks.slice(0, mostRowsOfFolder).map((task) => taskRow(directory, task)),
  ];
  return {
    id: directory,
    item: () => ({
      label: path.basename(directory),
      description: path.dirname(directory),
      tooltip: `${directory}\nClick to open it in a window of its own.`,
      iconPath: vscode.ThemeIcon.Folder,
      collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
      command: opening({ directory }),
    }),
    children: () => Promise.resolve(hidden > 0 ? [...shown, more] : shown),
  };
}

function taskRow(directory: string, task: TaskRow): Row {
  const { id, title, needsYou, size } = task;
  return waitingRow(directory, id, {
    title,
    status: needsYou ? task.status : 'To review',
    extra: !needsYou && size && sizeText(size),
    explanation: task.status,
    look: lookOf(task),
    target: { task: id },
  });
}

function scheduleRow(directory: string, { id, title }: StalledSchedule): Row {
  return waitingRow(directory, id, {
    title,
    status: 'Schedule needs you',
    explanation: 'This schedule cannot start its runs.',
    look: warningLook,
    target: { schedule: id },
  });
}

interface Waiting {
  title: string;
  /** A long title is cut so that this stays in sight, though `extra` may not. */
  status: string;
  extra?: string | false;
  explanation: string;
  look: Look;
  target: Target;
}

function waitingRow(directory: string, id: string, waiting: Waiting): Row {
  const { title, status, extra, explanation, look, target } = waiting;
  const description = dotted(status, extra);
  return {
    id: `${directory} ${id}`,
    item: () => ({
      label: fitted(title, status, 14),
      description,
      accessibilityInformation: {
        label: `${title}, ${description}, in ${path.basename(directory)}`,
      },
      tooltip: `${title}\n${explanation}\nClick to open it in its project's window.`,
      iconPath: themeIcon(look),
      command: opening({ directory, ...target }),
    }),
  };
}

function opening(target: Target): vscode.Command {
  return { command: 'taskwright.openProject', title: 'Open', arguments: [target] };
}
