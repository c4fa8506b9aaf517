import { Command, InvalidArgumentError, Option } from 'commander';
import { Context, type GlobalOptions } from './context';
import { exitStatus } from './exit';
import type { Host } from './host';

/** A command that knows its host, and passes it on to its subcommands. */
export class HostedCommand extends Command {
  constructor(
    readonly host: Host,
    name?: string,
  ) {
    super(name);
  }

  override createCommand(name?: string): HostedCommand {
    return new HostedCommand(this.host, name);
  }
}

/** Takes a command's arguments and then its options. Returns the exit status, unless that is 0. */
type Handler<Args extends unknown[]> = (
  context: Context,
  ...args: Args
) => Promise<number | void> | void;

/** Turns a handler into one of Commander's actions. */
export function action<Args extends unknown[]>(
  handle: Handler<Args>,
): (this: HostedCommand, ...args: Args) => Promise<void> {
  return async function (...args) {
    const context = new Context(this.host, this.optsWithGlobals<GlobalOptions>());
    try {
      this.host.setExitStatus((await handle(context, ...args)) ?? exitStatus.done);
    } finally {
      await context.close();
    }
  };
}

/** An action for a command that only the user may give. */
export function userAction<Args extends unknown[]>(
  handle: Handler<Args>,
): (this: HostedCommand, ...args: Args) => Promise<void> {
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

export function attachOption(): Option {
  return new Option('--attach <file>', 'an image or a file for the models (repeatable)').argParser(
    collect,
  );
}

export function wholeNumber(typed: string): number {
  if (!/^\d+$/.test(typed.trim())) throw new InvalidArgumentError('Give a whole number.');
  return Number(typed);
}
