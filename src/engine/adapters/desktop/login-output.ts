// What the login service's command printed at its last start. Each start replaces both files.

import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { LoginStart, ScheduledStart } from '../../api/runner';
import { readFile, readJson } from '../system';

/** In Taskwright's home: the command's result as JSON, and its standard error. */
export const outputFiles = { result: 'login.json', log: 'login.log' };

export function lastLoginStart(home: string, installedAt: number): LoginStart {
  const log = path.join(home, outputFiles.log);
  const at = fs.statSync(log, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const bootedAt = Date.now() - os.uptime() * 1000;
  if (at < installedAt || at < bootedAt)
    return { kind: installedAt < bootedAt ? 'missed' : 'not-yet' };
  const folders = readJson<ScheduledStart[] | object>(path.join(home, outputFiles.result));
  return Array.isArray(folders)
    ? { kind: 'ran', at, folders }
    : { kind: 'failed', at, log, output: readFile(home, outputFiles.log) ?? '' };
}
