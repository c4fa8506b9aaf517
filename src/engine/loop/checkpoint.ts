import * as z from 'zod';
import { formatVersion, NewerFormat } from '../model/events';
import type { CheckpointSlot } from '../model/ports';

/**
 * Summaries are worked out by this program's rules, so they are trusted only by the build that
 * made them. Raise this when a summary's shape or meaning changes; journals are not affected.
 */
const summaryVersion = 2;

const envelope = z.object({
  format: z.number(),
  summaries: z.number().optional(),
  ledgers: z.unknown().optional(),
});

/** By id: the journal's length when the summary was made, and the summary. */
export type Rows<Summary> = Record<string, [length: number, summary: Summary]>;

export type Checkpoint = Partial<Record<string, Rows<never>>>;

export function readCheckpoint(slot: CheckpointSlot): Checkpoint {
  const stored = envelope.safeParse(slot.get()).data;
  if (stored && stored.format > formatVersion) throw new NewerFormat(stored.format);
  return stored?.summaries === summaryVersion ? (stored.ledgers ?? {}) : {};
}

export function writeCheckpoint(
  slot: CheckpointSlot,
  ledgers: Record<string, Rows<unknown>>,
): void {
  slot.set({ format: formatVersion, summaries: summaryVersion, ledgers });
}
