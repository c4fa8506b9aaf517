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

interface Envelope {
  format?: number;
  summaries?: number;
  ledgers?: Partial<Checkpoint>;
}

interface Checkpoint {
  tasks: Rows<TaskSummary>;
  schedules: Rows<ScheduleSummary>;
}

export function readCheckpoint(slot: Pick<CheckpointSlot, 'get'>): Checkpoint {
  const { format = 0, summaries, ledgers } = Object(slot.get()) as Envelope;
  if (format > formatVersion) throw new NewerFormat(format);
  const { tasks, schedules } = (summaries === summaryVersion && ledgers) || {};
  return { tasks: tasks ?? {}, schedules: schedules ?? {} };
}

/** Whether a stored checkpoint has a task that follows a pull request. It spares a reading of every journal. */
export function followsIn(stored: unknown): boolean {
  const { tasks = {} } = (Object(stored) as Envelope).ledgers ?? {};
  return Object.values(tasks).some(([, { pullRequest }]) => pullRequest?.watch === 'followed');
}

export function writeCheckpoint(slot: CheckpointSlot, checkpoint: Checkpoint): void {
  slot.set({ format: formatVersion, summaries: summaryVersion, ledgers: checkpoint });
}
