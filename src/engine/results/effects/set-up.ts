// What makes a fresh checkout fit to work in, and to run checks in.

import { exitText } from '../../evidence/runs';
import type { Start } from '../../model/git-ports';
import type { CommandRun, Ports } from '../../model/ports';
import type { Setup } from '../../model/task';
import { requireTrust, worktreeSetUpOf } from '../../tasks/loop/repository';

/** Runs the user's set-up command, if they have one. */
export async function setUp(
  ports: Ports,
  setup: Setup,
  where: Omit<CommandRun, 'timeoutMs'>,
): Promise<void> {
  const { settings, runUserCommand } = ports;
  const { command, source } = worktreeSetUpOf(ports, setup);
  if (!command.trim()) return;
  if (!settings.trusted()) throw new Error('The set-up command runs only in a trusted workspace.');
  const run = await runUserCommand(command, { ...where, timeoutMs: settings.checkTimeoutMs() });
  if (run.exit === 0) return;
  throw new Error(
    `The worktree's set-up command \`${command}\` failed (${exitText(run)}). It is ${source}. ${run.output.slice(-1500)}`.trim(),
  );
}

/** Lends a checkout that is set up as a worktree is. */
export function inCheckoutApart<T>(
  ports: Ports,
  { setup, start, signal }: { setup: Setup; start: Start; signal: AbortSignal },
  work: (directory: string) => Promise<T>,
): Promise<T> {
  requireTrust(ports);
  return ports.branches.toCheckIn(start, worktreeSetUpOf(ports, setup).copy, async (directory) => {
    await setUp(ports, setup, { directory, signal });
    return work(directory);
  });
}
