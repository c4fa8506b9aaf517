// Untracked files that are too large for a snapshot. They go into a worktree as plain copies.

import { statsOf } from '../listing';
import type { Surroundings } from './ignored-files';
import type { Place } from './place';
import { survey } from './survey';

/** Copies the smallest first, while the limit allows, and notes the others as left out. */
export async function copyLarge(
  place: Place,
  { original, store }: Surroundings,
  names: string[],
): Promise<void> {
  const { checkedOut } = place;
  const isCheckedOut = (name: string): boolean => checkedOut.has(name);
  const copies = place.copies('large');
  const { originals, leftOut } = await survey({ top: original, store, isCheckedOut }, names, {
    wanted: [],
    mostBytes: place.room(copies.bytes),
  });
  const failures = await copies.update(originals, { from: original, isCheckedOut });
  copies.save();
  place.note({ largeLeftOut: [...leftOut.map(({ path, why }) => ({ path, why })), ...failures] });
}

/** A copy that has been changed is work, and is stored like any other file. */
export function untouchedLargeCopies(place: Place): string[] {
  const copies = place.copies('large');
  return copies.names.filter((name) => {
    const stats = statsOf(`${place.root}/${name}`);
    return stats && copies.isIntact(name, stats);
  });
}
