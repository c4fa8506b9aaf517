// Questions about a task that has been Ready before.

import type { Command, Edit } from '../../model/evidence';
import type { Closing, Round, Task } from '../../model/task';
import type { Branch, Comment, Mark } from './result';
import { isUpdating, type Worktree } from './worktree';

export function markOf({ commands, edits }: Task): Mark {
  return { commands: commands.length, edits: edits.length };
}

/** The commands and edits in a working folder since it was last given starting files. */
export function activitiesIn(
  task: Task,
  directory = task.directory,
): { commands: Command[]; edits: Edit[] } {
  const mark = task.worktrees.find((each) => each.directory === directory)?.state.base?.after;
  const here = (activity: Edit): boolean => activity.directory === directory;
  return {
    commands: task.commands.slice(mark?.commands).filter(here),
    edits: task.edits.slice(mark?.edits).filter(here),
  };
}

/** Whether an action is the task's own work, and not the engine's run of a check. */
export function isWork({ conversation, carried }: Edit): boolean {
  return conversation !== undefined || carried === true;
}

/** Whether a model has changed a file since the round began. */
export function hasWorkedIn(task: Task, { after }: Round): boolean {
  return [...task.commands.slice(after.commands), ...task.edits.slice(after.edits)].some(
    ({ conversation, changes }) => conversation !== undefined && changes.length > 0,
  );
}

/** The worktree that is being brought up to date. No model works meanwhile. */
export function worktreeInUpdate({ worktrees }: Task): Worktree | undefined {
  return worktrees.find(isUpdating);
}

/** The files that the present round's merge left with conflict markers, and where they are. */
export function markedFiles({ rounds, worktrees }: Task): { directory: string; path: string }[] {
  const round = rounds.at(-1);
  const directory = worktrees.find(({ id }) => id === round?.worktree)?.directory;
  if (round?.kind !== 'update' || !directory) return [];
  return (round.conflicts ?? [])
    .filter(({ kind }) => kind === 'lines')
    .map(({ path }) => ({ directory, path }));
}

/** The comments that the present round must deal with. */
export function openComments({ rounds }: Task): Comment[] {
  const round = rounds.at(-1);
  return round?.kind === 'changes' ? round.comments : [];
}

/** The last closing of a round, where round 0 is the task's first attempt. */
export function closingOf(task: Task, round = task.rounds.length): Closing | undefined {
  const closing = round < task.rounds.length ? task.rounds[round]?.previous : task.closing;
  return (closing?.round ?? 0) === round ? closing : undefined;
}

/** A result that was verified has only been merged onto newer files, with no conflict and no model. */
export function isOnlyUpdated(task: Task): boolean {
  const round = task.rounds.at(-1);
  return (
    round?.kind === 'update' &&
    round.wasVerified &&
    round.conflicts?.length === 0 &&
    !hasWorkedIn(task, round)
  );
}

/** The task's branch, unless it lacks the task's latest round. */
export function currentBranch({ branch, rounds }: Task): Branch | undefined {
  return branch?.rounds === rounds.length ? branch : undefined;
}
