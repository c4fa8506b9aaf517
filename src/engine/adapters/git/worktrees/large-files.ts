// Untracked files that are too large for a snapshot. They go into a worktree as plain copies.

import fs from 'node:fs';
import path from 'node:path';
import type { Version } from '../../../model/trees';
import { encodeNames } from '../../file-names';
import { readJson, writeJson } from '../../system';
import { fingerprintOf } from '../versions';
import type { Place } from './place';

const record = 'large.json';

export async function copyLarge(place: Place, original: string, names: string[]): Promise<void> {
  const copies: [string, Version][] = [];
  for (const name of names) {
    const [source = '', copy = ''] = [original, place.root].map((top) => path.join(top, name));
    if (!fs.existsSync(encodeNames(source))) continue;
    await fs.promises.mkdir(encodeNames(path.dirname(copy)), { recursive: true });
    await fs.promises.copyFile(
      encodeNames(source),
      encodeNames(copy),
      fs.constants.COPYFILE_FICLONE,
    );
    copies.push([name, fingerprintOf(copy)]);
  }
  if (copies.length > 0) writeJson(place.file(record), copies);
  else fs.rmSync(place.file(record), { force: true });
}

/** A copy that has been changed is work, and is stored like any other file. */
export function untouchedLargeCopies(place: Place): string[] {
  return (readJson<[string, Version][]>(place.file(record)) ?? [])
    .filter(([name, version]) => fingerprintOf(path.join(place.root, name)) === version)
    .map(([name]) => name);
}
