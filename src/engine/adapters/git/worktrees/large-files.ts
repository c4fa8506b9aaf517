// Untracked files that are too large for a snapshot. They go into a worktree as plain copies.

import fs from 'node:fs';
import path from 'node:path';
import { sortBy } from 'lodash-es';
import { byteSize } from '../../../base/prose';
import type { Version } from '../../../model/trees';
import type { LeftOut } from '../../../results/state/worktree';
import { encodeNames } from '../../file-names';
import { readJson, writeJson } from '../../system';
import { statsOf } from '../listing';
import { fingerprintOf } from '../versions';
import type { Place } from './place';

const record = 'large.json';

/** Copies the smallest first, while the limit allows, and notes the others as left out. */
export async function copyLarge(place: Place, original: string, names: string[]): Promise<void> {
  const copies: [string, Version][] = [];
  const leftOut: LeftOut[] = [];
  const mostBytes = place.room();
  let bytes = 0;
  const sizeOf = (name: string): number => statsOf(path.join(original, name))?.size ?? 0;
  for (const name of sortBy(names, sizeOf)) {
    const [source = '', copy = ''] = [original, place.root].map((top) => path.join(top, name));
    if (!fs.existsSync(encodeNames(source))) continue;
    bytes += sizeOf(name);
    if (bytes > mostBytes) {
      const why = `a worktree gets at most ${byteSize(mostBytes)} of large untracked files`;
      leftOut.push({ path: name, why });
      continue;
    }
    await fs.promises.mkdir(encodeNames(path.dirname(copy)), { recursive: true });
    await fs.promises.copyFile(
      encodeNames(source),
      encodeNames(copy),
      fs.constants.COPYFILE_FICLONE,
    );
    copies.push([name, fingerprintOf(copy)]);
  }
  place.note({ largeLeftOut: leftOut });
  if (copies.length > 0) writeJson(place.file(record), copies);
  else fs.rmSync(place.file(record), { force: true });
}

/** A copy that has been changed is work, and is stored like any other file. */
export function untouchedLargeCopies(place: Place): string[] {
  return (readJson<[string, Version][]>(place.file(record)) ?? [])
    .filter(([name, version]) => fingerprintOf(path.join(place.root, name)) === version)
    .map(([name]) => name);
}
