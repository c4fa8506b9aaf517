import { sumBy, uniq } from 'lodash-es';
import { Refusal, refuseWith } from '../../engine/api/errors';
import {
  cleanupText,
  conversationsKept,
  count,
  deletionText,
  spareStorageText,
  storageText,
} from '../../engine/api/text';
import type { CleanupItem, TaskView } from '../../engine/api/views';
import type { Context } from '../context';
import type { HostedCommand } from '../define';
import { exitStatus } from '../exit';
import { confirm, yesOption } from '../results';
import { headingOf } from '../task-text';

interface Options {
  yes?: boolean;
  withConversations?: boolean;
  clean?: boolean;
}

export function defineDelete(program: HostedCommand): void {
  program
    .command('delete')
    .alias('rm')
    .description('remove tasks that are finished or not started; changes to your files stay')
    .argument('<id...>')
    .option('--with-conversations', "also remove their workers' conversations from OpenCode")
    .option(...yesOption)
    .examples('taskwright delete k3f 9qa --yes')
    .handle(deleteTasks);

  program
    .command('clean-up')
    .description("remove a finished task's worker conversations from OpenCode, and keep the task")
    .argument('<id>')
    .option(...yesOption)
    .handleTask(cleanUp);

  program
    .command('storage')
    .description("show how much disk this folder's tasks, snapshots and worktrees use")
    .option('--clean', 'remove the snapshots and spare worktrees that no task needs')
    .handleQuery(storage);
}

async function deleteTasks(context: Context, typed: string[], options: Options): Promise<number> {
  const { colors, say, sayDone } = context.terminal;
  const { project } = context;
  const { yes, withConversations = false } = options;
  const tasks = await Promise.all(uniq(await context.taskIds(typed)).map((id) => project.task(id)));
  for (const task of tasks) refuseWith(task.refusals.delete);
  if (!yes) {
    for (const task of tasks) say(headingOf(task, colors));
    say(deletionText(tasks));
    if (sumBy(tasks, 'uncleanedWorkers') > 0)
      say(withConversations ? conversationsKept : "The workers' conversations stay in OpenCode.");
    await confirm(context, `Delete ${count(tasks.length, 'task')}?`);
  }
  const deleted: string[] = [];
  const conversations: CleanupItem[] = [];
  for (const { id: task } of tasks) {
    const items = await project.act({ kind: 'delete', task, withConversations });
    conversations.push(...items);
    if (isSettled(context, task, items)) deleted.push(task);
  }
  context.result({ deleted, conversations });
  if (conversations.length > 0) say(cleanupText(conversations));
  if (deleted.length > 0) sayDone(`${count(deleted.length, 'task')} deleted.`);
  return deleted.length === tasks.length ? exitStatus.done : exitStatus.failed;
}

async function cleanUp(context: Context, task: TaskView, { yes }: Options): Promise<number> {
  const workers = task.uncleanedWorkers;
  if (workers === 0)
    throw new Refusal('not-allowed', 'This task has no worker conversations left to remove.');
  if (!yes && task.cleanups.length === 0)
    await confirm(context, `Remove ${count(workers, 'worker conversation')}? ${conversationsKept}`);
  const conversations = await context.project.act({ kind: 'clean-up', task: task.id });
  context.result({ conversations });
  context.terminal.say(cleanupText(conversations));
  return isSettled(context, task.id, conversations) ? exitStatus.done : exitStatus.failed;
}

/** Says how to try again, if OpenCode could not be asked about a conversation. */
function isSettled(context: Context, task: string, items: CleanupItem[]): boolean {
  const pending = items.find(({ outcome }) => outcome === 'pending');
  if (pending)
    context.terminal.warn(
      `A conversation could not be removed. ${pending.reason ?? ''} Try again with: ${context.hint(`clean-up ${task}`)}`,
    );
  return !pending;
}

async function storage(context: Context, { clean }: Options): Promise<void> {
  const { project } = context;
  if (clean) await project.act({ kind: 'clean-up-storage' });
  const usage = await project.storage();
  context.result(usage, storageText('This folder', usage));
  if (usage.unneeded + usage.spareWorktrees > 0)
    context.terminal.say(
      `${spareStorageText(usage)} Remove them with: ${context.hint('storage --clean')}`,
    );
}
