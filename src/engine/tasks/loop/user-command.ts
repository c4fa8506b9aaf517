import type { CommandOutcome } from '../../model/evidence';
import type { CommandRun, Ports } from '../../model/ports';
import type { Fence } from '../../model/sandbox';

export type FencedRun = Omit<CommandRun, 'launcher'> & { fence: Fence | undefined };

const mostRuns = 10;

/**
 * Runs a check or a set-up command in its sandbox. If it fails after the machine has slept, it is run
 * again, since the time limits and the connections inside it do not survive sleep.
 */
export async function runFenced(
  ports: Ports,
  command: string,
  { fence, ...run }: FencedRun,
): Promise<CommandOutcome> {
  for (let runs = 1; ; runs++) {
    const { hasSlept, ...outcome } = await ports.runUserCommand(command, {
      ...run,
      launcher: fence?.launcher,
    });
    if (!hasSlept || outcome.exit === 0 || run.signal.aborted || runs === mostRuns)
      return withRefusedWrites(outcome, fence, run.directory);
    ports.log.info('The machine slept during a command that then failed, so it is run again.');
  }
}

export function withRefusedWrites<Outcome extends CommandOutcome>(
  outcome: Outcome,
  fence: Fence | undefined,
  folder: string,
): Outcome {
  const printed = [...(outcome.results?.details ?? []), outcome.output].join('\n');
  const refusedWrites = fence?.refusalsIn(printed, folder) ?? [];
  return refusedWrites.length > 0 ? { ...outcome, refusedWrites } : outcome;
}
