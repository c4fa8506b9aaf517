import { partition } from 'lodash-es';
import * as vscode from 'vscode';
import { minute } from '../engine/api/client';
import type { TaskChange } from '../engine/api/project';
import type { TaskRow } from '../engine/api/views';
import { Expansion } from './expansion';
import { LiveRows } from './live-rows';
import { showError } from './messages';
import { problemRows } from './problem-rows';
import { type RowSource, RowView } from './row-view';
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
export class TaskTree implements vscode.Disposable {
  private readonly rows: RowView;
  private readonly expansion: Expansion;
  private readonly subscriptions: vscode.Disposable[];
  /** The top rows, so that a change refreshes one row unless it moves. */
  private shown = new Map<string, Listed>();
  private readonly liveRows = new LiveRows(
    (row) => this.rows.redraw(row),
    (task) => this.workspace.findFolderOf(task)?.tasks.get(task)?.can.includes('pause') ?? false,
  );
  /** The selected task has moved, and is to be kept in sight. */
  private moved?: string;
  private timer?: NodeJS.Timeout;
  private room = page;
  private words: string[] = [];
  /** For each word of the filter: the tasks and schedules whose goal has it. */
  private inGoals = new Map<string, Set<string>>();

  constructor(
    private readonly workspace: Workspace,
    state: vscode.Memento,
  ) {
    const source: RowSource = {
      topRows: () => this.topRows(),
      adapt: (row, item) => {
        this.liveRows.drawn(row, item);
        return this.expansion.adapt(row, item);
      },
    };
    this.rows = new RowView('taskwright.tasks', source, {
      showCollapseAll: true,
      canSelectMany: true,
    });
    this.expansion = new Expansion(this.rows, workspace, state);
    this.subscriptions = [
      this.rows,
      this.liveRows,
      workspace.onDidChange((change) => {
        if (change.kind === 'task') this.update(change);
        else if (!unseen.includes(change.kind)) this.redraw();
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
    this.rows.view.description = this.filter && `matching “${this.filter}”`;
    void vscode.commands.executeCommand('setContext', 'taskwright.filtered', this.words.length > 0);
    this.redraw();
  }

  showMore(): void {
    this.room *= 4;
    this.redraw();
  }

  /** Shows the steps of the task that the user has turned to. */
  follow(task: string): void {
    this.expansion.follow(task, this.shown.get(task)?.row);
  }

  private redraw(): void {
    if (this.words.length === 0) return this.rows.redraw();
    this.searchGoals().then(() => this.rows.redraw(), showError);
  }

  private async searchGoals(): Promise<void> {
    const { words, workspace } = this;
    const folders = workspace.folders.filter(({ tasks, schedules }) => tasks.size + schedules.size);
    const found = await Promise.all(
      words.map(async (word) => {
        const ids = await Promise.all(folders.map(({ project }) => project.goalsWith(word)));
        return [word, new Set(ids.flat())] as const;
      }),
    );
    if (words === this.words) this.inGoals = new Map(found);
  }

  private matches({ text, row }: Listed): boolean {
    return this.words.every(
      (word) =>
        text.toLowerCase().includes(word) ||
        this.inGoals.get(word)?.has(row.schedule ?? row.task ?? ''),
    );
  }

  private topRows(): Row[] {
    this.redrawWhenPassed(Date.now());
    const listed = this.workspace.folders
      .flatMap((folder) => this.listedIn(folder))
      .filter((each) => this.matches(each))
      .sort(byUrgency);
    const [due, others] = partition(listed, ({ rank }) => rank === toReview);
    const [grouped, shown] = [due.slice(0, this.room), others.slice(0, this.room)];
    this.shown = new Map([...grouped, ...shown].map((each) => [each.row.id, each]));
    const hidden = listed.length - this.shown.size;
    const group = reviewGroup(
      grouped.map(({ row }) => row),
      due.length,
    );
    for (const { row } of grouped) row.parent = group;
    setTimeout(() => this.revealMoved());
    return [
      ...problemRows(this.workspace),
      ...(due.length > 0 ? [group] : []),
      ...shown.map(({ row }) => row),
      ...(hidden ? [moreRow(hidden)] : []),
    ];
  }

  private revealMoved(): void {
    const row = this.shown.get(this.moved ?? '')?.row;
    this.moved = undefined;
    if (row) this.rows.reveal(row);
  }

  /** No runner tells of a paused schedule's time passing. Timers stand still in sleep, so the clock is read each minute. */
  private redrawWhenPassed(drawnAt: number): void {
    clearTimeout(this.timer);
    const times = this.workspace.folders
      .flatMap(({ schedules }) => [...schedules.values()])
      .flatMap(({ phase, nextAt = 0 }) => (phase === 'paused' && nextAt > drawnAt ? nextAt : []));
    if (times.length === 0) return;
    const wait = Math.min(...times) - Date.now();
    if (wait <= 0) this.redraw();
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

  private update({ id, row: task, parts }: TaskChange): void {
    if (!parts.row && !parts.steps) return;
    const folder = this.workspace.findFolderOf(id);
    const schedule = folder?.schedules.get(task?.schedule ?? '');
    const rank = folder && schedule ? scheduleStatus(folder, schedule).rank : task && placeOf(task);
    const shown = this.shown.get(schedule?.id ?? id);
    const isInTwoPlaces =
      schedule && (this.shown.has(`review ${id}`) || (task && isToReview(task)));
    const staysInPlace = shown && shown.rank === rank && this.words.length === 0 && !isInTwoPlaces;
    const [selected, ...more] = this.rows.view.selection;
    if (shown?.rank !== rank && selected?.id === id && more.length === 0) this.moved = id;
    if (staysInPlace) this.rows.redraw(shown.row);
    else this.redraw();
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
