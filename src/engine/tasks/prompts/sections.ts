import type * as z from 'zod';
import { paragraphs } from '../../prose';
import type { Task } from '../task';
import { jsonSchemaOf } from '../tools/json-schema';

export function goalSection({ goal, notes }: Task): string {
  return paragraphs(
    `<goal>\n${goal}\n</goal>`,
    notes.trim() !== '' && `<notes-from-the-user>\n${notes}\n</notes-from-the-user>`,
  );
}

export function excerpt(summary: string, most: number, key: string): string {
  if (summary.length <= most) return summary;
  return `${summary.slice(0, most)}… (taskwright_inspect with key "${key}" has the rest)`;
}

export function artifactFormat(tool: string, schema: z.ZodType): string {
  return `The artifact of ${tool} is an object with this JSON Schema:\n${JSON.stringify(jsonSchemaOf(schema))}`;
}

export function artifactText(artifact: unknown): string {
  return artifact === undefined ? '' : `Artifact: ${JSON.stringify(artifact)}`;
}
