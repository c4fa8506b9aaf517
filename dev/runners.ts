import path from 'node:path';
import { readJson } from '../src/engine/adapters/system';
import { runnerFile } from '../src/engine/api/client';
import { pathsIn } from '../src/engine/runner/builds';
import type { RunnerRecord } from '../src/engine/runner/store-files';
import { endProcess, isRunning } from './editor/processes';

/** The ids of the runners that are running from a home. */
export function runnersIn(home: string) {
  return pathsIn(home, 'projects')
    .flatMap((root) => readJson<RunnerRecord>(path.join(root, runnerFile))?.pid ?? [])
    .filter((pid) => isRunning(pid, ['runner.js', home]));
}

/** Runners are detached, so they outlive their clients. Each ends its own OpenCode. */
export async function endRunners(home: string) {
  // One that is handing over starts another.
  for (let pids = runnersIn(home); pids.length > 0; pids = runnersIn(home))
    await Promise.all(pids.map((pid) => endProcess(pid, ['runner.js', home])));
}
