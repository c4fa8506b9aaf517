import fs from 'node:fs';

/** Holds a random mark in the environment of the server, and so of all that it starts. */
export const markVariable = 'TASKWRIGHT_SERVER';

/**
 * Shell commands run in process groups of their own and survive the server's end. Linux shows each
 * process's environment, where the mark proves that a process is ours.
 */
export function endOrphans(mark: string | undefined): void {
  if (process.platform !== 'linux' || !mark) return;
  for (const pid of fs.readdirSync('/proc').map(Number)) {
    if (!pid || pid === process.pid) continue;
    try {
      if (fs.readFileSync(`/proc/${pid}/environ`).includes(`${markVariable}=${mark}\0`)) {
        process.kill(pid, 'SIGKILL');
      }
    } catch {
      // It has ended, or belongs to another user.
    }
  }
}
