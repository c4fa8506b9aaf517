import { omit } from 'lodash-es';
import * as z from 'zod';
import { limits } from '../../base/limits';
import { fits, oneLine } from '../../base/prose';
import { titleFrom } from '../../model/title';
import { draftSchema } from './drafts';

export const briefName = z
  .string('A brief needs a name.')
  .transform(oneLine)
  .refine(Boolean, 'A brief needs a name.')
  .refine(
    (name) => fits(name, limits.titleLength),
    `A name can have at most ${limits.titleLength} characters.`,
  );

const { goal, title, notes, workIn, startFrom, profiles, delegation, requiredChecks, budget } =
  draftSchema.shape;

export const briefSchema = z.strictObject({
  name: briefName,
  goal,
  title,
  notes,
  playbook: z
    .string()
    .trim()
    .toLowerCase()
    .regex(/^[a-z][\w-]{0,39}$/, 'It must be the id of a playbook.')
    .optional(),
  workIn,
  startFrom,
  profiles,
  delegation,
  requiredChecks,
  budget,
  planFirst: draftSchema.shape.planFirst,
  /** What to say of its inputs, and what to take where one is left out. */
  inputs: z
    .record(
      z.string(),
      z.strictObject({ description: z.string().optional(), default: z.string().optional() }),
    )
    .optional(),
  /** It came from a file, so its commands are somebody else's. */
  imported: z.boolean().optional(),
});

/** A reusable draft. What it leaves out follows the defaults. */
export type Brief = z.output<typeof briefSchema>;

/** From a draft, it holds only what the user chose. From a task, it holds the whole set-up. */
export function briefOf(name: string, source: Omit<Brief, 'name'>): Brief {
  // A title that only follows the goal should go on doing so.
  const isDerived = source.title === titleFrom(source.goal);
  return briefSchema.strip().parse({ ...(isDerived ? omit(source, 'title') : source), name });
}
