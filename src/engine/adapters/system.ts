import fs from 'node:fs';
import path from 'node:path';
import { customAlphabet } from 'nanoid';
import type { Clock } from '../base/clock';

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, action) {
    const timer = setTimeout(action, ms);
    return () => clearTimeout(timer);
  },
};

export const newId = customAlphabet('0123456789abcdefghijklmnopqrstuvwxyz', 12);

/** Snapshots know real paths. A file that does not exist yet has one through its folder. */
export function realPath(file: string): string {
  if (fs.existsSync(file)) return fs.realpathSync.native(file);
  const folder = path.dirname(file);
  return folder === file ? file : path.join(realPath(folder), path.basename(file));
}
