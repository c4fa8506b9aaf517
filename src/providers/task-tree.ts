import { partition } from 'lodash-es';
import * as vscode from 'vscode';
import { minute } from '../engine/api/client';
import type { TaskChange } from '../engine/api/project';
import type { TaskRow } from '../engine/api/views';
import { LiveRows } from './live-rows';
import { problemRows } from './problem-rows';
import { RowItems } from './row-items';
import { byUrgency, isToReview, rankOf, type Row } from './rows';
import { scheduleRow, scheduleStatus } from './schedule-rows';
import { reviewGroup, taskRow } from './task-rows';
import type { Folder } from './folder';
import type { Workspace } from './workspace';

/** VS Code takes time for each row, seen or not. */
const page = 100;
/** The rank of those in the group at the top. */
const toReview = -1;

/** Changes that the top rows do not show. */
const unseen = ['announcement', 'missed', 'check-progress', 'repository', 'live'];

interface Listed {
  row: Row;
  rank: number;
  createdAt: number;
  /** What the filter searches, beside its goal. */
  text: string;
}

/** Tasks, schedules and their steps. Rows have stable ids, so selection and expansion survive a refresh. */
export class TaskTree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<Row | undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly view: vscode.TreeView<Row>;
  private readonly subscriptions: vscode.Disposable[];
  /** The top rows, so that a change refreshes one row unless it moves. */
  private shown = new Map<string, Listed>();
  private readonly items = new RowItems('taskwright.tasks');
  private readonly liveRows = new LiveRows(
    (row) => this.changes.fire(row),
    (task) => this.workspace.findFolderOf(task)?.tasks.get(task)?.can.includes('pause') ?? false,
  );
  private group?: Row;
  /** The selected task has moved, and is to be kept in sight. */
  private moved?: string;
  private timer?: NodeJS.Timeout;
  private room = page;
  private words: string[] = [];

  constructor(private readonly workspace: Workspace) {
    this.view = vscode.window.createTreeView('taskwright.tasks', {
      treeDataProvider: this,
      showCollapseAll: true,
      canSelectMany: true,
    });
    this.subscriptions = [
      this.view,
      this.changes,
      this.items,
      this.liveRows,
      workspace.onDidChange((change) => {
        if (change.kind === 'task') this.follow(change);
        else if (!unseen.includes(change.kind)) this.changes.fire(undefined);
      }),
    ];
  }

  dispose(): void {
    clearTimeout(this.timer);
    for (const subscription of this.subscriptions) subscription.dispose();
  }

  get filter(): string {
    return this.words.join(' ');
  }

  set filter(text: string) {
    if (text === this.filter) return;
    this.words = text.toLowerCase().split(/\s+/).filter(Boolean);
    this.view.description = this.filter && `matching “${this.filter}”`;
    void vscode.commands.executeCommand('setContext', 'taskwright.filtered', this.words.length > 0);
    this.changes.fire(undefined);
  }

  showMore(): void {
    this.room *= 4;
    this.changes.fire(undefined);
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const item = this.items.of(row);
    this.liveRows.drawn(row, item);
    return item;
  }

  /** Only top rows and those under To review are ever revealed. */
  getParent({ id }: Row): Row | undefined {
    return this.shown.get(id)?.rank === toReview ? this.group : undefined;
  }

  async resolveTreeItem(item: vscode.TreeItem, row: Row): Promise<vscode.TreeItem> {
    return { ...item, tooltip: item.tooltip ?? (await row.tooltip?.()) };
  }

  getChildren(parent?: Row): Row[] | Promise<Row[]> {
    if (parent) return this.items.childrenOf(parent);
    this.redrawWhenPassed(Date.now());
    return this.words.length === 0
      ? this.topRows(this.listed())
      : this.matching().then((listed) => this.topRows(listed));
  }

  private listed(): Listed[] {
    return this.workspace.folders.flatMap((folder) => this.listedIn(folder));
  }

  private async matching(): Promise<Listed[]> {
    const { words, workspace } = this;
    const folders = workspace.folders.filter(({ tasks, schedules }) => tasks.size + schedules.size);
    const inGoals = await Promise.all(
      words.map(async (word) => {
        const found = await Promise.all(folders.map(({ project }) => project.goalsWith(word)));
        return new Set(found.flat());
      }),
    );
    return this.listed().filter(({ text, row }) =>
      words.every(
        (word, index) =>
          text.toLowerCase().includes(word) || inGoals[index]?.has(row.schedule ?? row.task ?? ''),
      ),
    );
  }

  private topRows(unsorted: Listed[]): Row[] {
    const listed = unsorted.sort(byUrgency);
    const [due, others] = partition(listed, ({ rank }) => rank === toReview);
    const [grouped, shown] = [due.slice(0, this.room), others.slice(0, this.room)];
    this.shown = new Map([...grouped, ...shown].map((each) => [each.row.id, each]));
    const hidden = listed.length - this.shown.size;
    this.group = reviewGroup(
      grouped.map(({ row }) => row),
      due.length,
    );
    setTimeout(() => this.revealMoved());
    return [
      ...problemRows(this.workspace),
      ...(due.length > 0 ? [this.group] : []),
      ...shown.map(({ row }) => row),
      ...(hidden ? [moreRow(hidden)] : []),
    ];
  }

  private revealMoved(): void {
    const row = this.shown.get(this.moved ?? '')?.row;
    this.moved = undefined;
    // It fails if the row has moved again meanwhile, which reveals it again.
    if (row && this.view.visible) this.view.reveal(row).then(undefined, () => {});
  }

  /** No runner tells of a paused schedule's time passing. Timers stand still in sleep, so the clock is read each minute. */
  private redrawWhenPassed(drawnAt: number): void {
    clearTimeout(this.timer);
    const times = this.workspace.folders
      .flatMap(({ schedules }) => [...schedules.values()])
      .flatMap(({ phase, nextAt = 0 }) => (phase === 'paused' && nextAt > drawnAt ? nextAt : []));
    if (times.length === 0) return;
    const wait = Math.min(...times) - Date.now();
    if (wait <= 0) this.changes.fire(undefined);
    else this.timer = setTimeout(() => this.redrawWhenPassed(drawnAt), Math.min(wait, minute));
  }

  private listedIn(folder: Folder): Listed[] {
    const { tasks, schedules } = folder;
    const name = this.workspace.folders.length > 1 ? folder.name : undefined;
    return [
      ...[...tasks.values()]
        .filter((task) => !task.schedule || isToReview(task))
        .map((task) => ({
          // A run is in its schedule's history too, under its own id.
          row: taskRow(folder, task, {
            folderName: name,
            id: task.schedule ? `review ${task.id}` : task.id,
          }),
          rank: placeOf(task),
          createdAt: task.createdAt,
          text: `${task.title} ${task.status}`,
        })),
      ...[...schedules.values()].map((schedule) => {
        const { rank, text } = scheduleStatus(folder, schedule);
        const { title, createdAt } = schedule;
        return {
          row: scheduleRow(folder, schedule, name),
          rank,
          createdAt,
          text: `${title} ${text} schedule`,
        };
      }),
    ];
  }

  private follow({ id, row: task, parts }: TaskChange): void {
    if (!parts.row && !parts.steps) return;
    const folder = this.workspace.findFolderOf(id);
    const schedule = folder?.schedules.get(task?.schedule ?? '');
    const rank = folder && schedule ? scheduleStatus(folder, schedule).rank : task && placeOf(task);
    const shown = this.shown.get(schedule?.id ?? id);
    const isInTwoPlaces =
      schedule && (this.shown.has(`review ${id}`) || (task && isToReview(task)));
    const staysInPlace = shown && shown.rank === rank && this.words.length === 0 && !isInTwoPlaces;
    const [selected, ...more] = this.view.selection;
    if (shown?.rank !== rank && selected?.id === id && more.length === 0) this.moved = id;
    this.changes.fire(staysInPlace ? shown.row : undefined);
  }
}

function placeOf(task: TaskRow): number {
  return isToReview(task) ? toReview : rankOf(task);
}

function moreRow(hidden: number): Row {
  return {
    id: 'more',
    item: () => ({
      label: 'Show more',
      description: `${hidden.toLocaleString('en')} not shown`,
      iconPath: new vscode.ThemeIcon('ellipsis'),
      command: { command: 'taskwright.showMoreTasks', title: 'Show More' },
    }),
  };
}
