import { partition, uniq } from 'lodash-es';
import { messageOf } from '../../engine/api/errors';
import { count, recheckLine } from '../../engine/api/text';
import type { LandingOutcome } from '../../engine/api/views';
import type { Context } from '../context';
import type { HostedCommand } from '../define';
import { Exit, exitStatus } from '../exit';
import { indented } from '../safe-text';
import { line } from '../task-text';
import { settleTrust } from '../trust';

interface Options {
  all?: boolean;
  branch?: string;
}

export function defineLand(program: HostedCommand): void {
  program
    .command('land')
    .description('check several results together, and apply those that pass')
    .argument('[id...]', 'the tasks, in the order in which to merge them')
    .option('--all', 'every result that waits for review, oldest first')
    .option(
      '-b, --branch <name>',
      'make one branch with a commit for each, and leave this folder alone',
    )
    .examples('taskwright land k3f 9qa m2x', 'taskwright land --all --branch fixes')
    .handle(land);
}

async function land(context: Context, typed: string[], { all, branch }: Options): Promise<number> {
  if (Boolean(all) === typed.length > 0)
    throw new Exit('wrongCall', 'Give the ids of the results to land, or else --all.');
  const tasks = all ? await waitingForReview(context, branch) : await context.taskIds(typed);
  if (tasks.length === 0) {
    context.result({ landed: [], leftOut: [] });
    context.terminal.say(
      'No result in this folder waits to be landed. For all folders: taskwright away',
    );
    return exitStatus.done;
  }
  await settleTrust(context);
  const outcome = await withProgress(context, tasks, () =>
    context.project.act({ kind: 'land', tasks, branch }),
  );
  if (outcome.some(({ cause }) => cause === 'cancelled'))
    throw new Exit('interrupted', 'The landing was cancelled, and nothing was changed.');
  tell(context, outcome, branch);
  return outcome.every(({ isLanded }) => isLanded) ? exitStatus.done : exitStatus.needsUser;
}

async function waitingForReview(context: Context, branch: string | undefined): Promise<string[]> {
  const ability = branch === undefined ? 'apply' : 'commit';
  return (await context.listing()).tasks
    .filter(({ can }) => can.includes('mark-reviewed') && can.includes(ability))
    .sort((a, b) => a.createdAt - b.createdAt)
    .map(({ id }) => id);
}

/** Prints each stage as the tasks' rows show it. Ctrl+C cancels the landing. */
async function withProgress<T>(
  context: Context,
  ids: string[],
  work: () => Promise<T>,
): Promise<T> {
  const { project, terminal, host } = context;
  let shown: { task: string; stage?: string } | undefined;
  const unsubscribe = project.subscribe((change) => {
    const row = change.kind === 'task' && ids.includes(change.id) ? change.row : undefined;
    if (!row?.can.includes('cancel-landing')) return;
    if (row.progress && row.progress !== shown?.stage)
      terminal.say(terminal.colors.dim(`${line(row.progress)}…`));
    shown = { task: row.id, stage: row.progress ?? shown?.stage };
  });
  const stopListening = host.interrupts.on(() => {
    if (!shown) return host.interrupts.fire();
    terminal.say('Cancelling…');
    project
      .act({ kind: 'cancel-landing', task: shown.task })
      .catch((error: unknown) => terminal.warn(messageOf(error)));
  });
  try {
    return await work();
  } finally {
    stopListening();
    unsubscribe();
  }
}

function tell(context: Context, outcome: LandingOutcome, branch: string | undefined): void {
  const { resultColors: colors, say, sayDone } = context.terminal;
  const [landed, leftOut] = partition(outcome, 'isLanded');
  const heading = ({ task, title }: LandingOutcome[number]): string =>
    `${colors.dim(task)} ${line(title)}`;
  const blocks = outcome.map((each) =>
    each.isLanded
      ? `${colors.green('✓')} ${heading(each)}`
      : [
          `${colors.red('✗')} ${heading(each)}`,
          indented(each.text),
          ...(each.excerpt ? [colors.dim(indented(indented(each.excerpt)))] : []),
          ...(each.canFix
            ? [indented(`Have the task fix this with: ${context.hint(`update ${each.task}`)}`)]
            : []),
        ].join('\n'),
  );
  const json = {
    landed: landed.map(({ task }) => task),
    leftOut: leftOut.map(({ task: id, cause, text: message, clashesWith, excerpt }) => ({
      id,
      cause,
      message,
      clashesWith,
      excerpt,
    })),
    checks: landed.find(({ checks }) => checks.length > 0)?.checks ?? [],
    branch,
  };
  context.result(json, blocks.join('\n'));
  for (const check of json.checks) say(line(recheckLine(check)));
  for (const caveat of uniq(landed.flatMap(({ caveats }) => caveats)))
    context.terminal.warn(caveat);
  const where =
    branch === undefined
      ? 'in your folder. Nothing is staged or committed'
      : `on ${line(branch)}. Your checkout is unchanged`;
  if (landed.length === 0) say('Nothing was landed.');
  else
    sayDone(
      `${landed.length} of ${count(outcome.length, 'result')} ${landed.length === 1 ? 'is' : 'are'} ${where}.`,
    );
}
