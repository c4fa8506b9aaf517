import type { Command } from 'commander';
import type { Draft } from '../../engine/api/drafts';
import { paragraphs } from '../../engine/api/text';
import type { Context } from '../context';
import { examples, userAction } from '../define';
import { type DraftOptions, draftOf, withDraftOptions } from '../drafts';
import { follow } from '../follow';
import { waysOut } from '../progress';
import { Prompts } from '../prompts';
import { line, taskJson } from '../task-text';
import { canAsk, canRedraw, colors, say, warn } from '../terminal';
import { settleTrust } from '../trust';

type RunOptions = DraftOptions & { detach?: boolean; followUp?: string };

export function defineRun(program: Command): void {
  withDraftOptions(program.command('run'))
    .description('create a task, start it, and wait for its result')
    .argument('[goal...]', 'what to do; without it, or with -, standard input')
    .option(
      '--follow-up <id>',
      "go on from that task's result, and from its work if that is not applied",
    )
    .option('--detach', 'print its id once it has started, and do not wait')
    .addHelpText(
      'after',
      examples(
        'taskwright run "Fix the cart total" --check "npm test"',
        'taskwright run --playbook debug --worktree < bug.md',
        'id=$(taskwright run --brief upgrade --input package=luxon --detach)',
      ),
    )
    .action(
      userAction(async (context, words: string[], options: RunOptions) => {
        await settleTrust(context);
        const draft = await draftOf(context, words, options);
        if (options.followUp === undefined) return runTask(context, draft, !options.detach);
        const { id: task, title, followUpNotes } = await context.task(options.followUp);
        const notes = paragraphs(followUpNotes, draft.notes);
        const id = await context.project.act({
          kind: 'create-task',
          draft: { ...draft, notes },
          follows: { task, title },
        });
        return startTask(context, id, !options.detach);
      }),
    );
}

export async function runTask(
  context: Context,
  draft: Draft,
  wait: boolean,
): Promise<number | void> {
  const id = await context.project.act({ kind: 'create-task', draft });
  return startTask(context, id, wait);
}

export async function startTask(
  context: Context,
  task: string,
  wait: boolean,
): Promise<number | void> {
  const { project } = context;
  say(colors.dim(`Starting ${task}…`));
  const agent = await chooseAgent(context, task).catch(async (error: unknown) => {
    if ((await project.task(task)).state === 'prepared')
      say(`The task is saved. To try again: ${context.hint(`start ${task} --wait`)}`);
    throw error;
  });
  const starting = project.act({ kind: 'start', task, agent });
  if (wait && !canRedraw) say(waysOut(context));
  if (wait) return follow(context, task, starting);
  await starting;
  context.result(taskJson(await project.task(task)), task);
  say(`It runs in the background. Follow it with: ${context.hint(`wait ${task}`)}`);
  context.warnUnlessWorkGoesOn();
}

/** Another agent, if the task's own could not edit and the user wants one. */
async function chooseAgent({ project }: Context, task: string): Promise<string | undefined> {
  const { warning, agents } = await project.previewStart(task);
  if (!warning) return undefined;
  if (!canAsk) return void warn(warning);
  const chosen = await new Prompts().select(line(warning), [
    ...agents.map((agent) => ({ value: agent, label: `Use "${line(agent)}"` })),
    { value: '', label: 'Start anyway', hint: 'fine for a question or a review' },
  ]);
  return chosen || undefined;
}
