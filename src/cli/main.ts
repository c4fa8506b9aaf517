// The `taskwright` command.

import { loadBundle } from '../engine/api/client';
import { defineList, listNames } from './commands/list';
import { commandIn, runProgram } from './program';

// Scripts and shell prompts call `list` often, and loading the others would take longer than it does.
if (listNames.includes(commandIn(process.argv.slice(2)) ?? '')) runProgram(defineList);
else loadBundle<{ run(): void }>(__dirname, 'commands').run();
