import { paragraphs } from '../prose';
import type { Run, Schedule } from './schedule';

/** What a run's coordinator is told beside the goal. */
export function runContext(
  { rule }: Schedule,
  run: Run,
  facts: { now: number; previous?: { at: number; summary: string }; followed: string },
): string {
  const { now, previous, followed } = facts;
  const which = run.day ? `the run for ${run.day}` : 'a manual run';
  return paragraphs(
    `This is ${which} of a schedule that runs at ${rule.time} in ${rule.zone}. It is now ${new Date(now).toISOString()}. Do the goal once; the schedule takes care of other days.`,
    previous &&
      `The previous run reported:\n<previous-run at="${new Date(previous.at).toISOString()}">\n${previous.summary}\n</previous-run>`,
    followed,
  );
}
