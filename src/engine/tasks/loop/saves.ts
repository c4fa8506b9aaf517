// A file that the user saves during a task's command has two authors. The versions before and after
// each save show which part is whose.

import type { Change, Trees, Version } from '../../model/trees';

/** Without `before`, the editor did not announce the save. Without `after`, the save has not ended. */
export interface Save {
  before?: Version;
  after?: Version;
}

/** What a command did to the files that the user saved meanwhile, which are given by their paths. */
export async function changesAroundSaves(
  trees: Trees,
  saves: Map<string, Save[]>,
  { directory, before, after }: Record<'directory' | 'before' | 'after', string>,
): Promise<Change[]> {
  const paths = [...saves.keys()];
  if (paths.length === 0) return [];
  const [first, last, onDisk] = await Promise.all([
    trees.versionsIn(before, paths),
    trees.versionsIn(after, paths),
    trees.current(directory, paths),
  ]);
  return [...saves].flatMap(([path, all]) => {
    const isIgnored = !last.get(path) && onDisk.get(path);
    if (isIgnored) return [];
    const starts = [first.get(path) ?? null, ...all.map((save) => save.after)];
    const ends = [...all.map((save) => save.before), last.get(path) ?? null];
    return starts.flatMap((from, index) => {
      const to = ends[index];
      return from === undefined || to === undefined || from === to ? [] : { path, from, to };
    });
  });
}
