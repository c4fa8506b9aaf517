// Has the window of another project show one of its tasks. VS Code can open a folder, but cannot give
// that window a command, so the command is left in a file for whichever window has the folder.

import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { minute } from '../engine/api/client';
import { invoke } from './messages';
import type { Target } from './rows';
import type { Workspace } from './workspace';

/** Each only shows something, or asks before it acts. */
export const errandCommands = [
  'tasks.focus',
  'openOverview',
  'openSchedule',
  'answer',
  'reviewChanges',
  'land',
] as const;

export interface Errand {
  directory: string;
  command: (typeof errandCommands)[number];
  target: Pick<Target, 'task' | 'tasks' | 'schedule'>;
}

/** A window that opens later than this was not opened by the click. */
const lifetimeMs = 2 * minute;

export class Errands implements vscode.Disposable {
  private readonly subscription = vscode.window.onDidChangeWindowState(
    ({ focused }) => focused && this.take(),
  );

  constructor(
    private readonly workspace: Workspace,
    private readonly folder: string,
  ) {
    setTimeout(() => this.take());
  }

  dispose(): void {
    this.subscription.dispose();
  }

  /** Runs the command in this window if it has the folder, and otherwise in that folder's own. */
  async run(errand: Errand): Promise<void> {
    if (this.workspace.folderAt(errand.directory)) return invoke(errand.command, errand.target);
    fs.mkdirSync(this.folder, { recursive: true });
    fs.writeFileSync(this.file, JSON.stringify({ ...errand, at: Date.now() }));
    await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(errand.directory), {
      forceNewWindow: this.workspace.folders.length > 0,
    });
  }

  private get file(): string {
    return path.join(this.folder, 'errand.json');
  }

  private take(): void {
    let errand: Errand & { at: number };
    try {
      errand = JSON.parse(fs.readFileSync(this.file, 'utf8')) as typeof errand;
      if (!this.workspace.folderAt(errand.directory)) return;
      fs.unlinkSync(this.file);
    } catch {
      // There is none, or another window was quicker.
      return;
    }
    const { at, command, target } = errand;
    if (Date.now() - at < lifetimeMs && errandCommands.includes(command))
      void invoke('tasks.focus').then(() => invoke(command, target));
  }
}
