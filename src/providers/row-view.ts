import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { RowItems } from './row-items';
import type { Row } from './rows';

export interface RowSource {
  /** Never asynchronous, so that two fetches of the top rows cannot overlap. */
  topRows(): Row[];
  /** May change a row's item as it is drawn. */
  adapt?(row: Row, item: vscode.TreeItem): vscode.TreeItem;
}

/** VS Code acts on a change at once only if the last one is more than 200 ms ago. */
const quietMs = 220;
const top = '';

/**
 * A tree view of rows. At each redraw the extension host forgets the rows, until the window asks for
 * them again, and a menu's command that arrives meanwhile gets no row. Over a slow connection that
 * is seconds. So each redraw of a remote window also reveals a row that does not exist, and the
 * search for it has the extension host fetch the real ones at once.
 */
export class RowView implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  readonly view: vscode.TreeView<Row>;
  private readonly items: RowItems;
  /** By the id of each expanded row, and of the top: the rows that were last drawn under it. */
  private readonly children = new Map<string, Row[]>();
  /** The rows that do not exist, each with the way to the parent under which it is looked for. */
  private readonly decoys = new WeakMap<Row, () => Promise<Row | undefined>>();
  private readonly due = new Set<Row | undefined>();
  private readonly reveals: (() => Promise<void>)[] = [];
  private isRedrawing = false;

  constructor(
    id: string,
    private readonly source: RowSource,
    options: Omit<vscode.TreeViewOptions<Row>, 'treeDataProvider'> = {},
  ) {
    this.items = new RowItems(id);
    this.view = vscode.window.createTreeView(id, { ...options, treeDataProvider: this });
    this.view.onDidCollapseElement(({ element }) => this.children.delete(element.id));
  }

  dispose(): void {
    this.due.clear();
    for (const each of [this.view, this.changes, this.items]) each.dispose();
  }

  /** Without a row, the whole view. */
  redraw(row?: Row): void {
    if (vscode.env.remoteName === undefined) return this.changes.fire(row && [row]);
    this.due.add(row);
    if (!this.isRedrawing) void this.redrawDue();
  }

  /** Comes after the redraws that were asked for before it. Nothing happens if the row has gone by then. */
  reveal(row: Row, options?: { expand?: boolean; select?: boolean }): void {
    const reveal = (): Promise<void> =>
      Promise.resolve(this.view.reveal(row, options)).catch(() => {});
    if (!this.view.visible) return;
    if (this.isRedrawing) this.reveals.push(reveal);
    else void reveal();
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const item = this.items.of(row);
    return this.source.adapt?.(row, item) ?? item;
  }

  getChildren(parent?: Row): Row[] | Promise<Row[]> {
    const keep = (rows: Row[]): Row[] => {
      this.children.set(parent?.id ?? top, rows);
      return rows;
    };
    return parent ? this.items.childrenOf(parent).then(keep) : keep(this.source.topRows());
  }

  /** Of the real rows, only top rows and those that know their parent can be revealed. */
  getParent(row: Row): Promise<Row | undefined> | Row | undefined {
    return this.decoys.get(row)?.() ?? row.parent;
  }

  async resolveTreeItem(item: vscode.TreeItem, row: Row): Promise<vscode.TreeItem> {
    return { ...item, tooltip: item.tooltip ?? (await row.tooltip?.()) };
  }

  private async redrawDue(): Promise<void> {
    this.isRedrawing = true;
    while (this.due.size + this.reveals.length > 0) {
      const rows = this.due.has(undefined) ? undefined : ([...this.due] as Row[]);
      const reveals = this.reveals.splice(0);
      this.due.clear();
      // A reveal waits for the redraws that came before it, so these must come first.
      const isShown = this.view.visible && this.children.has(top);
      const fetched = isShown && this.fetchAgain([], afterPendingPromises);
      this.changes.fire(rows);
      await fetched;
      for (const reveal of reveals) await reveal();
      await sleep(quietMs);
    }
    this.isRedrawing = false;
  }

  /** Has the rows under `path`, and those under each that is expanded, fetched once `ready` resolves. */
  private fetchAgain(path: string[], ready: () => Promise<unknown>): Promise<unknown> {
    const decoy: Row = { id: 'decoy', item: () => ({ label: '' }) };
    this.decoys.set(decoy, () => ready().then(() => this.rowAt(path)));
    const fetched = Promise.resolve(this.view.reveal(decoy)).catch(() => {});
    const expanded = (this.children.get(path.at(-1) ?? top) ?? []).filter(({ id }) =>
      this.children.has(id),
    );
    return Promise.all([
      fetched,
      ...expanded.map(({ id }) => this.fetchAgain([...path, id], () => fetched)),
    ]);
  }

  /** Undefined if the window is fetching it already, since a second fetch would overtake that one. */
  private rowAt(path: string[]): Row | undefined {
    if (path.some((id) => this.items.isFetching(id))) return undefined;
    const rows = path.map((id, depth) =>
      this.children.get(path[depth - 1] ?? top)?.find((row) => row.id === id),
    );
    return rows.includes(undefined) ? undefined : rows.at(-1);
  }
}

/** VS Code forgets the rows in a promise's callback, and those all run before the next tick. */
function afterPendingPromises(): Promise<void> {
  return new Promise((resolve) => process.nextTick(resolve));
}
