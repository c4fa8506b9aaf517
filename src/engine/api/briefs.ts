import * as z from 'zod';
import { readJsonc } from '../base/jsonc';
import { limits } from '../base/limits';
import type { Signal } from '../base/signal';
import { type Brief, briefSchema } from '../tasks/rules/briefs';

const format = 1;

/** The user's saved briefs, which all their projects and windows share. A brief is known by its name. */
export interface Briefs {
  /** The file of the briefs, which a window watches for other windows' changes. */
  readonly file: string;
  /** Fires for changes made through this object. */
  readonly changed: Pick<Signal, 'on'>;
  list(): Brief[];
  /** Returns false, and saves nothing, if the name is taken and `replace` is not set. */
  save(brief: Brief, options?: { replace?: boolean }): Promise<boolean>;
  rename(from: string, to: string): Promise<void>;
  remove(name: string): Promise<void>;
  /** Skips a brief that is already saved, and adds a number to a name that is taken. */
  import(briefs: Brief[]): Promise<Brief[]>;
  /** Takes over the briefs that an earlier release kept in an editor's own storage. */
  moveIn(formerStorage: string): Promise<void>;
  /** Starts an empty library, and returns where the old file is kept. */
  reset(): Promise<string>;
}

const fileSchema = z.object(
  {
    format: z
      .literal(
        format,
        `This Taskwright reads format ${format}. A newer version may be able to read this file.`,
      )
      .optional(),
    briefs: z
      .array(briefSchema, 'A list of briefs is expected.')
      .max(limits.briefs, `At most ${limits.briefs} briefs can be kept.`),
  },
  'An object with a list of "briefs" is expected.',
);

export function parseBriefs(text: string, fileName: string): Brief[] {
  return readJsonc(text, fileSchema, fileName).briefs;
}

export function serializeBriefs(briefs: Brief[]): string {
  return `${JSON.stringify({ format, briefs }, null, 2)}\n`;
}
