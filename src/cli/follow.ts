// Watches a task until it is over or needs the user, and gives its result.

import { isRefusal, messageOf } from '../engine/api/errors';
import type { OnTask } from '../engine/api/project';
import { conflictLine, isOverIn } from '../engine/api/text';
import type { TaskView } from '../engine/api/views';
import { howToAnswer, openAsks, promptedAnswer } from './asks';
import type { Context } from './context';
import { Exit, exitStatus } from './exit';
import { renderMarkdown } from './markdown';
import { type Progress, startProgress } from './progress';
import { done } from './results';
import { safe } from './safe-text';
import { taskJson } from './task-json';
import { line } from './task-text';
import { settleTrust } from './trust';
import { Watch } from './watch';

/** Gives the result of a task that is, or is about to be, at work. Returns the exit status. */
export async function follow(
  context: Context,
  id: string,
  beginning?: Promise<void>,
): Promise<number> {
  return conclude(context, id, { interrupted: !(await watchToEnd(context, id, beginning)) });
}

/** For the action that opens a round. */
export async function followOrDetach(
  context: Context,
  id: string,
  opening: Promise<void>,
  detach = false,
): Promise<number | void> {
  if (!detach) return follow(context, id, opening);
  await opening;
  await done(
    context,
    id,
    `The task is working again. Follow it with: ${context.hint(`wait ${id}`)}`,
  );
  context.warnUnlessWorkGoesOn();
}

/**
 * Returns the task at rest, or undefined if Ctrl+C has paused it.
 * `beginning` is the action that sets the task going, if that is still on its way. Ctrl+C
 * waits for that action, unless there is a way to `cancel` it.
 */
export async function watchToEnd(
  context: Context,
  id: string,
  beginning?: Promise<unknown>,
  cancel?: () => Promise<void>,
): Promise<TaskView | undefined> {
  const { project } = context;
  const progress = startProgress(context);
  const watch = new Watch(context, id, (activities) => progress.showLive(activities));
  let interrupted = false;
  try {
    await watchUntilRest(context, watch, progress, beginning);
  } catch (error) {
    if (!(error instanceof Exit && error.status === exitStatus.interrupted)) throw error;
    interrupted = true;
    progress.hide();
    context.terminal.say('Pausing…');
    await (cancel?.() ?? beginning?.catch(() => {}));
    if ((await project.task(id)).can.includes('pause'))
      await project.act({ kind: 'pause', task: id });
    progress.show(await project.task(id));
  } finally {
    watch.close();
    progress.end();
  }
  return interrupted ? undefined : project.task(id);
}

export async function conclude(
  context: Context,
  id: string,
  { interrupted }: { interrupted: boolean },
): Promise<number> {
  const task = await context.project.task(id);
  const { markdown } = await context.project.document(id);
  const json = { ...taskJson(task), report: markdown };
  context.result(json, isOverIn(task.state) && !interrupted ? reportText(context, markdown) : '');
  for (const advice of context.isScratch ? [] : nextSteps(context, task))
    context.terminal.say(`\n${advice}`);
  return interrupted ? exitStatus.interrupted : exitStatusOf(task);
}

/** The exit status for a task that is over or waits for the user. */
export function exitStatusOf(task: TaskView): number {
  if (!isOverIn(task.state)) return exitStatus.needsUser;
  return task.state === 'ready' && !task.acceptedWithBlockers
    ? exitStatus.done
    : exitStatus.unproven;
}

export function reportText(context: Context, markdown: string): string {
  const { isForPerson, resultColors } = context.terminal;
  return isForPerson
    ? renderMarkdown(markdown, resultColors, context.terminal.stdout.columns)
    : safe(markdown);
}

/** What the user can do about a task that waits for them. */
export function nextSteps(context: Context, task: TaskView): string[] {
  const asks = openAsks(task);
  if (asks.length > 0) return asks.map((ask) => howToAnswer(context, task, ask));
  const hint = (purpose: string, command: string, more = ''): string =>
    `${purpose.padEnd(16)} ${context.hint(`${command} ${task.id}${more}`)}`;
  if (task.merging)
    return [
      task.merging.map((each) => line(conflictLine(each))).join('\n'),
      [
        hint('Finish merging:', 'apply', ' --continue'),
        hint('Or cancel:', 'apply', ' --abort'),
      ].join('\n'),
    ];
  const allow = task.can.includes('allow') && hint('Allow, go on:', 'allow');
  const branchHint = (): string | false => {
    const { can, isCommitted, branch, pullRequest } = task;
    if (can.includes('push'))
      return isCommitted && !branch?.isUnpushed
        ? hint('Its state:', 'sync')
        : hint('Push it:', 'pr');
    if (!isCommitted) return can.includes('commit') && hint('Make a branch:', 'commit');
    return !pullRequest && hint('Pull request:', 'pr');
  };
  const ways = [
    allow,
    task.landing?.canFix && hint('Have it fixed:', 'update'),
    hint('See its changes:', 'diff', task.wasRevised ? ' --since-review' : ''),
    task.can.includes('revise') && hint('Ask for changes:', 'revise', ' "<what>"'),
    task.can.includes('add-tests') && hint('Add tests:', 'revise', ' --add-tests'),
    task.unapplied && hint('Apply them:', 'apply'),
    task.branch?.wantsCheck && hint('Run the checks:', 'commit', ' --check'),
    branchHint(),
  ];
  if (wayOn(task) && task.can.includes('apply'))
    return [
      [
        hint('Go on:', 'resume'),
        hint('See its changes:', 'diff'),
        hint('Apply them:', 'apply'),
      ].join('\n'),
    ];
  const leftOut = task.landing?.isLanded === false ? [line(task.landing.text)] : [];
  if (task.unapplied || task.can.includes('commit'))
    return [...leftOut, ways.filter(Boolean).join('\n')];
  if (allow) return [allow];
  if (task.state === 'prepared') return [`Start it with: ${context.hint(`start ${task.id}`)}`];
  return wayOn(task) ? [`Resume it with: ${context.hint(`resume ${task.id}`)}`] : [];
}

/** The action that sets a task going again, whatever holds it. */
export function wayOn({ id, can }: TaskView): OnTask | undefined {
  const kind = (['resend', 'retry-halt', 'resume', 'start'] as const).find((each) =>
    can.includes(each),
  );
  return kind && { kind, task: id };
}

export function waitsForUser(task: TaskView): boolean {
  return openAsks(task).length > 0 || task.unconfirmed !== undefined || task.atRest;
}

async function watchUntilRest(
  context: Context,
  watch: Watch,
  progress: Progress,
  beginning: Promise<unknown> | undefined,
): Promise<void> {
  let begun = beginning === undefined;
  beginning?.then(
    () => {
      begun = true;
      watch.wake();
    },
    (error: unknown) => watch.fail(error),
  );
  for (;;) {
    // Read first, so that a view from before the start is not taken for its outcome.
    const started = begun;
    const task = await watch.next();
    if (started !== begun) watch.wake();
    if (started || !isOverIn(task.state)) progress.show(task);
    if (!started || !waitsForUser(task)) continue;
    if (isOverIn(task.state) || !context.terminal.canAsk) return;
    progress.hide();
    if (!(await consult(context, watch, task))) return;
    watch.wake();
  }
}

/** Asks the user, unless they answer somewhere else first. Returns whether to go on watching. */
async function consult(context: Context, watch: Watch, task: TaskView): Promise<boolean> {
  const { say, warn } = context.terminal;
  const [ask] = openAsks(task);
  const settled = new AbortController();
  const prompts = context.host.prompts(settled.signal);
  const stillWaits = (now: TaskView): boolean =>
    ask
      ? openAsks(now).some(({ id }) => id === ask.id)
      : now.state === task.state && waitsForUser(now);
  const unwatch = watch.meanwhile((now) => stillWaits(now) || settled.abort());
  try {
    const action = ask
      ? await promptedAnswer(context, task.id, ask, prompts)
      : (await prompts.confirm(`${line(task.status)}. Resume the task?`, true)) && wayOn(task);
    unwatch();
    if (action && !ask) await settleTrust(context);
    if (action) await context.project.act(action);
    return Boolean(action);
  } catch (error) {
    if (settled.signal.aborted) say('That question has been answered elsewhere.');
    else if (isRefusal(error)) warn(messageOf(error));
    else throw error;
    return true;
  } finally {
    unwatch();
  }
}
