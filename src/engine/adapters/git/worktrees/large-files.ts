// Untracked files that are too large for a snapshot. They go into a worktree as plain copies.

import fs from 'node:fs';
import path from 'node:path';
import { omit } from 'lodash-es';
import type { Version } from '../../../model/trees';
import { readJson, writeJson } from '../../system';
import { fingerprintOf } from '../versions';
import type { Surroundings } from './ignored-files';
import type { Place } from './place';
import { survey } from './survey';

const fingerprints = 'large.json';

/** Copies the smallest first, while the limit allows, and notes the others as left out. */
export async function copyLarge(
  place: Place,
  { original, store }: Surroundings,
  names: string[],
): Promise<void> {
  const { checkedOut } = place;
  const isCheckedOut = (name: string): boolean => checkedOut.has(name);
  const copies = place.copies('unstored');
  const { originals, leftOut } = await survey({ top: original, store, isCheckedOut }, names, {
    wanted: [],
    mostBytes: place.room(copies.bytes),
  });
  const failures = await copies.update(originals, { from: original, isCheckedOut });
  copies.save();
  // `worktree.copyFiles` is only for ignored files.
  place.note({ largeLeftOut: [...leftOut.map((each) => omit(each, 'canBeListed')), ...failures] });
  const made = originals.map(({ name }) => [name, fingerprintOf(path.join(place.root, name))]);
  if (made.length > 0) writeJson(place.file(fingerprints), made);
  else fs.rmSync(place.file(fingerprints), { force: true });
}

/** A copy that has been changed is work, and is stored like any other file. */
export function untouchedLargeCopies(place: Place): string[] {
  return (readJson<[string, Version][]>(place.file(fingerprints)) ?? [])
    .filter(([name, version]) => fingerprintOf(path.join(place.root, name)) === version)
    .map(([name]) => name);
}
