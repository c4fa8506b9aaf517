import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { startProgram } from '../../engine/adapters/programs';
import { Refusal, refuseWith } from '../../engine/api/errors';
import { decodeText, withoutMargin } from '../../engine/api/text';
import type { TaskView } from '../../engine/api/views';
import type { Context } from '../context';
import { collect, type HostedCommand } from '../define';
import { readText } from '../drafts';
import { Exit } from '../exit';
import { done } from '../results';

interface Options {
  title?: string;
  notes?: string;
  /** These two are false for `--no-check` and `--no-require`. */
  check?: string[] | false;
  require?: string[] | false;
}

export function defineEdit(program: HostedCommand): void {
  program
    .command('edit')
    .description("change a task's goal, title, notes or checks, and keep the rest")
    .argument('<id>')
    .argument(
      '[goal...]',
      'a new goal, or - for standard input; with no goal or option, the goal opens in $EDITOR',
    )
    .option('--title <text>', 'a new title')
    .option('--notes <text>', 'new notes for the coordinator')
    .option(
      '--check <command>',
      "a project check; replaces the task's project checks (repeatable)",
      collect,
    )
    .option('--no-check', 'remove all project checks')
    .option(
      '--require <command>',
      "a required check; replaces the task's required checks (repeatable)",
      collect,
    )
    .option('--no-require', 'remove all required checks')
    .examples(
      'taskwright edit k3f "Fix the cart total, and round it to cents"',
      'taskwright edit k3f --check "npm test" --check "npm run lint"',
    )
    .handleTask(edit);
}

async function edit(
  context: Context,
  task: TaskView,
  words: string[],
  options: Options,
): Promise<void> {
  if (task.refusals.edit && task.can.includes('revise'))
    context.terminal.say(`To ask for changes to its result: ${context.hint(`revise ${task.id}`)}`);
  refuseWith(task.refusals.edit);
  const save = async (goal: string): Promise<void> => {
    const { title = task.title, notes = task.notes, check, require: required } = options;
    const checks = { checks: listOf(check), requiredChecks: listOf(required) };
    const draft = { goal, title, notes, ...checks };
    await context.project.act({ kind: 'edit', task: task.id, draft, revision: task.revision });
    const isTold = task.coordinator !== undefined && (goal !== task.goal || notes !== task.notes);
    await done(
      context,
      task.id,
      `The task is saved.${isTold ? ' Its coordinator will be told of the change.' : ''}`,
    );
  };
  if (words.length > 0) return save(await readText(context, words, 'a goal'));
  return Object.keys(options).length > 0 ? save(task.goal) : inEditor(context, task.goal, save);
}

function listOf(option: string[] | false | undefined): string[] | undefined {
  return option === false ? [] : option;
}

/** Has the user change a text in their own editor. If `save` refuses it, the file is kept. */
async function inEditor(
  { host, terminal }: Context,
  text: string,
  save: (edited: string) => Promise<void>,
): Promise<void> {
  const { env } = host.installation;
  const editor = env.VISUAL || env.EDITOR;
  if (!terminal.canAsk || !editor)
    throw new Exit(
      'wrongCall',
      'Give a new goal or an option, which --help lists. At a terminal, set $EDITOR to edit the goal there.',
    );
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-'));
  const file = path.join(folder, 'goal.md');
  fs.writeFileSync(file, `${text}\n`);
  // As for git, the variable is a command line, such as "code --wait".
  const options = { env, shell: true, stdio: host.childStdio, windowsHide: false };
  const child = startProgram(`${editor} "${file}"`, [], options);
  await once(child, 'exit');
  try {
    if (child.exitCode !== 0)
      throw new Refusal('not-allowed', `Nothing was saved, because ${editor} ended with an error.`);
    await save(withoutMargin(decodeText(fs.readFileSync(file), 'The goal')));
  } catch (error) {
    terminal.warn(`Your text is kept in ${file}`);
    throw error;
  }
  fs.rmSync(folder, { recursive: true });
}
