import { second, waitingFirst } from '../../engine/api/client';
import { newId } from '../../engine/api/project';
import { dotted, isOverIn, listed } from '../../engine/api/text';
import type { TaskView } from '../../engine/api/views';
import { askJson, openAsks } from '../asks';
import type { Context } from '../context';
import { waitsForUser } from '../follow';
import { hasConfig } from '../locate';
import { rowJson } from '../task-text';
import { Watch } from '../watch';
import { type InputOf, longestWaitSeconds } from './descriptions';

export interface Call {
  context: Context;
  /** The name that the MCP client gives itself. */
  client?: string;
  /** By id: why a task could not start after `create_task` had returned. The runner has not kept it. */
  lateFailures: Map<string, unknown>;
  /** The client has cancelled the call, or has gone. */
  signal: AbortSignal;
  /** Sends a progress notification, if the client has asked for those. */
  report(message: string): void;
}

type Result = Promise<Record<string, unknown>>;

export async function createTask(
  { context, client, lateFailures }: Call,
  input: InputOf<'create_task'>,
): Result {
  const { project, host } = context;
  const id = newId();
  const handing = project.act({ ...input, kind: 'hand-over', id, client });
  handing.catch((error: unknown) => lateFailures.set(id, error));
  // OpenCode's first start can take longer than a client waits.
  await new Promise((resolve, reject) => {
    const cancel = host.clock.after(longestWaitSeconds * second, () => resolve(undefined));
    void handing.then(resolve, reject).finally(cancel);
  });
  return { ...viewOf(await project.task(id)), warning: await trustWarning(context) };
}

async function trustWarning(context: Context): Promise<string | undefined> {
  if (context.isTrusted) return undefined;
  const { checks, inUse } = await context.project.checkChoices();
  if (!hasConfig(context.directory) && (inUse || checks.length === 0)) return undefined;
  return "The user has not trusted this folder, so Taskwright reads no config from it and does not run the project's checks itself. Tell the user to run this once, for later tasks: taskwright doctor --trust";
}

export async function listTasks({ context }: Call, { limit = 20 }: InputOf<'list_tasks'>): Result {
  const { tasks } = await context.listing();
  const shown = tasks.sort(waitingFirst).slice(0, limit);
  return { tasks: shown.map((row) => rowJson(row, context.directory)), total: tasks.length };
}

export async function getTask({ context }: Call, { id }: InputOf<'get_task'>): Result {
  return viewOf(await context.task(id));
}

export async function getReport({ context }: Call, { id }: InputOf<'get_report'>): Result {
  const task = await context.task(id);
  const { markdown } = await context.project.document(task.id);
  return { ...rowJson(task, task.folder), report: markdown };
}

export async function waitForTask(call: Call, input: InputOf<'wait_for_task'>): Result {
  const { context, signal } = call;
  let isLate = false;
  let watch: Watch | undefined;
  const stop = (): void => {
    isLate = true;
    watch?.wake();
  };
  const seconds = Math.min(input.timeout_seconds ?? Infinity, longestWaitSeconds);
  const cancel = context.host.clock.after(seconds * second, stop);
  signal.addEventListener('abort', stop);
  try {
    watch = new Watch(context, (await context.task(input.id)).id);
    for (let said = ''; ;) {
      const task = await watch.next();
      const done = waitsForUser(task);
      const progress = progressOf(task);
      if (progress !== said) call.report(progress);
      said = progress;
      if (!done && !isLate) continue;
      const report = done && isOverIn(task.state) && (await context.project.document(task.id));
      return { done, ...viewOf(task), ...(report && { report: report.markdown }) };
    }
  } finally {
    cancel();
    watch?.close();
  }
}

function progressOf({ status, stepCounts: { completed, unretired }, steps }: TaskView): string {
  const running = steps.filter(({ state }) => state === 'running').map(({ title }) => title);
  return dotted(status, unretired > 0 && `${completed} of ${unretired} steps`, listed(running, 3));
}

function viewOf(task: TaskView): Record<string, unknown> {
  return {
    ...rowJson(task, task.folder),
    steps: task.steps.map(({ key, title, state }) => ({ key, title, state })),
    asks: openAsks(task).map(askJson),
    next: adviceFor(task),
  };
}

/** The commands are for the user's own terminal. A caller with a shell of its own must not take them as its next step. */
function adviceFor(task: TaskView): string {
  const tell = (what: string, command: string): string =>
    `${what} in their editor, or with "taskwright ${command} ${task.id}". Do not run that for them.`;
  if (!waitsForUser(task)) return 'The task is at work. Call wait_for_task.';
  if (openAsks(task).length > 0)
    return `${tell('Put the question in asks to the user. Only they can answer it,', 'answer')} Once they have, call wait_for_task again.`;
  if (task.state === 'prepared')
    return tell('The task has not started. The user can start it', 'start');
  if (!isOverIn(task.state)) return tell('The task is on hold. The user can see why', 'show');
  if (task.unapplied)
    return tell(
      `The result is not in the user's files yet. You can read it with "taskwright diff ${task.id}". Tell the user that they can review and apply it`,
      'apply',
    );
  return 'The task is over. Its report says how it ended.';
}
