import { LRUCache } from 'lru-cache';
import * as vscode from 'vscode';
import type { Row } from './rows';

const mostCommands = 5000;

/**
 * Turns one view's rows into tree items. VS Code forgets a command's arguments whenever its row is
 * refreshed, so a click on a running task could fail. Each row gets a command that needs none.
 */
export class RowItems implements vscode.Disposable {
  /** By row. The one that was shown least recently gives way. */
  private readonly commands = new LRUCache<
    string,
    { registration: vscode.Disposable; target: vscode.Command }
  >({
    max: mostCommands,
    dispose: ({ registration }) => void registration.dispose(),
    noDisposeOnSet: true,
  });

  private readonly fetches = new Map<string, unknown>();

  constructor(private readonly view: string) {}

  dispose(): void {
    this.commands.clear();
  }

  /** A fetch that a redraw has overtaken would claim its rows' ids for good, so it returns none. Another follows. */
  async childrenOf(row: Row): Promise<Row[]> {
    const fetch = row.children?.();
    this.fetches.set(row.id, fetch);
    const children = await fetch;
    if (this.fetches.get(row.id) !== fetch) return [];
    this.fetches.delete(row.id);
    return children ?? [];
  }

  isFetching(row: string): boolean {
    return this.fetches.has(row);
  }

  of(row: Row): vscode.TreeItem {
    this.fetches.delete(row.id);
    const { command, ...item } = row.item();
    return { ...item, id: row.id, command: command && this.withoutArguments(row.id, command) };
  }

  private withoutArguments(row: string, target: vscode.Command): vscode.Command {
    const command = `_${this.view}.open ${row}`;
    const registration =
      this.commands.get(row)?.registration ??
      vscode.commands.registerCommand(command, () => this.run(row));
    this.commands.set(row, { registration, target });
    return { title: target.title, command };
  }

  private run(row: string): unknown {
    const target = this.commands.peek(row)?.target;
    return (
      target &&
      vscode.commands.executeCommand(target.command, ...((target.arguments ?? []) as unknown[]))
    );
  }
}
