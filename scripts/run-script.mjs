import path from 'node:path';
import { repository } from '../dev/paths.mjs';
import { run } from '../dev/run.mjs';

export function runScript(name, ...args) {
  run(process.execPath, [path.join(repository, 'scripts', name), ...args]);
}
