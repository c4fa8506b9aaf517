// Finds the tasks that take no part in a landing, because they cannot or are there already.

import { difference, once } from 'lodash-es';
import { listed } from '../../../base/prose';
import type { Ports } from '../../../model/ports';
import type { Task } from '../../../model/task';
import type { Trees } from '../../../model/trees';
import { obstacleToLanding } from '../../rules/landing';
import { changesLandedOn, landedBranchOf, type Landing } from '../../state/landing';
import { applicable, appliedChanges, hasChangedFolder } from '../../state/worktrees';
import { landingViewOf } from '../../views/landing';
import type { LandingView } from '../../views/types';
import type { CommitFiles } from '../commit-files';
import { lostFrom } from '../lost-changes';

/** Returns the outcome of each such task, by its id. */
export async function unfitAmong(
  { trees, worktrees }: Ports,
  commitFiles: CommitFiles,
  tasks: Task[],
  branch: Landing['branch'],
): Promise<Map<string, LandingView>> {
  const files = once(() =>
    branch?.before ? commitFiles.of(branch.before) : worktrees.snapshotOriginal(),
  );
  const unfit = new Map<string, LandingView>();
  for (const task of tasks) {
    const found = obstacleToLanding(task, branch !== undefined);
    const standing = await (branch
      ? standingOnBranch(trees, task, branch, files)
      : standingInFolder(trees, task, files));
    const outcome = standing ?? (found && refused(found.message));
    if (outcome) unfit.set(task.id, outcome);
  }
  return unfit;
}

/** A result that has been taken off the branch lands again. */
async function standingOnBranch(
  trees: Trees,
  task: Task,
  { name, before }: NonNullable<Landing['branch']>,
  files: () => Promise<string>,
): Promise<LandingView | undefined> {
  if (before === undefined || landedBranchOf(task) !== name) return undefined;
  const lost = await lostFrom(trees, await files(), changesLandedOn(task, name));
  return lost.length === 0 ? alreadyThere('on the branch') : undefined;
}

/** The user may have undone, stashed or deleted what was applied. */
async function standingInFolder(
  trees: Trees,
  task: Task,
  files: () => Promise<string>,
): Promise<LandingView | undefined> {
  const [waiting] = applicable(task);
  if (task.phase.kind !== 'ready' || !hasChangedFolder(task)) return undefined;
  const lostIn = (snapshot: string): Promise<string[]> =>
    lostFrom(trees, snapshot, appliedChanges(task));
  if (!waiting)
    return task.undone || (await lostIn(await files())).length > 0
      ? refused(
          'It was applied earlier, and your folder no longer has all of it. Redo it if you undid it, or land it on a branch.',
        )
      : alreadyThere('in your folder');
  // A later round has not counted on what was gone before it began.
  const lost = difference(await lostIn(await files()), await lostIn(waiting.state.base.copied));
  return lost.length > 0
    ? refused(
        `Its latest round builds on an earlier one, which your folder no longer has in ${listed(lost, 5)}. Bring that back, or land it on a branch.`,
      )
    : undefined;
}

function refused(message: string): LandingView {
  return landingViewOf({ kind: 'left-out', clash: { kind: 'refused', message } });
}

function alreadyThere(where: string): LandingView {
  const text = `It is ${where} already.`;
  return { isLanded: true, text, caveats: [], clashesWith: [], checks: [] };
}
