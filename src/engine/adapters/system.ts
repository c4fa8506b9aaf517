import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { decodeText } from '../base/decoding';
import { Refusal } from '../base/errors';
import { replaceFileNow } from './renaming';

/** How many of something this machine has the cores and the memory for. It is at least two, so that one slow job holds up no other. */
export function machineAllows(each: { perCore: number; gigabytesEach: number }): number {
  const bytes = Math.min(os.totalmem(), process.constrainedMemory() || Infinity);
  const most = Math.min(
    os.availableParallelism() * each.perCore,
    bytes / 2 ** 30 / each.gigabytesEach,
  );
  return Math.max(2, Math.floor(most));
}

/** Snapshots know real paths. A file that does not exist yet has one through its folder. */
export function realPath(file: string): string {
  if (fs.existsSync(file)) return fs.realpathSync.native(file);
  const folder = path.dirname(file);
  return folder === file ? file : path.join(realPath(folder), path.basename(file));
}

/** Throws if it is not there. */
export function realFolder(folder: string): string {
  return fs.realpathSync.native(folder);
}

/** The last, if none is there. */
export function firstExisting(folders: string[]): string {
  return folders.find((folder) => fs.existsSync(folder)) ?? folders.at(-1) ?? '';
}

export function readFile(directory: string, name: string): string | undefined {
  const file = path.join(directory, name);
  return sizeOfFile(file) === undefined
    ? undefined
    : new TextDecoder().decode(fs.readFileSync(file));
}

/** For a file that a user wrote for Taskwright. Refuses one that is not UTF-8, or is over `mostBytes`. */
export function readUsersText(
  directory: string,
  name: string,
  mostBytes: number,
): string | undefined {
  const file = path.join(directory, name);
  const size = sizeOfFile(file);
  if (size === undefined) return undefined;
  if (size > mostBytes)
    throw new Refusal('invalid', `${name} is over ${mostBytes / 1024} KB, so it was not read.`);
  return decodeText(fs.readFileSync(file), name);
}

function sizeOfFile(file: string): number | undefined {
  const stats = fs.existsSync(file) ? fs.statSync(file) : undefined;
  return stats?.isFile() ? stats.size : undefined;
}

/** None, if the folder is not there. */
export function namesIn(folder: string): string[] {
  return fs.existsSync(folder) ? fs.readdirSync(folder) : [];
}

export function listFolder(directory: string, name: string): string[] {
  const folder = path.join(directory, name);
  return fs.existsSync(folder) && fs.statSync(folder).isDirectory() ? fs.readdirSync(folder) : [];
}

/** Returns nothing for a missing or damaged file. Only for files that this program wrote, and can do without. */
export function readJson<T>(file: string): T | undefined {
  try {
    return JSON.parse(fs.readFileSync(file, 'utf8')) as T;
  } catch {
    return undefined;
  }
}

export function writeJson(file: string, value: unknown, { fsync = true } = {}): void {
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  replaceFileNow(file, JSON.stringify(value), { mode: 0o600, fsync });
}
