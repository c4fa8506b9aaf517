import type * as vscode from 'vscode';
import type { Row } from './rows';

const redrawMs = 250;

/** Keeps the rows of running steps up to date. Only one whose text has changed is redrawn. */
export class LiveRows implements vscode.Disposable {
  private readonly rows = new Map<string, { row: Row; shown: unknown }>();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly redraw: (row: Row) => void,
    private readonly isWorking: (task: string) => boolean,
  ) {}

  dispose(): void {
    clearTimeout(this.timer);
  }

  drawn(row: Row, { description }: vscode.TreeItem): void {
    if (row.isLive) this.rows.set(row.id, { row, shown: description });
    else this.rows.delete(row.id);
    this.lookSoon();
  }

  private lookSoon(): void {
    if (this.rows.size > 0) this.timer ??= setTimeout(() => this.look(), redrawMs);
  }

  private look(): void {
    this.timer = undefined;
    for (const [id, each] of this.rows) {
      const { description } = each.row.item();
      if (!this.isWorking(each.row.task ?? '')) this.rows.delete(id);
      else if (description !== each.shown) this.redraw(each.row);
      each.shown = description;
    }
    this.lookSoon();
  }
}
