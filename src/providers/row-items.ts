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

  constructor(private readonly view: string) {}

  dispose(): void {
    this.commands.clear();
  }

  async of(row: Row): Promise<vscode.TreeItem> {
    const { command, ...item } = await row.item();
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
