import type * as vscode from 'vscode';
import { browseCommands } from './browse';
import { changeCommands } from './changes';
import { checkCommands } from './checks';
import { controlCommands } from './control';
import { createCommands } from './create';
import { defaultsCommands } from './defaults';
import { deleteCommands } from './delete';
import { inboxCommands } from './inbox';
import { registerCommands, type Services } from './registry';
import { scheduleCommands } from './schedules';
import { setupCommands } from './setup';

const groups = [
  browseCommands,
  changeCommands,
  checkCommands,
  controlCommands,
  createCommands,
  defaultsCommands,
  deleteCommands,
  inboxCommands,
  scheduleCommands,
  setupCommands,
];

export function registerAllCommands(services: Services): vscode.Disposable[] {
  return groups.flatMap((group) => registerCommands(group(services), services.workspace.log));
}
