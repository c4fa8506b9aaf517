import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { chunk } from 'lodash-es';
import type { Files, Fingerprint, StoredChange, StoredVersion } from '../../model/trees';
import { encodeNames } from '../file-names';
import { gitList, type GitOptions, splitOnNul } from './git';

export const modes = { plain: '100644', executable: '100755', link: '120000' } as const;

export function partsOf(version: string): { mode: string; hash: string } {
  const [, mode = '', hash = ''] = /^(\d+):([0-9a-f]+)$/.exec(version) ?? [];
  return { mode, hash };
}

/** Git gives a file that does not exist a mode of zeros. */
export function versionFrom(mode = '', hash = ''): StoredVersion | null {
  return /^0+$/.test(mode) ? null : (`${mode}:${hash}` as StoredVersion);
}

/** Reads the output of `diff-tree -r -z --no-renames`. */
export function parseRawDiff(output: string): StoredChange[] {
  return chunk(splitOnNul(output), 2).map(([sides = '', path = '']) => {
    const [fromMode, toMode, fromHash, toHash] = sides.slice(1).split(' ');
    return { path, from: versionFrom(fromMode, fromHash), to: versionFrom(toMode, toHash) };
  });
}

/** The result lacks the names that the tree lacks, and may have others. */
export async function versionsInTree(
  tree: string,
  names: string[],
  options: GitOptions,
): Promise<Files> {
  if (names.length === 0) return new Map();
  // A command line holds neither a long list nor a name that is not UTF-8.
  const fits = names.length <= 100 && names.every((name) => encodeNames(name) === name);
  const args = ['--literal-pathspecs', 'ls-tree', '-r', '-z', tree, '--', ...(fits ? names : [])];
  return new Map(
    (await gitList(args, options)).map((entry) => {
      const [mode, , hash] = entry.split(/[ \t]/);
      return [entry.slice(entry.indexOf('\t') + 1), versionFrom(mode, hash)];
    }),
  );
}

/** Goes by size and times, so that it costs nothing. A file that was only touched counts as changed. */
export function fingerprintOf(file: string): Fingerprint {
  const facts = (): unknown[] => {
    try {
      const { size, mtimeMs, ctimeMs } = fs.lstatSync(encodeNames(file));
      return [size, mtimeMs, ctimeMs];
    } catch {
      return [];
    }
  };
  return `0:${createHash('sha1').update(facts().join()).digest('hex')}`;
}
