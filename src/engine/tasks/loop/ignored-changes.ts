import { netChanges } from '../../evidence/changes';
import { isBuild, mayChangeThings } from '../../evidence/commands';
import { posixOf } from '../../evidence/powershell';
import { programsIn } from '../../evidence/shell-syntax';
import type { Ports } from '../../model/ports';
import type { Task } from '../../model/task';
import { pathsOf } from '../../model/trees';

/**
 * Whether an agent may have changed files that git ignores, as by an install or a build. If not, any
 * worktree with the same snapshot is as good as the task's own.
 */
export async function mayHaveChangedIgnored(
  { trees }: Ports,
  { commands, edits }: Task,
  snapshot: string,
): Promise<boolean> {
  const ofModels = commands
    .filter(({ conversation, trial }) => conversation && !trial)
    .map(posixOf);
  if (ofModels.some((command) => mayChangeThings(command) || programsIn(command).some(isBuild)))
    return true;
  const written = netChanges(edits).filter(({ path, to }) => to && !path.startsWith('../'));
  const seen = await trees.versionsIn(snapshot, pathsOf(written));
  return !written.every(({ path }) => seen.get(path));
}
