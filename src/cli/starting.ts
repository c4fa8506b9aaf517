// What the user should know, or choose, before a task starts.
import { failureOf, refuseWithoutSandbox } from '../engine/api/errors';
import { listed, sandboxText } from '../engine/api/text';
import { type Context, quoted } from './context';
import { Exit } from './exit';
import { line } from './task-text';
import { warnOfDistrust } from './trust';

/** Another agent, if the task's own could not edit and the user wants one. */
export async function chooseAgent(context: Context, task: string): Promise<string | undefined> {
  const { canAsk, warn } = context.terminal;
  const { warning, imageWarning, agents } = await context.project.previewStart(task);
  if (imageWarning) warn(imageWarning);
  if (imageWarning && canAsk && !(await context.prompts.confirm('Start anyway?')))
    throw new Exit('interrupted', 'The task was not started. Choose another model with --model.');
  if (!warning) return undefined;
  if (!canAsk) return void warn(warning);
  const chosen = await context.prompts.select(line(warning), [
    ...agents.map((agent) => ({ value: agent, label: `Use "${line(agent)}"` })),
    { value: '', label: 'Start anyway', hint: 'fine for a question or a review' },
  ]);
  return chosen || undefined;
}

/** If `starting` fails, the new tasks that have not begun are deleted, so that a refused `run` leaves none behind. */
export async function withdrawnIfRefused<T>(
  { project, terminal }: Context,
  ids: string[],
  starting: Promise<T>,
): Promise<T> {
  try {
    return await starting;
  } catch (error) {
    if (failureOf(error).code === 'runner-lost') throw error;
    const tasks = await Promise.all(ids.map((id) => project.task(id)));
    const unstarted = tasks.filter(({ state }) => state === 'prepared');
    for (const { id: task } of unstarted)
      await project.act({ kind: 'delete', task, withConversations: false });
    const started = ids.length - unstarted.length;
    if (started > 0 && started < ids.length)
      terminal.warn(
        `${started} of the ${ids.length} tasks started. No task was kept for ${listed(unstarted.map(({ title }) => `"${line(title)}"`))}.`,
      );
    throw error;
  }
}

/** The first task at a terminal asks which of the proposed checks to use. With no prompt, it says which it takes. */
export async function offerChecks(context: Context): Promise<void> {
  const { canAsk, say } = context.terminal;
  const { checks, confirmed, inUse } = await context.project.checkChoices();
  const commands = checks.map(({ command }) => command);
  if (confirmed || commands.length === 0) return;
  if (canAsk) await chooseChecks(context, commands, 'Taskwright runs them for each task.');
  else if (inUse) say(proposedChecksText(commands));
  else
    warnOfDistrust(
      context,
      `This folder is not trusted, so only the agents run its checks. To have Taskwright run ${listed(commands.map(line))}, add --trust, or name a check: --check ${quoted(line(commands.at(-1) ?? ''))}`,
    );
}

/** Says what is unusual about the sandbox. If a required one is missing, it refuses. */
export async function tellOfSandbox(context: Context): Promise<void> {
  const { say, warn } = context.terminal;
  const state = await context.project.sandbox();
  refuseWithoutSandbox(state);
  const text = sandboxText(state);
  if (text) (state.kind === 'on' ? say : warn)(line(text));
}

export function proposedChecksText(commands: string[]): string {
  return `Checks, from the project's own files: ${commands.map(line).join(', ')}. To choose others, use --check.`;
}

export async function chooseChecks(
  context: Context,
  proposed: string[],
  use: string,
): Promise<void> {
  const checks = await context.prompts.several(
    `Which are this project's checks? ${use}`,
    proposed.map((value) => ({ value, label: line(value) })),
    proposed,
  );
  await context.project.act({ kind: 'remember-checks', checks });
}
