// The entry point of the bundle that has every command.

import type { HostedCommand } from '../define';
import type { Host } from '../host';
import { runProgram } from '../program';
import { defineAllow } from './allow';
import { defineApply } from './apply';
import { defineBranch } from './branch';
import { defineCheck } from './check';
import { defineConfig } from './config';
import { defineControls } from './control';
import { defineDemo } from './demo';
import { defineDoctor } from './doctor';
import { defineInit } from './init';
import { defineLand } from './land';
import { defineList } from './list';
import { definePullRequest } from './pull-request';
import { defineReading } from './read';
import { defineReview } from './review';
import { defineRun } from './run';
import { defineRunner } from './runner';
import { defineSandbox } from './sandbox';
import { defineSchedule } from './schedule';
import { defineSignIn } from './sign-in';
import { defineUsage } from './usage';

export { terminalPrompts } from '../prompts';

const groups = {
  'Tasks:': [defineRun, defineList, defineReading, defineControls],
  'Results:': [
    defineReview,
    defineAllow,
    defineApply,
    defineLand,
    defineBranch,
    definePullRequest,
    defineCheck,
  ],
  'In the background:': [defineSchedule, defineUsage, defineRunner],
  'Setting up:': [defineDemo, defineInit, defineDoctor, defineSandbox, defineSignIn, defineConfig],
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
