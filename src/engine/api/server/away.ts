// What one task has to tell a user who has been away.

import { differenceBy } from 'lodash-es';
import { paragraphs, sentences, shorten } from '../../base/prose';
import { replay } from '../../model/apply';
import type { Commit, TaskEvent } from '../../model/events';
import { stateOf } from '../../model/state';
import type { Task } from '../../model/task';
import { inboxOf } from '../../reports/asks';
import { code, plain } from '../../reports/markdown';
import { proofSummary } from '../../reports/proof';
import { pullRequestOf } from '../../results/state/following';
import { landedBranchOf } from '../../results/state/landing';
import { appliedChanges, appliedWorktree, hasChangedFolder } from '../../results/state/worktrees';
import { totalOf, type Usage, usageOfReply } from '../../usage/state/usage';
import type { AwayMove, AwayTask } from '../all-projects';
import type { TaskRow } from '../views';
import { waitsToBeApplied } from '../waiting';

/** A task with nothing to tell may still have cost something. */
export interface AwayView {
  task?: AwayTask;
  usage: Usage;
}

/** `row` is the task as it is now. */
export function awayViewOf(row: TaskRow, commits: Commit<TaskEvent>[], since: number): AwayView {
  const firstNew = commits.findIndex(({ at }) => at > since);
  const task = replay(commits);
  const before =
    firstNew < 0 ? task : firstNew > 0 ? replay(commits.slice(0, firstNew)) : undefined;
  const usage = usageSince(task, since);
  const view = (section: AwayTask['section'], detail: string): AwayTask => ({
    ...row,
    section,
    detail,
    usage,
    moves: movesFor(row),
  });

  if (row.needsYou) {
    const asks = row.openAsks > 0 ? inboxOf(task).filter(({ status }) => status === 'open') : [];
    const questions = asks.map(({ headline }) => plain(shorten(headline, 500)));
    const hold = pullRequestOf(task)?.hold;
    return { usage, task: view('needs-you', paragraphs(...questions, hold && plain(hold))) };
  }
  const reached = differenceBy(placesOf(task), before ? placesOf(before) : [], 'version');
  const isNewlyReady = row.can.includes('mark-reviewed') && !isSameResult(task, before);
  if (reached.length > 0 || isNewlyReady || waitsToBeApplied(row)) {
    const section = reached.length > 0 && !waitsToBeApplied(row) ? 'landed' : 'ready';
    const places = sentences(...reached.map(({ text }) => text));
    return { usage, task: view(section, paragraphs(places, proofSummary(task))) };
  }
  const isAtWork = row.state === 'working' || row.state === 'checking';
  return { usage, task: isAtWork ? view('working', '') : undefined };
}

/** A task on hold takes no answer until it is resumed. */
function movesFor(row: TaskRow): AwayMove[] {
  const { needsYou, can } = row;
  if (needsYou)
    return [(['resume', 'answer', 'start'] as const).find((each) => can.includes(each)) ?? 'show'];
  if (waitsToBeApplied(row)) return ['review', 'land'];
  return can.includes('mark-reviewed') ? ['review'] : [];
}

function usageSince({ conversations }: Task, since: number): Usage {
  const replies = conversations.flatMap((each) => Object.values(each.replies));
  return totalOf(replies.filter(({ at }) => at > since).map(usageOfReply));
}

function isSameResult(task: Task, before: Task | undefined): boolean {
  return before?.rounds.length === task.rounds.length && stateOf(before) === 'ready';
}

/** Where the task's result is. A place's `version` changes when more of the result gets there. */
function placesOf(task: Task): { text: string; version: string }[] {
  const { branch, rounds, undone, setup } = task;
  const landedOn = landedBranchOf(task);
  const isMadeInFolder = setup.workIn === 'folder' && stateOf(task) === 'ready';
  const applied = appliedChanges(task).length;
  return [
    appliedWorktree(task) && { text: 'Applied to your folder.', version: `applied ${applied}` },
    !undone &&
      isMadeInFolder &&
      hasChangedFolder(task) && { text: 'Made in your folder.', version: `made ${rounds.length}` },
    landedOn !== undefined && {
      text: `Landed on ${code(landedOn)}.`,
      version: `landed ${landedOn} ${rounds.length}`,
    },
    branch && { text: `Committed to ${code(branch.name)}.`, version: `committed ${branch.tip}` },
    branch?.pushed !== undefined && { text: 'Pushed.', version: `pushed ${branch.pushed}` },
    pullRequestOf(task)?.seen?.state === 'merged' && {
      text: 'Its pull request was merged.',
      version: 'merged',
    },
  ].filter((place) => place !== false && place !== undefined);
}
