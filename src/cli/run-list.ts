// `run --list`: a task for each item, followed together.
import fs from 'node:fs';
import type { Draft } from '../engine/api/drafts';
import { count, shorten } from '../engine/api/text';
import type { TaskView } from '../engine/api/views';
import { type Context, quoted } from './context';
import { Exit, exitStatus } from './exit';
import { exitStatusOf, nextSteps, waitsForUser } from './follow';
import { waysOut } from './progress';
import { chooseAgent, withdrawnIfRefused } from './starting';
import { table } from './tables';
import { taskJson } from './task-json';
import { headingOf, line, statusOf } from './task-text';
import { Watch } from './watch';

export async function runList(context: Context, draft: Draft, wait: boolean): Promise<number> {
  const { canAsk, colors, resultColors, say } = context.terminal;
  const { project } = context;
  if (!draft.goal.includes('\n') && fs.existsSync(context.pathOf(draft.goal)))
    throw new Exit(
      'wrongCall',
      `That is a file's name. To read the list from it: ${context.hint(`run --list < ${quoted(draft.goal)}`)}`,
    );
  const { splitList } = await import('../engine/api/drafts');
  const { goals, done } = splitList(draft.goal);
  for (const [index, goal] of goals.entries()) say(`${index + 1}. ${shorten(line(goal), 76)}`);
  if (done > 0) say(colors.dim(`Left out: ${count(done, 'finished item')}.`));
  const question = `Start ${count(goals.length, 'task')}, each in its own worktree?`;
  if (canAsk && goals.length > 0 && !(await context.prompts.confirm(question, true)))
    throw new Exit('interrupted', 'Nothing was created.');

  const ids = await project.act({ kind: 'create-tasks', draft });
  await withdrawnIfRefused(context, ids, startAll(context, ids));
  if (wait) say(waysOut(context, 'the work'));
  else context.warnUnlessWorkGoesOn();
  const ended = !wait || (await allRest(context, ids));

  const tasks = await Promise.all(ids.map((id) => project.task(id)));
  const rows = tasks.map((task) => [task.id, statusOf(task, resultColors), line(task.title)]);
  context.result(
    tasks.map(taskJson),
    wait ? table(context.terminal, ['ID', 'STATE', 'TITLE'], rows) : ids.join('\n'),
  );
  if (!wait) return exitStatus.done;
  for (const task of tasks.filter((each) => exitStatusOf(each) === exitStatus.needsUser))
    say(`\n${[headingOf(task, colors), ...nextSteps(context, task)].join('\n')}`);
  return ended ? worstOf(tasks) : exitStatus.interrupted;
}

async function startAll(context: Context, ids: string[]): Promise<void> {
  const agent = await chooseAgent(context, ids[0] ?? '');
  for (const task of ids) await context.project.act({ kind: 'start', task, agent });
}

/** Waits until all tasks are over or need the user. False if Ctrl+C has paused any. */
async function allRest(context: Context, ids: string[]): Promise<boolean> {
  for (let busy = ids; busy.length > 0;) {
    if (!(await eachRests(context, busy))) return false;
    // The user may have answered or resumed one meanwhile.
    const tasks = await Promise.all(ids.map((id) => context.project.task(id)));
    busy = tasks.filter((task) => !waitsForUser(task)).map(({ id }) => id);
  }
  return true;
}

async function eachRests(context: Context, ids: string[]): Promise<boolean> {
  const watches = ids.map((id) => new Watch(context, id));
  // Ctrl+C reaches only the latest handler.
  const cancel = context.host.interrupts.on(() => watches.forEach((watch) => watch.interrupt()));
  const rested = await Promise.all(watches.map((watch) => rests(context, watch))).finally(cancel);
  return rested.every(Boolean);
}

async function rests(context: Context, watch: Watch): Promise<boolean> {
  const { colors, say } = context.terminal;
  const { id } = watch;
  try {
    for (let said = ''; ;) {
      const task = await watch.next();
      if (task.status !== said) say(headingOf(task, colors));
      said = task.status;
      if (waitsForUser(task)) return true;
    }
  } catch (error) {
    if (!(error instanceof Exit && error.status === exitStatus.interrupted)) throw error;
  } finally {
    watch.close();
  }
  if ((await context.project.task(id)).can.includes('pause'))
    await context.project.act({ kind: 'pause', task: id });
  return false;
}

/** A task that needs the user comes before one that has ended unproven. */
function worstOf(tasks: TaskView[]): number {
  const statuses = tasks.map(exitStatusOf);
  return statuses.includes(exitStatus.needsUser) ? exitStatus.needsUser : Math.max(...statuses);
}
