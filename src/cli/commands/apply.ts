import { Refusal, refuseWith } from '../../engine/api/errors';
import {
  applyCaveats,
  conflictLine,
  count,
  listed,
  mergeCancelledText,
  recheckLine,
} from '../../engine/api/text';
import type { ApplyPreview, Recheck, TaskView, WorktreeView } from '../../engine/api/views';
import type { Context } from '../context';
import { collect, type HostedCommand } from '../define';
import { Exit, exitStatus } from '../exit';
import { conclude, follow, watchToEnd } from '../follow';
import { chooseWorktree, confirm, done, fromOption, pathIn, yesOption } from '../results';
import { safe } from '../safe-text';
import { taskJson } from '../task-json';
import { line } from '../task-text';
import { settleTrust } from '../trust';
import { Watch } from '../watch';

interface Options {
  from?: string;
  yes?: boolean;
  update?: boolean;
  byHand?: boolean;
  continue?: boolean;
  abort?: boolean;
  mine?: string[];
  theirs?: string[];
}

export function defineApply(program: HostedCommand): void {
  const apply = program
    .command('apply')
    .description("bring the work in a task's worktree into this folder")
    .argument('<id>')
    .option(...fromOption)
    .option(...yesOption)
    .option('--update', 'if this folder has changed since the task began, update and recheck first')
    .option('--by-hand', 'apply what merges cleanly, and leave conflict markers for you to resolve')
    .option('--continue', 'finish a merge by hand, after you have resolved its conflicts')
    .option(
      '--mine <file>',
      'with --continue: keep your version of this whole file (repeatable)',
      collect,
    )
    .option(
      '--theirs <file>',
      "with --continue: take the task's version of this whole file (repeatable)",
      collect,
    )
    .option('--abort', 'cancel a merge by hand, and restore your files')
    .examples('taskwright apply k3f --update', 'taskwright apply k3f --by-hand')
    .handleTask(applyResult);
  const ways = ['update', 'byHand', 'continue', 'abort'];
  for (const option of apply.options.filter((each) => ways.includes(each.attributeName())))
    option.conflicts(ways.filter((way) => way !== option.attributeName()));

  program
    .command('update')
    .description(
      "merge this folder into a task's worktree, let the task resolve any conflicts, and check again",
    )
    .argument('<id>')
    .option(...fromOption)
    .handleTask(async (context, task, { from }: Options) => {
      const worktree = waiting(task, 'update', from);
      await settleTrust(context);
      const updating = context.project.act({
        kind: 'update',
        task: task.id,
        worktree: worktree.id,
      });
      return follow(context, task.id, updating);
    });

  program
    .command('discard')
    .description("throw away the work in a task's worktree")
    .argument('<id>')
    .option(...fromOption)
    .option(...yesOption)
    .handleTask(async (context, task, { from, yes }: Options) => {
      const worktree = waiting(task, 'discard', from);
      if (!yes)
        await confirm(
          context,
          `Permanently remove the task's worktree? Its status: ${worktree.status}.`,
        );
      await context.project.act({ kind: 'discard', task: task.id, worktree: worktree.id });
      await done(
        context,
        task.id,
        "The task's worktree was removed. Nothing in your folder was changed.",
      );
    });
}

async function applyResult(
  context: Context,
  view: TaskView,
  options: Options,
): Promise<number | void> {
  const { canAsk, warn } = context.terminal;
  const { project } = context;
  const task = view.id;
  if ((options.mine ?? options.theirs) && !options.continue)
    throw new Exit('wrongCall', '--mine and --theirs go with --continue, during a merge by hand.');
  if (options.abort) return cancelMerge(context, view, options);
  if (options.continue) return finishMerge(context, view, options);

  const worktree = waiting(view, 'apply', options.from);
  const preview = await project.previewApply(task, worktree.id);
  if (preview.conflicts.length > 0 && !options.update)
    return meetConflicts(context, view, { worktree, preview }, options);

  const hasMoved = preview.folderMoved || preview.worktreeMoved;
  const rechecked = options.update ? { folderMoved: false, worktreeMoved: false } : {};
  const [, ...caveats] = applyCaveats({ ...preview, ...rechecked }, worktree);
  caveats.forEach(warn);
  const losesWork = preview.ignored.length + preview.deletes.length > 0;
  if (!options.yes && (losesWork || (canAsk && caveats.length > 0)))
    await confirm(context, 'Apply it?');
  if (options.update) {
    if (hasMoved) await settleTrust(context);
    return recheckAndApply(context, view, worktree);
  }
  await project.act({ kind: 'apply', task, worktree: worktree.id });
  return applied(context, view, worktree, preview.paths.length);
}

async function recheckAndApply(
  context: Context,
  view: TaskView,
  worktree: WorktreeView,
): Promise<number | void> {
  const { project } = context;
  const task = view.id;
  const acting = project.act({ kind: 'recheck-and-apply', task, worktree: worktree.id });
  const cancel = (): Promise<void> => project.act({ kind: 'cancel-recheck', task });
  if (!(await watchToEnd(context, task, acting, cancel)))
    return conclude(context, task, { interrupted: true });
  const outcome = await acting;
  if (outcome.kind === 'applied') return applied(context, view, worktree, outcome.files);
  const status = await conclude(context, task, { interrupted: false });
  context.terminal.warn(
    'The result was not applied, because the update did not end in a clean merge and passing checks. Review it first.',
  );
  return status || exitStatus.needsUser;
}

async function applied(
  context: Context,
  view: TaskView,
  worktree: WorktreeView,
  files: number,
): Promise<void> {
  const message = files
    ? `${count(files, 'file')} changed in your folder. Nothing is staged or committed.`
    : "Your folder has all of the task's changes already.";
  await done(context, view.id, message);
  for (const other of view.worktrees.filter((each) => each.unapplied && each !== worktree))
    context.terminal.say(`Discard ${line(other.name)} with: ${context.hint(`discard ${view.id}`)}`);
}

async function cancelMerge(context: Context, view: TaskView, { yes }: Options): Promise<void> {
  const files = view.merging?.map(({ path }) => path);
  if (files && !yes)
    await confirm(
      context,
      `Cancel the merge? Everything that you have written in ${listed(files)} since the merge began will be lost.`,
    );
  const copies = await context.project.act({ kind: 'cancel-merge', task: view.id });
  await done(context, view.id, line(mergeCancelledText(copies)));
}

async function finishMerge(context: Context, view: TaskView, options: Options): Promise<void> {
  const task = view.id;
  const [ours = [], theirs = []] = [options.mine, options.theirs].map((files) =>
    files?.map((file) => pathIn(context, file)),
  );
  const partlyFitting = theirs.filter((file) =>
    view.merging?.some(({ path, kind }) => path === file && kind === 'lines'),
  );
  if (partlyFitting.length > 0 && !options.yes)
    await confirm(
      context,
      `Drop all of your changes to ${listed(partlyFitting)}, including changes that have no conflict?`,
    );
  for (const path of ours)
    await context.project.act({ kind: 'take-side', task, path, side: 'ours' });
  for (const path of theirs)
    await context.project.act({ kind: 'take-side', task, path, side: 'theirs' });
  await context.project.act({ kind: 'finish-merge', task });
  context.terminal.say('The merge is finished. Nothing is staged or committed.');
  const checks = await mergeChecks(context, task);
  for (const check of checks) {
    if (check.output) context.terminal.say(safe(check.output));
    context.terminal.say(line(recheckLine(check)));
  }
  if (checks.some(({ outcome }) => outcome === 'failed')) {
    context.result(taskJson(await context.project.task(task)));
    return context.terminal.warn('A check fails on the merged files, which stay in your folder.');
  }
  await done(
    context,
    task,
    checks.length
      ? 'The checks above ran on the merged files.'
      : 'No check has run on the merged files.',
  );
}

async function mergeChecks(context: Context, task: string): Promise<Recheck[]> {
  const watch = new Watch(context, task);
  try {
    for (;;) {
      const { mergeChecks: checks = [] } = await watch.next();
      if (checks !== 'due') return checks;
    }
  } finally {
    watch.close();
  }
}

async function meetConflicts(
  context: Context,
  { id: task }: TaskView,
  {
    worktree,
    preview: { conflicts, canUpdate },
  }: { worktree: WorktreeView; preview: ApplyPreview },
  { byHand }: Options,
): Promise<number> {
  const { say, warn } = context.terminal;
  if (byHand) await context.project.act({ kind: 'merge-by-hand', task, worktree: worktree.id });
  for (const conflict of conflicts) warn(conflictLine(conflict));
  const command = (words: string): string =>
    context.hint(`${words}${worktree.step && !byHand ? ` --from ${worktree.step}` : ''}`);
  const ways = byHand
    ? [
        'The files without conflicts are applied. Resolve the conflicts in your folder.',
        `Then finish with: ${command(`apply ${task} --continue`)}`,
        ...(conflicts.some(({ kind }) => kind === 'whole')
          ? ['For a file without markers, add --mine <file> or --theirs <file>.']
          : []),
        `Or put everything back with: ${command(`apply ${task} --abort`)}`,
      ]
    : [
        'Nothing was applied, because your folder and the task conflict.',
        ...(canUpdate ? [`Let the task resolve it with: ${command(`update ${task}`)}`] : []),
        `Resolve it by hand with: ${command(`apply ${task} --by-hand`)}`,
      ];
  if (!byHand) throw new Refusal('merge-conflict', ways.join('\n'));
  context.result(taskJson(await context.project.task(task)));
  say(ways.join('\n'));
  return exitStatus.needsUser;
}

function waiting(
  task: TaskView,
  action: 'apply' | 'update' | 'discard',
  from?: string,
): WorktreeView {
  if (task.worktrees.length === 0 && task.setup.workIn === 'folder')
    throw new Refusal(
      'not-allowed',
      `"${task.title}" has no worktree. What it changes is in your folder already.`,
    );
  refuseWith(task.refusals[action]);
  const offered = task.worktrees.filter((each) =>
    action === 'discard' ? each.unapplied : each.applicable,
  );
  const worktree = chooseWorktree(offered, from);
  if (!worktree) throw new Refusal('not-allowed', 'The task has no changes waiting to be applied.');
  return worktree;
}
