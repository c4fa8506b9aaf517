// What every command shares: the global options, the help, and how a failure ends it.

import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { failureOf } from '../engine/api/errors';
import { examples } from './define';
import { Exit, exitStatus, interrupt } from './exit';
import { remedyFor } from './remedies';
import { colors, printJson, safe, say } from './terminal';

const statuses = `
Exit status:
  0    Ready, or the command did what was asked
  1    an error, or a failed check
  2    a wrong call
  3    it needs you, and there is no terminal to ask at
  4    stopped, or accepted with open blockers
  130  Ctrl+C, which pauses the task`;

/** Runs the call with the commands that `define` adds. */
export function runProgram(define: (program: Command) => void): void {
  process.on('SIGINT', interrupt);
  // A reader such as `head` may leave early.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  const program = newProgram();
  define(program);
  program.parseAsync().catch((error: unknown) => {
    process.exitCode = fail(error);
  });
}

/** The first word after the global options. */
export function commandIn(args: string[]): string | undefined {
  const isGlobal = (word: string, index: number): boolean =>
    ['-C', '--json', '--trust'].includes(word) || args[index - 1] === '-C';
  return args.find((word, index) => !isGlobal(word, index));
}

function newProgram(): Command {
  return new Command('taskwright')
    .description(
      'State a goal. Agents plan it and carry it out, and you get back Ready, with checks that were seen to pass, or the exact question.',
    )
    .version(version)
    .option('-C <folder>', 'act on this folder, and not the current one')
    .option('--json', 'print the result as one JSON value')
    .option('--trust', 'trust this folder from now on, and run the commands in its .taskwright')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help to see how it is called.')
    .exitOverride()
    .addHelpText(
      'after',
      `${examples(
        'taskwright demo',
        'taskwright run "Fix the cart total" --check "npm test"',
        'taskwright list',
        'taskwright answer k3f 2 --wait',
        'taskwright commit k3f --branch fix/cart-total',
      )}\n${statuses}`,
    );
}

function fail(error: unknown): number {
  const failure = failureOf(error);
  const printError = (code: string): void => {
    if (process.argv.includes('--json')) printJson({ error: { code, message: failure.message } });
  };
  // Commander has said it already.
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
