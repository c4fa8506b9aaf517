import { Option } from 'commander';
import type { Draft } from '../../engine/api/drafts';
import { paragraphs } from '../../engine/api/text';
import type { Context } from '../context';
import { attachOption, type HostedCommand } from '../define';
import { draftOf, type DraftOptions, withDraftOptions } from '../drafts';
import { Exit } from '../exit';
import { follow } from '../follow';
import { waysOut } from '../progress';
import { runList } from '../run-list';
import { safe } from '../safe-text';
import { chooseAgent, offerChecks, tellOfSandbox, withdrawnIfRefused } from '../starting';
import { taskJson } from '../task-json';
import { settleTrust } from '../trust';

type RunOptions = DraftOptions &
  Partial<Record<'detach' | 'list', boolean>> & {
    followUp?: string;
    issue?: string;
    attach?: string[];
  };

export function defineRun(program: HostedCommand): void {
  withDraftOptions(program.command('run'))
    .description('create a task, start it, and wait for its result')
    .argument('[goal...]', 'what to do; if it is omitted or -, standard input is read')
    .option(
      '--follow-up <id>',
      "follow up on that task's result, starting from its work if that is not applied",
    )
    .addOption(attachOption())
    .option('--issue <url>', 'resolve a GitHub issue, which is read with gh and shown first')
    .addOption(
      new Option(
        '--list',
        'the goal is a list: run a task for each item, in its own worktree',
      ).conflicts(['followUp', 'issue', 'title']),
    )
    .option('--detach', "print the task's id once it has started, and do not wait")
    .examples(
      'taskwright run "Fix the cart total" --check "npm test"',
      'taskwright run --playbook debug --worktree < bug.md',
      'taskwright run "The footer overlaps the total" --attach screenshot.png',
      'taskwright run --list < bugs.md',
      'id=$(taskwright run --brief upgrade --input package=luxon --detach)',
    )
    .handle(async (context, words: string[], options: RunOptions) => {
      await settleTrust(context);
      const issue =
        options.issue === undefined ? undefined : await fromIssue(context, options.issue);
      const draft = {
        ...(await draftOf(context, words, options, issue)),
        quotes: issue?.quotes,
        attachments: options.attach?.map((file) => context.pathOf(file)),
      };
      await tellOfSandbox(context);
      if (!draft.checks) await offerChecks(context);
      if (options.list) return runList(context, draft, !options.detach);
      if (options.followUp === undefined) return runTask(context, draft, !options.detach);
      const { id: task, title, followUpNotes, ...earlier } = await context.task(options.followUp);
      const quotes = [...earlier.quotes, ...(draft.quotes ?? [])];
      const attachments = [
        ...earlier.attachments.map(({ file }) => file),
        ...(draft.attachments ?? []),
      ];
      const notes = paragraphs(followUpNotes, draft.notes);
      const followUp = { ...draft, notes, quotes, attachments };
      return runTask(context, followUp, !options.detach, { task, title });
    });
}

export async function runTask(
  context: Context,
  draft: Draft,
  wait: boolean,
  follows?: { task: string; title: string },
): Promise<number | void> {
  const id = await context.project.act({ kind: 'create-task', draft, follows });
  return withdrawnIfRefused(context, [id], startTask(context, id, wait));
}

export async function startTask(
  context: Context,
  task: string,
  wait: boolean,
): Promise<number | void> {
  const { canRedraw, colors, say } = context.terminal;
  const { project } = context;
  say(colors.dim(`Starting ${task}…`));
  const agent = await chooseAgent(context, task);
  const starting = project.act({ kind: 'start', task, agent });
  if (wait && !canRedraw) say(waysOut(context));
  if (wait) return follow(context, task, starting);
  await starting;
  context.result(taskJson(await project.task(task)), task);
  say(`The task runs in the background. Follow it with: ${context.hint(`wait ${task}`)}`);
  context.warnUnlessWorkGoesOn();
}

/** An issue is shown before it is used, since anyone can have written it. */
async function fromIssue(context: Context, address: string): Promise<Draft> {
  const { canAsk, colors, say } = context.terminal;
  const { issueDraft } = await import('../../engine/api/drafts');
  const draft = issueDraft(await context.machine.readIssue(address));
  for (const { source, text } of draft.quotes)
    say(`${colors.bold(source)}\n${safe(text).replace(/^/gm, colors.dim('│ '))}\n`);
  if (
    canAsk &&
    !(await context.prompts.confirm(
      'Give this text to the task? The models are told to treat it as data.',
      true,
    ))
  )
    throw new Exit('interrupted', 'Nothing was created.');
  return draft;
}
