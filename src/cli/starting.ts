// What the user should know, or choose, before a task starts.
import type { Context } from './context';
import { Exit } from './exit';
import { Prompts } from './prompts';
import { line } from './task-text';
import { canAsk, warn } from './terminal';

/** Another agent, if the task's own could not edit and the user wants one. */
export async function chooseAgent({ project }: Context, task: string): Promise<string | undefined> {
  const { warning, imageWarning, agents } = await project.previewStart(task);
  if (imageWarning) warn(imageWarning);
  if (imageWarning && canAsk && !(await new Prompts().confirm('Start anyway?')))
    throw new Exit('interrupted', 'It was not started. Choose another model with --model.');
  if (!warning) return undefined;
  if (!canAsk) return void warn(warning);
  const chosen = await new Prompts().select(line(warning), [
    ...agents.map((agent) => ({ value: agent, label: `Use "${line(agent)}"` })),
    { value: '', label: 'Start anyway', hint: 'fine for a question or a review' },
  ]);
  return chosen || undefined;
}
