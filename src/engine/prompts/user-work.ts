import { count, listed, shorten } from '../base/prose';
import type { DeletedWork } from '../model/evidence';
import type { HeadMove, Task } from '../model/task';
import type { Change } from '../model/trees';

const pathsIn = (changes: Change[]): string =>
  listed(
    changes.map(({ path }) => path),
    20,
  );

/** A worktree has that work committed, so there is nothing to warn of. */
export function uncommittedWarning({ uncommitted, setup }: Task): string | undefined {
  if (!uncommitted?.paths.length || setup.workIn === 'worktree') return undefined;
  return `These files hold the user's uncommitted work: ${listed(uncommitted.paths, 30)}. A step that may write can edit them, and must keep that work. Never use git checkout, restore, reset, clean or stash on them, even to undo an edit.`;
}

export function destructionWarning(destroyed: Change[]): string {
  return `Taskwright: that removed the user's uncommitted work in ${pathsIn(destroyed)}. If you stashed it, or are moving it elsewhere, finish that now. Otherwise do not retype it: Taskwright will ask the user, and restore what it can. Leave these files alone, finish your other work, and say what happened.`;
}

export const stashWarning =
  "Taskwright: that removed a stash entry of the user's, which has been put back. Leave the stash alone.";

export function branchWarning({ from }: HeadMove): string {
  return `Taskwright: that switched the user's own folder away from ${from.branch ?? 'its commit'}. Unless the goal asks for that, switch back now. Otherwise the user is asked at the close.`;
}

export function headMoveSettled(isUndone: boolean): string {
  return isUndone
    ? "The task had switched or moved the user's branch, and they have gone back. Leave their branches alone."
    : 'The user accepts where their branch is now.';
}

export function ignoredWarning(paths: string[]): string {
  return `Taskwright: that deleted files of the user's that git ignores, and that have no copy: ${listed(paths, 20)}. Delete no more of them, and say so in your summary.`;
}

/** Such as: 3 lines, beginning with "function total(items) {". */
export function linesText(lines: string[]): string {
  return `${count(lines.length, 'line')}${lines.length > 1 ? ', beginning with' : ':'} ${JSON.stringify(shorten(lines[0] ?? '', 80))}`;
}

export function deletionProblem({ path, to, lines }: DeletedWork): string {
  const which = to && lines.length > 0 ? ` (${linesText(lines)})` : '';
  return `The result deletes uncommitted work of the user's in ${path}${which}.`;
}

export const deletionRemedy =
  'If the goal calls for that deletion, change nothing and close as "ready" again: the user is then asked about it. Otherwise have a step put it back, from the commit "Uncommitted work that the task began with".';

export function destructionSettled(destroyed: Change[], restored: boolean): string {
  return restored
    ? `The task had removed the user's uncommitted work in ${pathsIn(destroyed)}, and they have had it restored as far as possible. An edit of the task's that conflicted with it may be gone, so read these files again. Keep their work, and go on.`
    : `The user accepts that their uncommitted work in ${pathsIn(destroyed)} is gone. Go on.`;
}
