// The only place that renames a file, or replaces one whole. On Windows a virus scanner or the search
// indexer opens each new file for a moment, and meanwhile neither the file nor its folder can be renamed.

import { randomInt } from 'node:crypto';
import fs from 'node:fs';
import { retryifyAsync, retryifySync } from 'stubborn-utils';

/** Well below the time after which a client takes its runner to be frozen. */
const patienceMs = 5000;

/** On other systems these codes mean a real lack of permission, or a mount point. */
const whileHeld = {
  isRetriable: (error: unknown): boolean =>
    process.platform === 'win32' &&
    ['EPERM', 'EBUSY', 'EACCES'].includes((error as NodeJS.ErrnoException).code ?? ''),
};

export interface ReplaceOptions {
  /** By default, the mode of the file that is replaced. */
  mode?: number;
  fsync?: boolean;
}

export function rename(from: fs.PathLike, to: fs.PathLike): Promise<void> {
  return retryifyAsync(fs.promises.rename, whileHeld)({ timeout: patienceMs })(from, to);
}

/** `rename` for a caller that cannot wait. */
export function renameNow(from: fs.PathLike, to: fs.PathLike, timeout = patienceMs): void {
  retryifySync(fs.renameSync, whileHeld)({ timeout })(from, to);
}

/** A file that is held cannot be deleted either. */
export function unlinkNow(file: fs.PathLike): void {
  retryifySync(fs.unlinkSync, whileHeld)({ timeout: patienceMs })(file);
}

/** Writes a file whole or not at all. A link is followed, and the file keeps its owner where that is allowed. */
export async function replaceFile(
  file: string,
  data: string | Uint8Array,
  options: ReplaceOptions = {},
): Promise<void> {
  const { staged, target } = namesFor(file);
  try {
    stage(staged, target, data, options);
    await rename(staged, target);
  } catch (error) {
    discard(staged);
    throw error;
  }
}

/** `replaceFile` for a caller that cannot wait. */
export function replaceFileNow(
  file: string,
  data: string | Uint8Array,
  options: ReplaceOptions = {},
): void {
  const { staged, target } = namesFor(file);
  try {
    stage(staged, target, data, options);
    renameNow(staged, target);
  } catch (error) {
    discard(staged);
    throw error;
  }
}

function namesFor(file: string): { staged: string; target: string } {
  const target = fs.existsSync(file) ? fs.realpathSync(file) : file;
  return { target, staged: `${target}.${randomInt(2 ** 32)}` };
}

function stage(
  staged: string,
  target: string,
  data: string | Uint8Array,
  options: ReplaceOptions,
): void {
  const old = fs.statSync(target, { throwIfNoEntry: false });
  const { mode = old?.mode, fsync = true } = options;
  fs.writeFileSync(staged, data, { flag: 'wx', mode, flush: fsync });
  if (old) ifAllowed(() => fs.chownSync(staged, old.uid, old.gid));
  // The umask has narrowed the mode that the file was made with.
  if (mode !== undefined) ifAllowed(() => fs.chmodSync(staged, mode));
}

function discard(staged: string): void {
  ifAllowed(() => fs.unlinkSync(staged));
}

/** Only root may give a file away, and some file systems have no owners or modes. */
function ifAllowed(change: () => void): void {
  try {
    change();
  } catch {
    // The content matters more.
  }
}
