import { checkLine } from '../../evidence/checks';
import { bullets, listed, paragraphs } from '../../prose';
import { Refusal } from '../../refusal';
import { findStep, resultOf } from '../queries';
import { stepStates } from '../state';
import type { Conversation, Task } from '../task';

export function inspect(task: Task, caller: Conversation, key: string | undefined): string {
  if (!key) return planOutline(task);
  const step = findStep(task, key);
  if (!step) {
    const keys = listed(
      task.steps.map((each) => each.key),
      40,
    );
    throw new Refusal(`There is no step "${key}". The keys are: ${keys || 'none yet'}.`);
  }
  const result = resultOf(step);
  const mayReadInstructions = caller.kind === 'coordinator' || caller.step === key;
  return paragraphs(
    `Step "${step.key}" (${step.title}) is ${stepStates(task).get(key) ?? step.status}. Role: ${step.role}.`,
    mayReadInstructions && `Instructions:\n${step.instructions}`,
    result && `Result (${result.outcome}):\n${result.summary}`,
    result && bullets(result.checks.map(checkLine)),
    result && bullets(result.risk.map(({ item, reason }) => `Risk: item ${item} (${reason})`)),
    result?.artifact !== undefined && `Artifact:\n${JSON.stringify(result.artifact, null, 1)}`,
  );
}

export function planOutline(task: Task): string {
  if (task.steps.length === 0) return 'The plan has no steps yet.';
  const states = stepStates(task);
  return bullets(
    task.steps.map(({ key, title, dependsOn }) => {
      const after = dependsOn.length ? `; after ${listed(dependsOn)}` : '';
      return `${key} (${states.get(key) ?? ''}${after}): ${title}`;
    }),
  );
}
