import { listed } from '../base/prose';
import type { Task } from '../model/task';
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
  return `Taskwright: that removed the user's uncommitted work in ${pathsIn(destroyed)}. If you stashed it, bring it back now. Otherwise do not retype it: Taskwright will ask the user, and restore what it can. Leave these files alone, finish your other work, and say what happened.`;
}

export const stashWarning =
  "Taskwright: that removed a stash entry of the user's, which has been put back. Leave the stash alone.";

export function destructionSettled(destroyed: Change[], restored: boolean): string {
  return restored
    ? `The task had removed the user's uncommitted work in ${pathsIn(destroyed)}, and they have had it restored as far as possible. Any edit of the task's that conflicted with it is gone, so read these files again. Keep their work, and go on.`
    : `The user accepts that their uncommitted work in ${pathsIn(destroyed)} is gone. Go on.`;
}
