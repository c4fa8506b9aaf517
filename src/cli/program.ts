// What every command shares: the global options, the help, and how a failure ends it.

import { CommanderError } from 'commander';
import { version } from '../../package.json';
import { failureOf } from '../engine/api/errors';
import { HostedCommand } from './define';
import { Exit, exitStatus } from './exit';
import type { Host } from './host';
import { remedyFor } from './remedies';
import { safe } from './safe-text';
import { terminalOn } from './terminal';

const statuses = `
Exit status:
  0    Ready, or the command did what was asked
  1    an error, or a failed check
  2    wrong usage
  3    the task needs you, and there is no terminal to ask at
  4    stopped, or accepted with open blockers
  130  Ctrl+C, which pauses the task`;

/** Runs the host's call with the commands that `define` adds. */
export async function runProgram(
  host: Host,
  define: (program: HostedCommand) => void,
): Promise<void> {
  const program = newProgram(host);
  define(program);
  await program
    .parseAsync(host.args, { from: 'user' })
    .catch((error: unknown) => host.setExitStatus(reportFailure(host, error)));
}

/** The first word after the global options. */
export function commandIn(args: string[]): string | undefined {
  const isGlobal = (word: string, index: number): boolean =>
    ['-C', '--json', '--trust'].includes(word) || args[index - 1] === '-C';
  return args.find((word, index) => !isGlobal(word, index));
}

function newProgram(host: Host): HostedCommand {
  const { stdout, stderr } = host;
  return new HostedCommand(host, 'taskwright')
    .configureOutput({
      writeOut: (text) => stdout.write(text),
      writeErr: (text) => stderr.write(text),
      getOutHelpWidth: () => stdout.columns ?? 80,
      getErrHelpWidth: () => stderr.columns ?? 80,
    })
    .description(
      'State a goal. Agents plan it and carry it out. You get back either a Ready result whose checks pass, or the exact question that needs your decision.',
    )
    .version(version)
    .option('-C <folder>', 'act on this folder, and not the current one')
    .option('--json', 'print the result as one JSON value')
    .option('--trust', 'trust this folder from now on, and run the commands in its .taskwright')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("Add --help to see the command's usage.")
    .exitOverride()
    .examples(
      'taskwright demo',
      'taskwright run "Fix the cart total" --check "npm test"',
      'taskwright list',
      'taskwright answer k3f 2 --wait',
      'taskwright commit k3f --branch fix/cart-total',
    )
    .addHelpText('after', statuses);
}

/** Returns the exit status. */
function reportFailure(host: Host, error: unknown): number {
  const { colors, printJson, say } = terminalOn(host, host.installation.env);
  const failure = failureOf(error);
  const printError = (code: string): void => {
    if (host.args.includes('--json')) printJson({ error: { ...failure, code } });
  };
  // Commander has printed its own message.
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) return exitStatus.done;
    printError('invalid');
    return exitStatus.wrongCall;
  }
  printError(error instanceof Exit ? error.code : failure.code);
  say(`${colors.red('error:')} ${safe(failure.message)}`);
  const remedy = remedyFor(failure.code);
  if (remedy) say(remedy);
  if (error instanceof Exit) return error.status;
  return Object.keys(failure.fields).length > 0 ? exitStatus.wrongCall : exitStatus.failed;
}
