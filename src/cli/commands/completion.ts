import fs from 'node:fs';
import { Argument, type Command, type Option } from 'commander';
import { dotted, shorten } from '../../engine/api/text';
import { completionScripts } from '../completion-scripts';
import { Context } from '../context';
import type { HostedCommand } from '../define';
import { line } from '../task-text';

type Choice = [word: string, description?: string];

export function defineCompletion(program: HostedCommand): void {
  program
    .command('completion')
    .description("print a shell's script for completing commands, options and ids")
    .addArgument(new Argument('<shell>').choices(Object.keys(completionScripts)))
    .examples(
      `echo 'eval "$(taskwright completion bash)"' >> ~/.bashrc`,
      `echo 'eval "$(taskwright completion zsh)"' >> ~/.zshrc`,
      'taskwright completion fish > ~/.config/fish/completions/taskwright.fish',
    )
    .handleQuery((context, shell: keyof typeof completionScripts) =>
      context.terminal.print(completionScripts[shell]),
    );

  program
    .command('__complete', { hidden: true })
    .argument('[words...]', 'the words typed so far; the last is the one under the cursor')
    .handleQuery(async (context, words: string[]) => {
      const start = words.at(-1) ?? '';
      const choices = await choicesAfter(context, placeAfter(program, words.slice(0, -1)), start);
      const lines = choices
        .filter(([word]) => word.startsWith(start))
        .map(([word, description = '']) => `${word}\t${shorten(line(description), 80)}`);
      context.terminal.print(lines.join('\n'));
    });
}

/** Where on a command line the cursor is. */
interface Place {
  command: HostedCommand;
  /** The command's arguments so far. */
  given: string[];
  /** The option whose value comes next. */
  option?: Option;
  folder?: string;
}

function placeAfter(program: HostedCommand, words: string[]): Place {
  const place: Place = { command: program, given: [] };
  // bash makes a word of the "=" in --option=value.
  for (const word of words.filter((each) => each !== '=')) {
    const { command, option, given } = place;
    place.option = undefined;
    const subcommand = command.commands.find((each) =>
      [each.name(), ...each.aliases()].includes(word),
    );
    if (option) place.folder = option.short === '-C' ? word : place.folder;
    else if (word.startsWith('-'))
      place.option = optionsOf(command).find(
        ({ long, short, required }) => required && (long === word || short === word),
      );
    else if (subcommand) place.command = subcommand as HostedCommand;
    else given.push(word);
  }
  return place;
}

async function choicesAfter(context: Context, place: Place, start: string): Promise<Choice[]> {
  const { command, given, option } = place;
  const plain = (words: readonly string[] = []): Choice[] => words.map((word) => [word]);
  if (option?.long === '--follow-up') return ids(context, place, start);
  if (option) return plain(option.argChoices);
  if (start.startsWith('-'))
    return optionsOf(command).map(({ long, short = '', description }) => [
      long ?? short,
      description,
    ]);
  if (command.commands.length > 0)
    return command
      .createHelp()
      .visibleCommands(command)
      .map((each) => [each.name(), each.description()]);
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[given.length] ?? (last?.variadic ? last : undefined);
  return argument?.name() === 'id' ? ids(context, place, start) : plain(argument?.argChoices);
}

function optionsOf(command: Command): Option[] {
  const help = command.createHelp();
  const own = help.visibleOptions(command);
  return [...own, ...help.visibleGlobalOptions(command)];
}

/** The folder's own ids, or those of all folders if none of its own fits. No runner is started. */
async function ids(
  outer: Context,
  { command, given, folder }: Place,
  start: string,
): Promise<Choice[]> {
  const isFolder = folder !== undefined && fs.existsSync(outer.pathOf(folder));
  const { directory: here } = isFolder ? new Context(outer.host, { C: folder }) : outer;
  const all =
    command.kindOfId === 'schedules'
      ? outer.allProjects.schedules()
      : (await outer.allProjects.list()).flatMap(({ tasks, directory, isMissing }) =>
          tasks.flatMap((task) => (isMissing ? [] : { ...task, directory })),
        );
  const fitting = all.filter(({ id }) => id.startsWith(start) && !given.includes(id));
  const own = fitting.filter(({ directory }) => directory === here);
  return (own.length > 0 ? own : fitting).map(({ id, title, status }) => [
    id,
    dotted(title, status),
  ]);
}
