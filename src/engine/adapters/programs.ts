// The only place that starts a process.

import type { ChildProcess, SpawnOptions, SpawnSyncOptions } from 'node:child_process';
import { once } from 'node:events';
import { x, xSync } from 'tinyexec';
import { AwakeTimer } from '../base/clock';
import { systemClock } from './system-clock';

/**
 * By default tinyexec puts a repository's `node_modules/.bin` first on PATH, where any package could
 * stand in for git, and lays `env` over our own variables, which may be another client's keys.
 *
 * The runner has no console, so Windows would open one for each program that it starts. `windowsHide`
 * gives the program a hidden one, which its children share, unless it is detached or inherits a stream.
 */
const exactly = <Options extends SpawnOptions | SpawnSyncOptions>(
  nodeOptions: Options,
): { nodeOptions: Options; nodePath: false; inheritEnv: boolean } => ({
  nodeOptions: { ...nodeOptions, windowsHide: nodeOptions.windowsHide ?? true },
  nodePath: false,
  inheritEnv: !nodeOptions.env,
});

export interface RunOptions extends Pick<SpawnOptions, 'cwd' | 'env'> {
  input?: string | Buffer;
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface Outcome {
  /** Null if a signal ended the program. */
  status: number | null;
  timedOut: boolean;
  stdout: Buffer;
  stderr: string;
}

/** For a program whose streams and lifetime the caller looks after. */
export function startProgram(
  command: string,
  args: string[],
  options: SpawnOptions = {},
): ChildProcess {
  return x(command, args, exactly(options)).process as ChildProcess;
}

/**
 * Runs a program to its end, whatever its status. Rejects if the program could not be started.
 * `signal` ends the program, and the call rejects with the signal's reason once the program is gone.
 */
export async function runProgram(
  command: string,
  args: string[],
  { input, timeoutMs, signal, ...options }: RunOptions = {},
): Promise<Outcome> {
  signal?.throwIfAborted();
  const child = startProgram(command, args, options);
  // tinyexec reads output only as UTF-8, and git's is often binary.
  const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
  child.stdout?.on('data', (chunk: Buffer) => stdout.push(chunk));
  child.stderr?.on('data', (chunk: Buffer) => stderr.push(chunk));
  child.stdin?.end(input);
  const giveUp = (): void => {
    child.kill();
    // What the program started, such as a hook, could hold its output open for ever.
    child.stdout?.destroy();
    child.stderr?.destroy();
  };
  const timer = timeoutMs ? new AwakeTimer(systemClock, timeoutMs, giveUp) : undefined;
  signal?.addEventListener('abort', giveUp);
  await once(child, 'close').finally(() => {
    timer?.cancel();
    signal?.removeEventListener('abort', giveUp);
  });
  if (child.killed) signal?.throwIfAborted();
  return {
    status: child.exitCode,
    timedOut: child.killed,
    stdout: Buffer.concat(stdout),
    stderr: Buffer.concat(stderr).toString(),
  };
}

/** Returns what a program prints, for a caller that cannot wait. Throws if the program fails. */
export function runProgramNow(
  command: string,
  args: string[],
  options: SpawnSyncOptions = {},
): string {
  return xSync(command, args, { ...exactly(options), throwOnError: true }).stdout;
}
