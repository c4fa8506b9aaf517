// The `taskwright` command. No other file of the command line uses `process`.

import {
  homeOf,
  leaveSnap,
  loadBundle,
  openAllProjects,
  openMachine,
  openRunner,
  undoSnap,
} from '../engine/api/client';
import { failureOf } from '../engine/api/errors';
import type * as commands from './commands';
import { defineList, listNames } from './commands/list';
import { exitStatus } from './exit';
import type { Host } from './host';
import { Interrupts } from './interrupts';
import { commandIn, runProgram } from './program';
import { terminalOn } from './terminal';

const { stdin, stdout, stderr } = process;
const env = undoSnap(process.env);
const host: Host = {
  args: process.argv.slice(2),
  cwd: '.',
  installation: { dist: __dirname, home: homeOf(env), env },
  stdin,
  stdout,
  stderr,
  childStdio: 'inherit',
  clock: {
    now: Date.now,
    after(ms, action) {
      const timer = setTimeout(action, ms);
      return () => clearTimeout(timer);
    },
  },
  interrupts: new Interrupts(() => process.exit(exitStatus.interrupted)),
  // The prompts come from the commands' bundle, so that `list` does not load their library.
  prompts: (signal) => loadCommands().terminalPrompts({ input: stdin, output: stderr, signal }),
  setExitStatus: (status) => void (process.exitCode = status),
  openRunner,
  openMachine,
  openAllProjects,
};

process.on('SIGINT', () => host.interrupts.fire());
// A reader such as `head` may leave early.
for (const stream of [stdout, stderr]) stream.on('error', () => {});

void run();

async function run(): Promise<void> {
  const problems = await leaveSnap(host.installation).catch((error: unknown) => [failureOf(error)]);
  for (const { message } of problems) terminalOn(host, env).warn(message);
  // Scripts and shell prompts call `list` often, and loading the others would take longer than it does.
  if (listNames.includes(commandIn(host.args) ?? '')) await runProgram(host, defineList);
  else await loadCommands().run(host);
}

function loadCommands(): typeof commands {
  return loadBundle(__dirname, 'commands');
}
