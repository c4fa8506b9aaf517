// The entry point of the bundle that has every command.

import type { HostedCommand } from '../define';
import type { Host } from '../host';
import { runProgram } from '../program';
import { defineAllow } from './allow';
import { defineApply } from './apply';
import { defineAway } from './away';
import { defineBranch } from './branch';
import { defineCheck } from './check';
import { defineCompletion } from './completion';
import { defineConfig } from './config';
import { defineControls } from './control';
import { defineDelete } from './delete';
import { defineDemo } from './demo';
import { defineDoctor } from './doctor';
import { defineEdit } from './edit';
import { defineInit } from './init';
import { defineLand } from './land';
import { defineList } from './list';
import { defineLog } from './log';
import { defineMcp } from './mcp';
import { defineOutput } from './output';
import { definePullRequest } from './pull-request';
import { defineReading } from './read';
import { defineReview } from './review';
import { defineRun } from './run';
import { defineRunner } from './runner';
import { defineSandbox } from './sandbox';
import { defineSchedule } from './schedule';
import { defineSignIn } from './sign-in';
import { defineUndo } from './undo';
import { defineUsage } from './usage';

export { terminalPrompts } from '../prompts';

const groups = {
  'Tasks:': [
    defineRun,
    defineList,
    defineAway,
    defineReading,
    defineLog,
    defineOutput,
    defineControls,
    defineEdit,
    defineDelete,
  ],
  'Results:': [
    defineReview,
    defineAllow,
    defineApply,
    defineUndo,
    defineLand,
    defineBranch,
    definePullRequest,
    defineCheck,
  ],
  'In the background:': [defineSchedule, defineUsage, defineRunner, defineMcp],
  'Setting up:': [
    defineDemo,
    defineInit,
    defineDoctor,
    defineSandbox,
    defineSignIn,
    defineConfig,
    defineCompletion,
  ],
};

export function run(host: Host): Promise<void> {
  return runProgram(host, defineAll);
}

function defineAll(program: HostedCommand): void {
  for (const [heading, definitions] of Object.entries(groups)) {
    program.commandsGroup(heading);
    for (const define of definitions) define(program);
  }
  program.helpCommand(true);
}
