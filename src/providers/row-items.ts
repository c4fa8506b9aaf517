import * as vscode from 'vscode';
import type { Row } from './rows';

const mostCommands = 5000;

/**
 * Turns one view's rows into tree items. VS Code forgets a command's arguments whenever its row is
 * refreshed, so a click on a running task could fail. Each row gets a command that needs none.
 */
export class RowItems implements vscode.Disposable {
  /** By row, the least recently shown first. */
  private readonly commands = new Map<
    string,
    { registration: vscode.Disposable; target: vscode.Command }
  >();

  constructor(private readonly view: string) {}

  dispose(): void {
    for (const { registration } of this.commands.values()) registration.dispose();
  }

  of(row: Row): vscode.TreeItem {
    const { command, ...item } = row.item();
    return { ...item, id: row.id, command: command && this.withoutArguments(row.id, command) };
  }

  private withoutArguments(row: string, target: vscode.Command): vscode.Command {
    const command = `_${this.view}.open ${row}`;
    const registration =
      this.commands.get(row)?.registration ??
      vscode.commands.registerCommand(command, () => this.run(row));
    this.commands.delete(row);
    this.commands.set(row, { registration, target });
    for (const [oldest, entry] of this.commands) {
      if (this.commands.size <= mostCommands) break;
      entry.registration.dispose();
      this.commands.delete(oldest);
    }
    return { title: target.title, command };
  }

  private run(row: string): unknown {
    const target = this.commands.get(row)?.target;
    return (
      target &&
      vscode.commands.executeCommand(target.command, ...((target.arguments ?? []) as unknown[]))
    );
  }
}
