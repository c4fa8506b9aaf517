// A refused write is known only by what the program prints about it.

import fs from 'node:fs';
import path from 'node:path';
import { uniqBy } from 'lodash-es';
import stripAnsi from 'strip-ansi';
import type { RefusedWrite } from '../../model/sandbox';
import { realPath } from '../system';
import { accessTo, covers, type Rule } from './rules';

const mostRefusals = 10;
/** Rust prints the path on one line, and the cause a few lines below. */
const linesBeforeCause = 3;
const longestLine = 2000;
/** SQLite hides the system's error, and a rename fails between two writable places. */
const indirectSigns = /unable to open database file|readonly database|cross-device link/i;

export class Refusals {
  constructor(
    private readonly rules: Rule[],
    private readonly home: string,
  ) {}

  of(written: string, { isFolder = false } = {}): RefusedWrite | undefined {
    const file = realPath(written);
    const access = accessTo(this.rules, file);
    if (access === 'writable') return undefined;
    return { path: file, needs: access === 'protected' ? undefined : this.needs(file, isFolder) };
  }

  /** `sign` matches the system's words for a write that the sandbox has refused. */
  in(output: string, folder: string, sign: RegExp): RefusedWrite[] {
    if (!sign.test(output)) return [];
    const lines = stripAnsi(output)
      .split('\n')
      .map((line) => line.slice(0, longestLine));
    const found = lines.flatMap((line, index) => {
      if (!sign.test(line)) return [];
      const own = pathsIn(line, sign);
      const text =
        own.length > 0 ? line : lines.slice(Math.max(0, index - linesBeforeCause), index).join(' ');
      const refusals = (own.length > 0 ? own : quotedIn(text)).map((name) =>
        this.of(path.resolve(folder, name), { isFolder: namesFolder(text, name) }),
      );
      return refusals.findLast(Boolean) ?? [];
    });
    return uniqBy(found, 'path').slice(0, mostRefusals);
  }

  /** To create, replace or delete a file takes its folder. The whole home is never offered for that. */
  private needs(file: string, isFolder: boolean): string | undefined {
    const folder = isFolder || isDirectory(file) ? file : path.dirname(file);
    if (!covers(folder, this.home)) return folder + path.sep;
    return folder === file ? undefined : file;
  }
}

/** Whether the output has an error that may be a refusal, and gives no path to tell by. */
export function mayHideRefusal(output: string, sign: RegExp): boolean {
  const isVague = (line: string): boolean =>
    sign.test(line) &&
    !pathsIn(line.slice(0, longestLine), sign).some((name) => path.isAbsolute(name));
  return indirectSigns.test(output) || (sign.test(output) && output.split('\n').some(isVague));
}

function isDirectory(file: string): boolean {
  return fs.existsSync(file) && fs.statSync(file).isDirectory();
}

function pathsIn(line: string, sign: RegExp): string[] {
  const { index = 0, 0: words = '' } = sign.exec(line) ?? {};
  const [before, after] = [line.slice(0, index), line.slice(index + words.length)];
  // What comes before the words may be only the program's own path, as in "/bin/zsh: read-only…".
  const bare =
    /^: (\/.*)$/.exec(after) ?? /(?:^|\s)((?:\/|\.\.?\/|\.git\/)[^:]*?)(?:: | \()$/.exec(before);
  return [...(bare?.slice(1) ?? []), ...quotedIn(line)];
}

function quotedIn(text: string): string[] {
  return [/"([^"']+)"/g, /`([^`']+)[`']/g, /[‘']([^'’]+)['’]/g]
    .flatMap((pattern) => [...text.matchAll(pattern)].map(([, name = '']) => name))
    .filter((name) => name.includes('/') && !name.includes('\0'));
}

/** Python says the same of a file and of a folder, so the name must tell. */
function namesFolder(text: string, name: string): boolean {
  return /\b(mkdir|directory)\b/.test(text) || (text.includes('[Errno') && !looksLikeFile(name));
}

/** For a path that does not exist. A slash at its end makes it a folder. */
export function looksLikeFile(name: string): boolean {
  return /[^/]\.\w+$|(^|\/)\.[\w-]+(rc|config|history|credentials|profile|pass)$/.test(name);
}
