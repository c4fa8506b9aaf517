import { Command, InvalidArgumentError, Option } from 'commander';
import type { TaskView } from '../engine/api/views';
import { Context, type GlobalOptions } from './context';
import { exitStatus } from './exit';
import type { Host } from './host';
import type { Subject } from './locate';

/** Takes a command's arguments and then its options. Returns the exit status, unless that is 0. */
type Handler<Args extends unknown[]> = (
  context: Context,
  ...args: Args
) => Promise<number | void> | void;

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

  /** Sets the handler of a command that only reads, and that a task's shell may therefore give too. */
  handleQuery<Args extends unknown[]>(handler: Handler<Args>): this {
    return this.action(async (...args) => {
      const context = new Context(this.host, this.optsWithGlobals<GlobalOptions>(), this.subject());
      try {
        this.host.setExitStatus((await handler(context, ...(args as Args))) ?? exitStatus.done);
      } finally {
        await context.close();
      }
    });
  }

  /** Sets the handler of a command that only the user may give. */
  handle<Args extends unknown[]>(handler: Handler<Args>): this {
    return this.handleQuery<Args>((context, ...args) => {
      context.runner.requireUser();
      return handler(context, ...args);
    });
  }

  /** Like `handle`, but the first argument is an id, and the handler gets the task that it names. */
  handleTask<Args extends unknown[]>(
    handler: (context: Context, task: TaskView, ...args: Args) => Promise<number | void>,
  ): this {
    return this.handle(async (context, id: string, ...args: Args) => {
      const task = await context.task(id);
      return handler(context, task, ...args).catch((error: unknown) =>
        context.explainLoss(task.id, error),
      );
    });
  }

  /** What the command's `<id>` names. */
  get kindOfId(): Subject['kind'] {
    return this.parent?.name() === 'schedule' ? 'schedules' : 'tasks';
  }

  examples(...lines: string[]): this {
    return this.addHelpText(
      'after',
      `\nExamples:\n${lines.map((line) => `  $ ${line}`).join('\n')}`,
    );
  }

  /** The ids that were typed, which decide the folder. */
  private subject(): Subject {
    const ids = [
      ...this.registeredArguments.map((argument, index): unknown =>
        argument.name() === 'id' ? this.processedArgs[index] : [],
      ),
      this.getOptionValue('followUp') ?? [],
    ];
    const typed = (ids.flat() as string[]).map((id) => id.trim().toLowerCase());
    return { kind: this.kindOfId, typed };
  }
}

/** For an option that may be given more than once. */
export function collect(value: string, earlier?: string[] | false): string[] {
  return [...(earlier || []), value];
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
