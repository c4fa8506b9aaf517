import path from 'node:path';
import { type Command, Option } from 'commander';
import { homeOf } from '../engine/api/client';
import { Context, type GlobalOptions } from './context';
import { exitStatus } from './exit';

/** Its arguments, and then its options. It returns the exit status, unless that is 0. */
type Handler<Args extends unknown[]> = (
  context: Context,
  ...args: Args
) => Promise<number | void> | void;

/** Turns a handler into one of Commander's actions. */
export function action<Args extends unknown[]>(
  handle: Handler<Args>,
): (this: Command, ...args: Args) => Promise<void> {
  return async function (...args) {
    const { env } = process;
    const installation = { dist: __dirname, home: homeOf(env), env };
    const context = new Context(installation, this.optsWithGlobals<GlobalOptions>());
    try {
      process.exitCode = (await handle(context, ...args)) ?? exitStatus.done;
    } finally {
      await context.close();
    }
  };
}

/** The same for a command that only the user may give. */
export function userAction<Args extends unknown[]>(
  handle: Handler<Args>,
): (this: Command, ...args: Args) => Promise<void> {
  return action((context, ...args) => {
    context.runner.requireUser();
    return handle(context, ...args);
  });
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  $ ${line}`).join('\n')}`;
}

/** For an option that may be given more than once. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Its paths are from the shell's folder, which the runner does not know. */
export function attachOption(): Option {
  return new Option('--attach <file>', 'an image or a file for the models (repeatable)').argParser(
    (file, earlier?: string[]) => collect(path.resolve(file), earlier),
  );
}
