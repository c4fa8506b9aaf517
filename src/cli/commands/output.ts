import { Refusal } from '../../engine/api/errors';
import { listed, paragraphs, shorten } from '../../engine/api/text';
import type { RunView } from '../../engine/api/views';
import type { Context } from '../context';
import type { HostedCommand } from '../define';
import { Exit } from '../exit';
import { reportText } from '../follow';
import { table } from '../tables';
import { line } from '../task-text';

export function defineOutput(program: HostedCommand): void {
  program
    .command('output')
    .description("print what a task's checks printed in their latest run")
    .argument('<id>')
    .argument('[check...]', 'only this check: a part of its command, or a number from --list')
    .option('--list', 'list every command that ran for the task, with its number')
    .examples('taskwright output k3f', 'taskwright output k3f lint', 'taskwright output k3f --list')
    .handleQuery(output);
}

async function output(
  context: Context,
  id: string,
  words: string[],
  { list }: { list?: boolean },
): Promise<void> {
  const task = (await context.task(id)).id;
  const runs = await context.project.runs(task);
  if (list) return printList(context, runs);
  const checks = runs.filter(({ isLatestOfCheck }) => isLatestOfCheck);
  const seeAll = `See every command with: ${context.hint(`output ${task} --list`)}`;
  const typed = words.join(' ').trim();
  const chosen = typed ? runsMeant(runs, checks, typed) : checks;
  if (chosen.length === 0) {
    const problem = typed ? `No command of this task matches "${typed}".` : 'No check has run yet.';
    throw new Refusal('not-found', `${problem} ${seeAll}`);
  }
  const outputs = await Promise.all(
    chosen.map(async (run) => ({ run, ...(await context.project.output(task, run.number)) })),
  );
  context.result(
    outputs.map(({ run, text }) => ({ ...jsonOf(run), output: text })),
    reportText(context, paragraphs(...outputs.map(({ markdown }) => markdown))),
  );
}

function runsMeant(runs: RunView[], checks: RunView[], typed: string): RunView[] {
  if (/^\d+$/.test(typed)) return runs.filter(({ number }) => number === Number(typed));
  const exact = checks.filter(({ command }) => command === typed);
  const partly = checks.filter(({ command }) => command.includes(typed));
  if (exact.length === 0 && partly.length > 1) {
    const all = listed(partly.map(({ command }) => shorten(command, 60)));
    throw new Exit('wrongCall', `"${typed}" is part of more than one check: ${all}.`);
  }
  const others = runs.filter(({ command }) => command.includes(typed)).slice(-1);
  return [exact, partly, others].find((found) => found.length > 0) ?? [];
}

function printList(context: Context, runs: RunView[]): void {
  const rows = runs.map(({ number, command, facts }) => [
    String(number),
    shorten(line(command), 60),
    line(facts),
  ]);
  const text =
    rows.length > 0 ? table(context.terminal, ['NUMBER', 'COMMAND', 'RESULT'], rows) : '';
  context.result(runs.map(jsonOf), text);
  if (rows.length === 0) context.terminal.say('No command has run for this task.');
}

function jsonOf({ number, command, passed, facts }: RunView): object {
  return { number, command, passed, facts };
}
