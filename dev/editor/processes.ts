import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { waitFor } from '../wait';

/** True while `pid` runs with all of `words` in its command line. A recorded pid may be reused. */
export function isRunning(pid: number, words: string[]) {
  // Windows does not keep the case of a drive letter.
  const line = commandLine(pid).toLowerCase();
  return line !== '' && words.every((word) => line.includes(word.toLowerCase()));
}

/** Asks the process to end, then insists. Does nothing unless `isRunning(pid, words)`. */
export async function endProcess(pid: number, words: string[]) {
  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    if (!isRunning(pid, words)) return;
    if (process.platform === 'win32') {
      // Windows runs no signal handler, so the process cannot end its own children.
      spawnSync('taskkill', ['/pid', String(pid), '/t', '/f']);
    } else {
      sendSignal(pid, signal);
    }
    await waitFor(`process ${pid} to end`, () => !isRunning(pid, words), 10_000).catch(() => {});
  }
}

/** A negative `pid` names a process group. One that has already gone is not an error. */
export function sendSignal(pid: number, signal: NodeJS.Signals) {
  try {
    process.kill(pid, signal);
  } catch (error) {
    // macOS answers EPERM for a group in which only zombies remain.
    if (!['ESRCH', 'EPERM'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
}

function commandLine(pid: number) {
  if (!Number.isInteger(pid) || pid <= 1) return '';
  if (process.platform === 'linux') {
    try {
      return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    } catch {
      return '';
    }
  }
  const query = `(Get-CimInstance Win32_Process -Filter 'ProcessId=${pid}').CommandLine`;
  const { stdout } =
    process.platform === 'win32'
      ? spawnSync('powershell', ['-NoProfile', '-Command', query])
      : spawnSync('ps', ['-ww', '-o', 'command=', '-p', String(pid)]);
  return String(stdout).trim();
}
