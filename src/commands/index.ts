import { browseCommands } from './browse';
import { changeCommands } from './changes';
import { checkCommands } from './checks';
import { controlCommands } from './control';
import { createCommands } from './create';
import { defaultsCommands } from './defaults';
import { deleteCommands } from './delete';
import { inboxCommands } from './inbox';
import type { Commands, Services } from './registry';
import { runnerCommands } from './runner';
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
  runnerCommands,
  scheduleCommands,
  setupCommands,
];

export function allCommands(services: Services): Commands {
  return Object.fromEntries(groups.flatMap((group) => Object.entries(group(services))));
}
