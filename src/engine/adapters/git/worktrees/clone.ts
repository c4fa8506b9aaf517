import fs from 'node:fs';
import { promisify } from 'node:util';
import pLimit from 'p-limit';
import { encodeNames } from '../../file-names';
import { runProgram } from '../../programs';
import { removeAll } from './walk';

/** A smaller file is copied in less time than a program takes to start. */
const smallestForProgram = 256 * 1024;
const programs = pLimit(4);
/** This costs less for each file than `fs.promises.copyFile`. */
const copyFile = promisify(fs.copyFile);

/**
 * Makes `target` a clone of a file where the file system has clones, and otherwise a copy. Whatever is
 * at `target` is removed and not written to, since it may be a link to one of the user's files.
 */
export async function cloneFile(
  { file, size }: { file: string; size: number },
  target: string,
  platform = process.platform,
): Promise<void> {
  // Node makes no clones on macOS (libuv issue 2936), and the system's `cp` does.
  if (platform === 'darwin' && size >= smallestForProgram) {
    await removeAll(target);
    const { status } = await programs(() => runProgram('cp', ['-c', file, target], {}));
    if (status === 0) return;
  }
  const { COPYFILE_EXCL, COPYFILE_FICLONE } = fs.constants;
  await replacing(target, () =>
    copyFile(encodeNames(file), encodeNames(target), COPYFILE_EXCL | COPYFILE_FICLONE),
  );
}

export function makeLink(leadsTo: string, target: string): Promise<void> {
  return replacing(target, () =>
    fs.promises.symlink(encodeNames(leadsTo), encodeNames(target), 'junction'),
  );
}

function replacing(target: string, create: () => Promise<void>): Promise<void> {
  return create().catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw error;
    return removeAll(target).then(create);
  });
}
