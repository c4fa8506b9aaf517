import { pickBy } from 'lodash-es';
import * as vscode from 'vscode';
import { isOverIn } from '../engine/api/text';
import type { RowView } from './row-view';
import type { Row } from './rows';
import type { Workspace } from './workspace';

const stateKey = 'expanded';
const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

/** Which tasks show their steps: the one that the user is following, unless they have chosen otherwise. */
export class Expansion {
  /** By task: whether the user last expanded or collapsed it. */
  private choices: Record<string, boolean>;
  private followed?: string;
  /** By task. VS Code cannot be told to collapse a row, and takes one with a new id as new. */
  private readonly renewals = new Map<string, number>();

  constructor(
    private readonly rows: RowView,
    private readonly workspace: Workspace,
    private readonly state: vscode.Memento,
  ) {
    this.choices = state.get(stateKey) ?? {};
    rows.view.onDidExpandElement(({ element }) => this.choose(element, true));
    rows.view.onDidCollapseElement(({ element }) => this.choose(element, false));
  }

  adapt(row: Row, item: vscode.TreeItem): vscode.TreeItem {
    const task = taskOf(row);
    if (task === undefined) return item;
    const isOpen = this.choices[task] ?? (task === this.followed && this.isUnfinished(task));
    return {
      ...item,
      id: `${row.id} ${this.renewals.get(task) ?? 0}`,
      collapsibleState: item.collapsibleState && (isOpen ? Expanded : Collapsed),
    };
  }

  /** `row` is the task's, if it is shown. A finished task's steps are no news, so following one changes nothing. */
  follow(task: string, row: Row | undefined): void {
    const { followed: earlier, choices, rows } = this;
    if (task === earlier || !this.isUnfinished(task)) return;
    this.followed = task;
    // A new id would lose the selection, so a row that is in sight is expanded as it is.
    const isInSight = row !== undefined && rows.view.visible;
    const renewed = [earlier ?? [], isInSight ? [] : task].flat().filter((id) => !(id in choices));
    for (const id of renewed) this.renewals.set(id, (this.renewals.get(id) ?? 0) + 1);
    if (renewed.length > 0) rows.redraw();
    if (isInSight && !(task in choices)) rows.reveal(row, { expand: true, select: false });
  }

  private choose(row: Row, isExpanded: boolean): void {
    const task = taskOf(row);
    // VS Code also reports the expansion that `follow` asked for.
    const isOwn = isExpanded && task === this.followed && !(row.id in this.choices);
    if (task === undefined || isOwn) return;
    const kept = pickBy(this.choices, (_, id) => this.workspace.findFolderOf(id));
    this.choices = { ...kept, [task]: isExpanded };
    void this.state.update(stateKey, this.choices);
  }

  private isUnfinished(task: string): boolean {
    const row = this.workspace.findFolderOf(task)?.tasks.get(task);
    return row !== undefined && !row.schedule && !isOverIn(row.state);
  }
}

/** Undefined for the row of a step or a schedule, and for a run in its schedule's history. */
function taskOf({ id, task, isRun }: Row): string | undefined {
  return id === task && !isRun ? task : undefined;
}
