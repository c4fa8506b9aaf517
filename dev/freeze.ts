import { execFileSync } from 'node:child_process';

/** Stops these processes and all their descendants, as sleep does, and returns what lets them go on. */
export function freeze(roots: number[]) {
  const stopped = new Set<number>();
  const signal = (pid: number, name: NodeJS.Signals) => {
    try {
      process.kill(pid, name);
    } catch {
      // It has ended by itself.
    }
  };
  // A process may fork until it is stopped, so each generation is listed after its parents stand still.
  for (let pids = roots; pids.length > 0; pids = childrenOf(pids))
    for (const pid of pids) {
      stopped.add(pid);
      signal(pid, 'SIGSTOP');
    }
  return () => stopped.forEach((pid) => signal(pid, 'SIGCONT'));
}

function childrenOf(parents: number[]) {
  return execFileSync('ps', ['-A', '-o', 'pid=,ppid='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/).map(Number))
    .flatMap(([pid, parent]) => (parents.includes(parent) ? pid : []));
}
