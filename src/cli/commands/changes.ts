import type { Command } from 'commander';
import { Refusal, refuseWith } from '../../engine/api/errors';
import { applyCaveats, count, listed } from '../../engine/api/text';
import type { TaskView, WorktreeView } from '../../engine/api/views';
import type { Context } from '../context';
import { action, examples, userAction } from '../define';
import { Exit } from '../exit';
import { Prompts } from '../prompts';
import { line, taskJson } from '../task-text';
import { canAsk, colors, print, resultColors, safe, say, spelledOut, warn } from '../terminal';

interface Options {
  from?: string;
  yes?: boolean;
}

const fromOption = ['--from <worktree>', 'which, if the task has several: its step or id'] as const;
const yesOption = ['-y, --yes', 'do not ask'] as const;

export function defineChanges(program: Command): void {
  program
    .command('diff')
    .description("print a task's changes as a patch")
    .argument('<id>')
    .option(...fromOption)
    .addHelpText('after', examples('taskwright diff k3f > fix.patch'))
    .action(
      action(async (context, id: string, { from }: Options) =>
        printDiff(context, await context.task(id), from),
      ),
    );

  program
    .command('apply')
    .description("bring the work in a task's worktree into this folder")
    .argument('<id>')
    .option(...fromOption)
    .option(...yesOption)
    .action(
      userAction(async (context, id: string, { from, yes }: Options) => {
        const { task, worktree } = await unapplied(context, id, from);
        const preview = await context.project.previewApply(task, worktree.id);
        const [, ...caveats] = applyCaveats(preview, worktree);
        caveats.forEach(warn);
        // Only ignored files would be lost. The other caveats can be undone.
        if (!yes && (preview.ignored.length > 0 || (canAsk && caveats.length > 0)))
          await confirm('Apply it?');
        await context.project.act({ kind: 'apply', task, worktree: worktree.id });
        await done(
          context,
          task,
          `${count(preview.files, 'file')} changed in your folder. Nothing is staged or committed.`,
        );
      }),
    );

  program
    .command('discard')
    .description("throw away the work in a task's worktree")
    .argument('<id>')
    .option(...fromOption)
    .option(...yesOption)
    .action(
      userAction(async (context, id: string, { from, yes }: Options) => {
        const { task, worktree } = await unapplied(context, id, from);
        if (!yes) await confirm(`Remove its worktree for good? It has ${worktree.status}.`);
        await context.project.act({ kind: 'discard', task, worktree: worktree.id });
        await done(context, task, 'Its worktree is removed. Your folder is as it was.');
      }),
    );
}

export async function printDiff(context: Context, task: TaskView, from?: string): Promise<void> {
  const { base64, omitted } = await context.project.patch(
    task.id,
    choose(task.worktrees, from)?.id,
  );
  const bytes = Buffer.from(base64, 'base64');
  if (omitted.length > 0)
    warn(`These changed too, and a patch cannot hold them: ${listed(omitted)}.`);
  else if (bytes.length === 0) say(`"${line(task.title)}" has changed no files.`);
  // A patch must keep every byte, so only what goes to a terminal is made harmless.
  if (context.options.json)
    print(JSON.stringify({ id: task.id, patch: bytes.toString(), omitted }));
  else if (!process.stdout.isTTY) process.stdout.write(bytes);
  else
    print(spelledOut(bytes.toString().replaceAll('\r\n', '\n')).replace(/^[-+@d].*/gm, coloured));
}

function coloured(text: string): string {
  const { bold, cyan, green, red } = resultColors;
  if (/^(diff |--- |\+\+\+ |deleted )/.test(text)) return bold(text);
  return (text.startsWith('+') ? green : text.startsWith('-') ? red : cyan)(text);
}

async function unapplied(
  context: Context,
  id: string,
  from?: string,
): Promise<{ task: string; worktree: WorktreeView }> {
  const task = await context.task(id);
  if (task.worktrees.length === 0 && task.setup.workIn === 'folder')
    throw new Refusal(
      'not-allowed',
      `"${task.title}" has no worktree. What it changes is in your folder already.`,
    );
  refuseWith(task.refusals.apply);
  const worktree = choose(
    task.worktrees.filter((each) => each.unapplied),
    from,
  );
  if (!worktree) throw new Refusal('not-allowed', 'It has no changes waiting to be applied.');
  return { task: task.id, worktree };
}

function choose(offered: WorktreeView[], typed?: string): WorktreeView | undefined {
  const meant = offered.filter(
    ({ id, step }) => typed === undefined || step === typed || id === typed,
  );
  if (meant.length === 1 || offered.length === 0) return meant[0];
  const all = listed(offered.map(({ id, step, name }) => `${step ?? id} (${name})`));
  throw new Exit('wrongCall', `Choose a worktree with --from: ${all}.`);
}

async function confirm(question: string): Promise<void> {
  if (!canAsk) throw new Exit('needsUser', 'Nothing was done. Add --yes to go ahead.');
  if (!(await new Prompts().confirm(safe(question))))
    throw new Refusal('not-allowed', 'Nothing was done.');
}

async function done(context: Context, task: string, message: string): Promise<void> {
  context.result(taskJson(await context.project.task(task)));
  say(`${colors.green('✓')} ${message}`);
}
