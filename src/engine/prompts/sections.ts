import type * as z from 'zod';
import { bullets, listed, paragraphs } from '../base/prose';
import { jsonSchemaOf } from '../base/schemas';
import { planDecision } from '../model/queries';
import { stepStates } from '../model/state';
import type { Task } from '../model/task';
import { quotesSection } from './attachments';

export function goalSection(task: Task): string {
  const { goal, notes, quotes } = task;
  const { status } = planDecision(task) ?? {};
  const proviso = status?.kind === 'settled' && status.option === 'approve-plan' && status.note;
  return paragraphs(
    `<goal>\n${goal}\n</goal>`,
    notes.trim() !== '' && `<notes-from-the-user>\n${notes}\n</notes-from-the-user>`,
    proviso &&
      `The user approved the plan with this note, which outranks a step's instructions:\n${proviso}`,
    quotesSection(quotes),
  );
}

export function excerpt(summary: string, most: number, key: string): string {
  if (summary.length <= most) return summary;
  return `${summary.slice(0, most)}… (taskwright_inspect with key "${key}" has the rest)`;
}

export function artifactFormat(tool: string, schema: z.ZodType): string {
  return `The artifact of ${tool} is the JSON text of an object with this JSON Schema:\n${JSON.stringify(jsonSchemaOf(schema))}`;
}

export function artifactText(artifact: unknown): string {
  return artifact === undefined ? '' : `Artifact: ${JSON.stringify(artifact)}`;
}

/** The user may have made a change from a terminal while a command of the task's ran. */
export const undoOwnChanges =
  "Undo only what this task itself did, and never with git checkout or restore, which would wipe the user's uncommitted work.";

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

/** Sent with a permission that the user has rejected. */
export const rejection =
  'The user refused this. Do not try to achieve it another way. Go on without it if you can, and otherwise say that you are blocked by it.';
