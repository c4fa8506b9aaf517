import { applyCommands } from './apply';
import { branchCommands } from './branch';
import { browseCommands } from './browse';
import { checkCommands } from './checks';
import { controlCommands } from './control';
import { createCommands } from './create';
import { createFromCommands } from './create-from';
import { defaultsCommands } from './defaults';
import { deleteCommands } from './delete';
import { inboxCommands } from './inbox';
import { landCommands } from './land';
import type { Commands, Services } from './registry';
import { mergeCommands } from './merge';
import { otherProjectCommands } from './other-projects';
import { pullRequestCommands } from './pull-request';
import { quickTaskCommands } from './quick-task';
import { repositoryCommands } from './repository';
import { reviewCommands } from './review';
import { runnerCommands } from './runner';
import { scheduleCommands } from './schedules';
import { setupCommands } from './setup';
import { startCommands } from './start';
import { steerCommands } from './steer';
import { undoCommands } from './undo';

const groups = [
  applyCommands,
  branchCommands,
  browseCommands,
  checkCommands,
  controlCommands,
  createCommands,
  createFromCommands,
  defaultsCommands,
  deleteCommands,
  inboxCommands,
  landCommands,
  mergeCommands,
  otherProjectCommands,
  pullRequestCommands,
  quickTaskCommands,
  repositoryCommands,
  reviewCommands,
  runnerCommands,
  scheduleCommands,
  setupCommands,
  startCommands,
  steerCommands,
  undoCommands,
];

export function allCommands(services: Services): Commands {
  return Object.fromEntries(groups.flatMap((group) => Object.entries(group(services))));
}
