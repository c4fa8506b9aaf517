// Ignored files that hold the path of their own checkout, such as a virtual environment's scripts.

import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { encodeNames } from '../../file-names';
import { isLauncher, repointLauncher } from './launchers';

const longestSearched = 2 ** 20;

/** Packages are made elsewhere, so they hold no path of this machine. Only what installers add may. */
const inPackage =
  /(^|\/)(node_modules\/(?!\.)|site-packages\/(?![^/]+-info\/))[^/]+\/(?!(.*\/)?\.bin\/)/;

export function isInInstalledPackage(name: string): boolean {
  return inPackage.test(name);
}

/** Rewrites the paths in one of a worktree's files, and returns whether it held any. */
export function repoint(
  root: string,
  name: string,
  relocate: (text: string) => string,
  { isTrial = false } = {},
): boolean {
  if (isInInstalledPackage(name)) return false;
  const file = encodeNames(`${root}/${name}`);
  const stats = fs.lstatSync(file);
  const isLink = stats.isSymbolicLink();
  if (!isLink && (!stats.isFile() || stats.size > longestSearched)) return false;
  const bytes = isLink ? fs.readlinkSync(file, 'buffer') : fs.readFileSync(file);
  const isText = !bytes.includes(0) && isUtf8(bytes);
  if (!isText && !isLauncher(name)) return false;
  const moved = isText ? Buffer.from(relocate(bytes.toString())) : repointLauncher(bytes, relocate);
  if (moved.equals(bytes)) return false;
  if (isTrial) return true;

  // The file may be read-only, or share its content with a package manager's store.
  fs.unlinkSync(file);
  if (isLink) fs.symlinkSync(moved.toString(), file, 'junction');
  else
    fs.writeFileSync(file, isText ? withSafeInterpreter(moved.toString(), root) : moved, {
      mode: stats.mode,
    });
  fs.lutimesSync(file, stats.atime, stats.mtime);
  return true;
}

/** The first line of a script cannot name a program whose path has a space. */
function withSafeInterpreter(text: string, root: string): string {
  if (!root.includes(' ') || !text.startsWith(`#!${root}`)) return text;
  const rest = text.slice(`#!${root}`.length);
  return `#!/usr/bin/env -S "${root}${rest.replace(/\s|$/, '"$&')}`;
}
