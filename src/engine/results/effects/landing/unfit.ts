// Finds the tasks that take no part in a landing, because they cannot or are there already.

import { difference, once } from 'lodash-es';
import { listed } from '../../../base/prose';
import type { Ports } from '../../../model/ports';
import type { Task } from '../../../model/task';
import { pathsOf } from '../../../model/trees';
import { obstacleToLanding } from '../../rules/landing';
import { landedBranchOf, type Landing, landingOn } from '../../state/landing';
import { applicable, appliedChanges, hasChangedFolder } from '../../state/worktrees';
import { landingViewOf, uncheckedOutcome } from '../../views/landing';
import type { LandingView } from '../../views/types';
import type { CommitFiles } from '../commit-files';
import { lostFrom } from '../lost-changes';

/** Returns the outcome of each such task, by its id. */
export async function unfitAmong(
  ports: Ports,
  commitFiles: CommitFiles,
  tasks: Task[],
  branch: Landing['branch'],
): Promise<Map<string, LandingView>> {
  const files = once(() =>
    branch?.before ? commitFiles.of(branch.before) : ports.worktrees.snapshotOriginal(),
  );
  const unfit = new Map<string, LandingView>();
  const rewritten: string[] = [];
  for (const task of tasks.toReversed()) {
    const found = obstacleToLanding(task, branch !== undefined);
    const standing = await (branch
      ? standingOnBranch(ports, task, branch, files)
      : standingInFolder(ports, task, rewritten, files));
    if (standing?.isLanded) rewritten.push(...pathsOf(appliedChanges(task)));
    const outcome = standing ?? (found && refused(found.message));
    if (outcome) unfit.set(task.id, outcome);
  }
  return unfit;
}

/** A result whose commit has been taken off the branch lands again. */
async function standingOnBranch(
  { trees, branches }: Ports,
  task: Task,
  { name, before }: NonNullable<Landing['branch']>,
  files: () => Promise<string>,
): Promise<LandingView | undefined> {
  const landed = landingOn(task, name);
  if (before === undefined || !landed || landedBranchOf(task) !== name) return undefined;
  const isThere =
    (await branches.contains(before, landed.tip)) ||
    (await lostFrom(trees, await files(), landed.changes)).length === 0;
  return isThere ? alreadyThere('on the branch') : undefined;
}

/** The user may have undone, stashed or deleted what was applied. Later results have changed the `rewritten` files. */
async function standingInFolder(
  { trees }: Ports,
  task: Task,
  rewritten: string[],
  files: () => Promise<string>,
): Promise<LandingView | undefined> {
  if (task.phase.kind !== 'ready' || !hasChangedFolder(task)) return undefined;
  const lostIn = (snapshot: string): Promise<string[]> =>
    lostFrom(trees, snapshot, appliedChanges(task));
  const lost = difference(await lostIn(await files()), rewritten);
  const [waiting] = applicable(task);
  if (!waiting)
    return task.undone || lost.length > 0
      ? refused(
          'This result was applied earlier, and your folder no longer has all of it. Redo it if you undid it, or land it on a branch.',
        )
      : alreadyThere('in your folder');
  // A later round has not counted on what was gone before it began.
  const missed = difference(lost, await lostIn(waiting.state.base.copied));
  return missed.length > 0
    ? refused(
        `The task's latest round builds on an earlier one, which your folder no longer has in ${listed(missed, 5)}. If you meant that, apply it by itself.`,
      )
    : undefined;
}

function refused(message: string): LandingView {
  return landingViewOf({ kind: 'left-out', clash: { kind: 'refused', message } });
}

function alreadyThere(where: string): LandingView {
  return uncheckedOutcome({ isLanded: true, text: `This result is ${where} already.` });
}
