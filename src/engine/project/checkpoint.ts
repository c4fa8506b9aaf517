import * as z from 'zod';
import { formatVersion, NewerFormat } from '../model/events';
import type { CheckpointSlot } from '../model/ports';
import type { ScheduleSummary } from '../schedules/state/schedule';
import type { Rows } from '../tasks/loop/journal-store';
import type { TaskSummary } from '../tasks/rules/summaries';

/**
 * Summaries are worked out by this program's rules, so they are trusted only by the build that
 * made them. Raise this when a summary's shape or meaning changes; journals are not affected.
 */
const summaryVersion = 7;

const envelope = z.object({
  format: z.number(),
  summaries: z.number().optional(),
  ledgers: z.unknown().optional(),
});

interface Checkpoint {
  tasks: Rows<TaskSummary>;
  schedules: Rows<ScheduleSummary>;
}

export function readCheckpoint(slot: Pick<CheckpointSlot, 'get'>): Checkpoint {
  const stored = envelope.safeParse(slot.get()).data;
  if (stored && stored.format > formatVersion) throw new NewerFormat(stored.format);
  const { tasks, schedules } = (
    stored?.summaries === summaryVersion ? (stored.ledgers ?? {}) : {}
  ) as Partial<Checkpoint>;
  return { tasks: tasks ?? {}, schedules: schedules ?? {} };
}

/** Whether a stored checkpoint has a task that follows a pull request. It spares a reading of every journal. */
export function followsIn(stored: unknown): boolean {
  const { tasks = {} } = (envelope.safeParse(stored).data?.ledgers ?? {}) as Partial<Checkpoint>;
  return Object.values(tasks).some(([, { pullRequest }]) => pullRequest?.watch === 'followed');
}

export function writeCheckpoint(slot: CheckpointSlot, checkpoint: Checkpoint): void {
  slot.set({ format: formatVersion, summaries: summaryVersion, ledgers: checkpoint });
}
