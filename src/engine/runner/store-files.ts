// The files in a store by which clients find its folder and its runner.

import { createHash } from 'node:crypto';
import { once } from 'node:events';
import net from 'node:net';
import path from 'node:path';
import { readJson, realPath } from '../adapters/system';
import { runnerFile } from '../api/client';
import type { Preferences } from '../api/runner';

/** `runner.json`, by which clients find a runner. Only the user can read it. */
export interface RunnerRecord {
  pid: number;
  socket: string;
  token: string;
  build: Build;
}

export const preferencesFile = 'preferences.json';

/** The content of `preferencesFile`. A store's name is a hash, so `directory` is the way back to its folder. */
export type Kept = Preferences & { directory: string };

export interface Build {
  version: string;
  builtAt: number;
}

/** The value of `storeVariable` in all that the store's runner starts. */
export function storeMark(root: string): string {
  return createHash('sha256').update(realPath(root)).digest('hex').slice(0, 16);
}

export async function hasRunner(root: string): Promise<boolean> {
  const reached = await reach(root);
  reached?.socket.destroy();
  return reached !== undefined;
}

/** The record can outlive its runner, so only a socket that answers counts. */
export async function reach(
  root: string,
): Promise<{ socket: net.Socket; record: RunnerRecord } | undefined> {
  const record = readJson<RunnerRecord>(path.join(root, runnerFile));
  if (!record) return undefined;
  const socket = net.connect(record.socket).on('error', () => {});
  return once(socket, 'connect').then(
    () => ({ socket, record }),
    () => undefined,
  );
}
