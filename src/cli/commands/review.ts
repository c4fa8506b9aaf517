import { inRange, sortBy } from 'lodash-es';
import { Refusal, refuseWith } from '../../engine/api/errors';
import { count, listed, placeOf } from '../../engine/api/text';
import type { CommentDraft, TaskView } from '../../engine/api/views';
import type { Context } from '../context';
import type { HostedCommand } from '../define';
import { readText } from '../drafts';
import { Exit } from '../exit';
import { followOrDetach } from '../follow';
import { patchForReading } from '../patches';
import { chooseWorktree, done, fromOption, pathIn } from '../results';
import { line } from '../task-text';
import { settleTrust } from '../trust';

interface Options {
  from?: string;
  sinceReview?: boolean;
  before?: boolean;
  delete?: boolean;
  detach?: boolean;
  addTests?: boolean;
}

type Where = Pick<CommentDraft, 'worktree' | 'path' | 'side' | 'lines'>;

export function defineReview(program: HostedCommand): void {
  program
    .command('diff')
    .description("print a task's changes as a patch")
    .argument('<id>')
    .option(...fromOption)
    .option('--since-review', 'only what has changed since you last asked for changes')
    .examples('taskwright diff k3f > fix.patch')
    .handleQuery(async (context, id: string, options: Options) =>
      printDiff(context, await context.task(id), options),
    );

  program
    .command('comment')
    .description('comment on lines of a result, to send later with "revise"')
    .argument('<id>')
    .argument('<file:lines>', 'such as src/cart.js:16 or src/cart.js:14-17')
    .argument('[text...]', 'the comment; if it is omitted or -, standard input is read')
    .option('--before', 'the line numbers refer to the file before the change')
    .option('--delete', 'delete your unsent comments that begin on those lines')
    .option(...fromOption)
    .examples('taskwright comment k3f src/cart.js:16 "Round each line to whole cents"')
    .handle(comment);

  program
    .command('revise')
    .description('send your comments and a note, and have the task work until it is Ready again')
    .argument('<id>')
    .argument(
      '[text...]',
      'the note; standard input is read if this is -, or if there is no note and no comment',
    )
    .option(...fromOption)
    .option('--add-tests', 'ask for tests of the changed parts that no test needs')
    .option('--detach', 'do not wait for the new result')
    .examples('taskwright revise k3f "Also cover an empty cart"')
    .handleTask(revise);

  program
    .command('reviewed')
    .description('mark a result as reviewed, without changing it')
    .argument('<id>')
    .handleTask(async (context, { id: task }) => {
      await context.project.act({ kind: 'mark-reviewed', task });
      await done(context, task, 'The result is marked as reviewed.');
    });
}

export async function printDiff(
  context: Context,
  task: TaskView,
  { from, sinceReview }: Options = {},
): Promise<void> {
  const { print, resultColors, say, stdout, warn } = context.terminal;
  const worktree = chooseWorktree(task.worktrees, from)?.id;
  const { base64, omitted } = await context.project.patch(task.id, { worktree, sinceReview });
  const bytes = Buffer.from(base64, 'base64');
  if (omitted.length > 0)
    warn(`These files changed too, but a patch cannot contain them: ${listed(omitted)}.`);
  else if (bytes.length === 0)
    say(`"${line(task.title)}" has changed no files${sinceReview ? ' since your review' : ''}.`);
  // A patch must keep every byte, so only what goes to a terminal is made harmless.
  const parts = task.unneededParts.filter((part) => part.worktree === worktree);
  if (context.options.json)
    print(JSON.stringify({ id: task.id, patch: bytes.toString(), omitted }));
  else if (!stdout.isTTY) stdout.write(bytes);
  else print(patchForReading(bytes.toString(), parts, resultColors));
  if (parts.length > 0)
    say(
      `No test needs ${line(listed(parts.map(placeOf)))}. To ask for tests: ${context.hint(`revise ${task.id} --add-tests`)}`,
    );
}

async function comment(
  context: Context,
  id: string,
  place: string,
  words: string[],
  options: Options,
): Promise<void> {
  const [, file, first, last = first] =
    /^(.+?)(?::|#L)(\d+)(?:[-–]L?(\d+))?$/.exec(place.trim()) ?? [];
  if (!file)
    throw new Exit(
      'wrongCall',
      `"${place}" names no line. Write it as src/cart.js:16 or src/cart.js:14-17.`,
    );
  const task = await context.task(id);
  refuseWith(task.refusals.revise);
  const [from = 0, to = 0] = sortBy([Number(first), Number(last)]);
  const where: Where = {
    worktree: resultMeant(task, options.from),
    path: pathIn(context, file),
    side: options.before ? 'before' : 'after',
    lines: [from, to],
  };
  if (options.delete) return deleteComments(context, task, where);
  await context.project.act({
    kind: 'comment',
    task: task.id,
    comment: { ...where, text: await readText(context, words, 'a comment') },
  });
  await done(
    context,
    task.id,
    `${count(task.comments.length + 1, 'comment')} to send with: ${context.hint(`revise ${task.id}`)}`,
  );
}

async function deleteComments(context: Context, task: TaskView, where: Where): Promise<void> {
  const [from, to] = where.lines;
  const found = task.comments.filter(
    ({ worktree, place }) =>
      worktree === where.worktree &&
      place?.path === where.path &&
      place.side === where.side &&
      inRange(place.lines[0], from, to + 1),
  );
  if (found.length === 0) throw new Refusal('not-found', 'No unsent comment begins there.');
  for (const { id } of found)
    await context.project.act({ kind: 'delete-comment', task: task.id, comment: id });
  await done(context, task.id, `${count(found.length, 'comment')} deleted.`);
}

async function revise(
  context: Context,
  task: TaskView,
  words: string[],
  options: Options,
): Promise<number | void> {
  if (options.addTests && words.length > 0)
    throw new Exit('wrongCall', '--add-tests writes the note itself. Leave the text out.');
  refuseWith(task.refusals[options.addTests ? 'add-tests' : 'revise']);
  const worktree = resultMeant(task, options.from);
  const unsent = task.comments.filter((each) => each.worktree === worktree).length;
  const needsNote = !options.addTests && (words.length > 0 || unsent === 0);
  const note = needsNote ? await readText(context, words, 'what to change') : '';
  await settleTrust(context);
  const sending = options.addTests
    ? context.project.act({ kind: 'add-tests', task: task.id, worktree })
    : context.project.act({ kind: 'revise', task: task.id, note, worktree });
  return followOrDetach(context, task.id, sending, options.detach);
}

export function resultMeant({ worktrees }: TaskView, typed?: string): string | undefined {
  const offered = worktrees.filter(({ hasResult }) => hasResult);
  const taken = offered.filter(({ unapplied }) => !unapplied);
  const worktree = chooseWorktree(
    typed === undefined && taken.length === 1 ? taken : offered,
    typed,
  );
  if (!worktree && worktrees.length > 0)
    throw new Refusal('not-allowed', "The task's result was discarded.");
  return worktree?.id;
}
