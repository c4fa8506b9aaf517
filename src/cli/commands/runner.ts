import fs from 'node:fs';
import path from 'node:path';
import { logFile } from '../../engine/api/client';
import { runnerFacts } from '../../engine/api/text';
import type { Context } from '../context';
import { type HostedCommand, wholeNumber } from '../define';
import { exitStatus } from '../exit';
import { safe } from '../safe-text';
import { table } from '../tables';

export function defineRunner(program: HostedCommand): void {
  const runner = program
    .command('runner')
    .description("look at or stop the background process that runs this folder's tasks")
    .examples('taskwright runner status', 'taskwright runner log -n 200');

  runner
    .command('status')
    .description('say whether the runner is running, and what it is doing')
    .handleQuery(async (context) => {
      const status = await context.runner.status();
      const afterLogin = context.machine.hasLoginService();
      context.result(
        { running: status !== undefined, ...status, afterLogin },
        status
          ? table(context.terminal, undefined, runnerFacts(status, afterLogin))
          : 'No runner is running for this folder. One starts when it is needed.',
      );
    });

  runner
    .command('start')
    .description('start the runner, so that schedules run')
    .option('--scheduled', 'start the runners of all folders that have active schedules')
    .handle(async (context, { scheduled }: { scheduled?: boolean }) => {
      if (scheduled) return startScheduled(context);
      await context.runner.connect();
      context.result({ running: true, ...(await context.runner.status()) });
      context.terminal.sayDone(
        'The runner is up. It exits when nothing runs and nothing is scheduled.',
      );
    });

  runner
    .command('stop')
    .description('stop the runner; running tasks are interrupted until you resume them')
    .handle(async (context) => {
      const { sayDone, warn } = context.terminal;
      const status = await context.runner.status();
      const stopped = await context.runner.stop();
      context.result({ stopped });
      sayDone(stopped ? 'The runner has stopped.' : 'No runner was running.');
      if (status?.working)
        warn("The runner's tasks were interrupted. They wait until you resume them.");
      if (status?.followedPullRequests)
        context.terminal.warn('No pull request is followed until the runner starts again.');
      if (status?.activeSchedules)
        warn('Schedules do not run until you next use Taskwright in this folder.');
    });

  runner
    .command('log')
    .description("print the end of the runner's log")
    .option('-n, --lines <count>', 'how many lines', wholeNumber, 100)
    .handleQuery((context, { lines: most }: { lines: number }) => {
      const file = path.join(context.root, logFile);
      const parts = [`${file}.1`, file].filter((each) => fs.existsSync(each));
      const text = parts.map((each) => fs.readFileSync(each, 'utf8')).join('');
      const lines = text.split('\n').slice(-most - 1, -1);
      context.result({ file, lines }, safe(lines.join('\n')));
      if (!text) context.terminal.say('No runner has run for this folder yet.');
    });

  runner
    .command('install')
    .description('add a service for your user that runs schedules after each login')
    .handle(async (context) => {
      const { say, sayDone } = context.terminal;
      const file = await context.machine.installLoginService();
      context.result({ file });
      sayDone(`Schedules will run after you log in. The service is ${file}`);
      say(
        "The service gets your PATH but none of your shell's other variables, so sign in to OpenCode or put keys in its config.",
      );
    });

  runner
    .command('uninstall')
    .description('remove the login service')
    .handle(async (context) => {
      const removed = await context.machine.uninstallLoginService();
      context.result({ removed });
      context.terminal.sayDone(removed ? 'The service is removed.' : 'There was no service.');
    });
}

/** A folder that has gone must not fail the service, which would end the other runners. */
async function startScheduled(context: Context): Promise<number> {
  const { say, sayDone, warn } = context.terminal;
  const outcomes = await context.machine.startScheduled();
  context.result(outcomes);
  for (const { folder, problem } of outcomes) {
    if (problem) warn(`${folder}: ${problem}`);
    else sayDone(`The runner of ${safe(folder)} is up.`);
  }
  if (outcomes.length === 0) say('No folder has an active schedule.');
  return exitStatus.done;
}
