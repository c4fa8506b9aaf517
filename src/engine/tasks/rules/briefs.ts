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

const {
  goal,
  title,
  notes,
  workIn,
  whenReady,
  startFrom,
  profiles,
  delegation,
  requiredChecks,
  budget,
} = draftSchema.shape;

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
  whenReady,
  startFrom,
  profiles,
  delegation,
  requiredChecks,
  budget,
  planFirst: draftSchema.shape.planFirst,
  unattended: draftSchema.shape.unattended,
  /** Each input's description and default value. */
  inputs: z
    .record(
      z.string(),
      z.strictObject({ description: z.string().optional(), default: z.string().optional() }),
    )
    .optional(),
  /** The brief came from a file, so somebody else wrote its commands. */
  imported: z.boolean().optional(),
});

/** A reusable draft. The fields that it leaves out take the defaults. */
export type Brief = z.output<typeof briefSchema>;

/** A brief made from a draft holds only the user's choices. A task gives its whole set-up. */
export function briefOf(name: string, source: Omit<Brief, 'name'>): Brief {
  // A title that was derived from the goal is left out, so that it follows later edits.
  const isDerived = source.title === titleFrom(source.goal);
  return briefSchema.strip().parse({ ...(isDerived ? omit(source, 'title') : source), name });
}
