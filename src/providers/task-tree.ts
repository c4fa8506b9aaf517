import * as vscode from 'vscode';
import { stepStates } from '../engine/tasks/state';
import type { TaskSummary } from '../engine/tasks/summary';
import { problemRows } from './problem-rows';
import { inOrder, rankOf, type Row, statusOf, stepItem, taskItem } from './rows';
import type { TaskChange, Workspace } from './workspace';

/** Tasks and their steps. Rows have stable ids, so selection and expansion survive a refresh. */
export class TaskTree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<Row | undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly view: vscode.TreeView<Row>;
  private readonly subscriptions: vscode.Disposable[];
  /** The task rows that are shown, so that a change refreshes one row unless it moves. */
  private readonly shown = new Map<string, { row: Row; rank: number }>();
  private words: string[] = [];

  constructor(private readonly workspace: Workspace) {
    this.view = vscode.window.createTreeView('taskwright.tasks', {
      treeDataProvider: this,
      showCollapseAll: true,
    });
    this.subscriptions = [
      this.view,
      this.changes,
      workspace.onDidChangeBroadly(() => this.changes.fire(undefined)),
      workspace.onDidChangeTask((change) => this.follow(change)),
    ];
  }

  dispose(): void {
    for (const subscription of this.subscriptions) subscription.dispose();
  }

  get filter(): string {
    return this.words.join(' ');
  }

  set filter(text: string) {
    this.words = text.toLowerCase().split(/\s+/).filter(Boolean);
    this.view.description = this.filter && `matching “${this.filter}”`;
    void vscode.commands.executeCommand('setContext', 'taskwright.filtered', this.words.length > 0);
    this.changes.fire(undefined);
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return { ...row.item(), id: row.id };
  }

  getChildren(parent?: Row): Row[] {
    if (parent) return parent.children?.() ?? [];
    this.shown.clear();
    const tasks = inOrder(
      this.workspace
        .summaries()
        .filter((summary) => this.matches(`${summary.title} ${statusOf(summary)}`)),
    );
    return [...problemRows(this.workspace), ...tasks.map((summary) => this.taskRow(summary))];
  }

  private matches(text: string): boolean {
    return this.words.every((word) => text.toLowerCase().includes(word));
  }

  private taskRow(summary: TaskSummary): Row {
    const { id } = summary;
    const { local, name } = this.workspace.folderOf(id);
    const { tasks } = local.project;
    const row: Row = {
      id,
      task: id,
      item: () =>
        taskItem(
          tasks.summary(id) ?? summary,
          !local.shared,
          this.workspace.folders.length > 1 ? name : undefined,
        ),
      children: () => {
        const task = tasks.find(id);
        if (!task) return [];
        const states = stepStates(task);
        return task.steps.map((step) => ({
          id: `${id} ${step.key}`,
          task: id,
          step: step.key,
          item: () => stepItem(id, step, states.get(step.key) ?? 'waiting'),
        }));
      },
    };
    this.shown.set(id, { row, rank: rankOf(summary) });
    return row;
  }

  private follow({ id, events, summaryChanged }: TaskChange): void {
    if (!summaryChanged && !events.some(({ type }) => type.startsWith('step'))) return;
    const summary = this.workspace.findFolderOf(id)?.local.project.tasks.summary(id);
    const shown = this.shown.get(id);
    const staysInPlace = summary && shown?.rank === rankOf(summary) && this.words.length === 0;
    this.changes.fire(staysInPlace ? shown.row : undefined);
  }
}
