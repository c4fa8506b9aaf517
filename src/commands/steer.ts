import * as vscode from 'vscode';
import { Refusal } from '../engine/api/errors';
import { stepLabels } from '../engine/api/text';
import type { StepAction, StepView } from '../engine/api/views';
import { askFor, confirm, pickOne } from '../providers/messages';
import { type Commands, onTask, type Services } from './registry';

export function steerCommands({ workspace }: Services): Commands {
  /** From the palette it asks which step, among those that allow the action. */
  const onStep = (
    action: StepAction,
    run: (task: string, step: StepView) => unknown,
  ): Commands[string] =>
    onTask(workspace, 'stop', async (task, target) => {
      const { steps } = await workspace.task(task);
      const step = steps.find(({ key }) => key === target.step) ?? (await pickStep(steps, action));
      if (step) await run(task, step);
    });

  async function message(task: string, to: string, step?: string): Promise<void> {
    const box = {
      title: `Message to ${to}`,
      placeHolder: 'Tell the agent what to do, in your own words',
    };
    await askFor(box, async (text) => {
      if (!text.trim()) return;
      await workspace.act({ kind: 'message', task, step, text });
      const hint = 'Your message is on its way. The overview shows when it is delivered.';
      vscode.window.setStatusBarMessage(`$(comment) ${hint}`, 5000);
    });
  }

  return {
    sendMessage: onTask(workspace, 'message', async (task) =>
      message(task, `the coordinator of “${(await workspace.task(task)).title}”`),
    ),
    messageStep: onStep('message', (task, { key, title }) =>
      message(task, `the worker on “${title}”`, key),
    ),
    retryStep: onStep('retry', (task, { key: step, title }) =>
      askFor(
        { title: `Retry “${title}”`, placeHolder: 'A note for its worker (optional)' },
        (note) => workspace.act({ kind: 'retry-step', task, step, note }),
      ),
    ),
    skipStep: onStep('skip', async (task, { key: step, title, state }) => {
      const detail = `${state === 'running' ? "The step's worker is stopped, and its edits so far stay. " : ''}The steps that wait for it continue without it. Ready still needs the same proof.`;
      if (await confirm(`Skip “${title}”?`, detail, 'Skip'))
        await workspace.act({ kind: 'skip-step', task, step });
    }),
  };
}

async function pickStep(steps: StepView[], action: StepAction): Promise<StepView | undefined> {
  const able = steps.filter(({ can }) => can.includes(action));
  if (able.length === 0)
    throw new Refusal('not-found', 'This task has no step that this applies to.');
  return pickOne(able, 'Choose a step', (step) => [step.title, stepLabels[step.shownState]]);
}
