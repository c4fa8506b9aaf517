// Sentences about the API's data that the editor, the terminal and notifications all use.

import { limits } from '../base/limits';
import { byteSize, count, dotted, duration, listed, sentences, shorten } from '../base/prose';
import { noTestsRan } from '../model/evidence';
import type { StorageUsage } from '../model/ports';
import { installText } from '../results/views/worktree-notes';
import { scheduleAnnouncementText } from '../schedules/views/announcements';
import { limitText } from '../usage/views/usage';
import type { AwayTask } from './all-projects';
import type { Announcement } from './project';
import type { RunnerStatus } from './runner';
import type {
  ApplyPreview,
  CheckResult,
  CleanupItem,
  CommitPreview,
  HostMove,
  Inclusion,
  PullRequestPreview,
  SentMessage,
  Size,
  TaskView,
  UndoPreview,
  WorktreeView,
} from './views';

/** Git compares a file with the index, and so refuses even where the branch has the same. */
export const stillInFolder =
  'The changes are also still in your folder, so stage them (git add) before you switch to the branch or merge it.';

export const followingMeans = `When a check fails, a reviewer with write access asks for changes or the base conflicts, the task starts a round of work by itself. Once that round is Ready, it pushes to this branch and replies on the pull request. It never merges, and stops after ${limits.followedRounds} rounds.`;

export const hostMoveLabels: Record<HostMove, string> = {
  update: 'Update the Branch',
  checks: 'Fix the Checks',
  review: 'Address the Review',
  comments: 'Address All Comments',
};

export const blindModelsMean =
  'A model that cannot read images is only told that there is an image.';

export const leakWarning = 'The branch seems to contain a secret:';

/** Why no link leads to a new pull request. */
export function noPageText(repository: string | undefined): string {
  return repository
    ? `Taskwright does not know what kind of host ${repository.split('/')[0]} is, so open the pull request there yourself.`
    : 'That remote is a folder, so it has no pull requests.';
}

export function announcementText(news: Announcement): string {
  const { title } = news;
  switch (news.kind) {
    case 'ready':
      return `Ready: ${title}${news.inWorktree ? ' (in a worktree, not applied)' : ''}`;
    case 'needs-you':
      return `“${title}” needs you: ${shorten(news.question, 160)}`;
    case 'interrupted':
      return `“${title}” waits for Resume: ${shorten(news.reason, 160)}`;
    case 'pull-request':
      return `“${title}”: ${shorten(news.news, 200)}`;
    case 'limit-near':
    case 'limit-reached':
      return limitText(news.limit);
    default:
      return scheduleAnnouncementText(news);
  }
}

const verdicts: Record<CheckResult['verdict'], string> = {
  passed: 'passed',
  failed: 'failed',
  [noTestsRan]: 'ran no test',
  missing: 'cannot run here',
  cut: 'was cancelled',
};

export function checkLine({ command, verdict, summary }: CheckResult): string {
  return `${command} ${verdicts[verdict]}${verdict === 'cut' ? '' : ` (${summary})`}`;
}

/** What applying will do, and then what the user should know of it. */
export function applyCaveats(
  {
    paths: { length: files },
    folderMoved,
    worktreeMoved,
    goesOn,
    ignored,
    deletes,
    manifests,
  }: ApplyPreview,
  { verified, directory }: WorktreeView,
): string[] {
  const after = goesOn ? 'The task can continue afterwards.' : 'The worktree is then removed.';
  return [
    files
      ? `${count(files, 'file')} will change in your folder. Nothing is staged or committed. ${after}`
      : `No file will change: your folder already has all that can be applied. ${after}`,
    deletes.length > 0 && `This deletes uncommitted lines of yours in ${listed(deletes)}.`,
    manifests.length > 0 && installText(listed(manifests, 5)),
    !verified && 'This work was not verified.',
    files > 0 &&
      folderMoved &&
      'Your folder has changed since the worktree was made, so the checks have not run on the merged files.',
    worktreeMoved && 'The worktree was edited after its checks ran.',
    ignored.length > 0 &&
      `Files that git ignores are not applied, and are deleted with the worktree at ${directory}: ${listed(ignored)}.`,
  ].filter((line) => line !== false);
}

/** A message's sender and recipient, and how far its delivery has got. */
export function messageStatus({ by, to, status }: SentMessage): string {
  const fates: Record<SentMessage['status'], string> = {
    sending: `on its way to ${to}`,
    waiting: `waits for the next request of ${to}`,
    delivered: `delivered to ${to}`,
    undelivered: `not delivered to ${to}`,
  };
  return by === 'user' ? fates[status] : `from the coordinator, ${fates[status]}`;
}

/** Such as "+12 −3 · 2 files". */
export function sizeText({ files, added, removed, of }: Size): string | undefined {
  if (files === undefined) return of;
  return dotted(of, files ? `+${added} −${removed} · ${count(files, 'file')}` : 'no changes');
}

export function inclusionText(
  inclusion: Inclusion,
  { shared, otherUncommitted }: CommitPreview,
): [label: string, detail: string] {
  if (inclusion === 'none')
    return ["Only the task's changes", 'Your own work stays out of the branch.'];
  return inclusion === 'shared'
    ? ['Also my edits to those files', listed(shared, 5)]
    : [
        'Also all my uncommitted work',
        `As the task saw it: ${listed([...shared, ...otherUncommitted], 5)}`,
      ];
}

/** What the user should know before they commit, whatever they include. */
export function commitCaveats({
  verified,
  shared,
  inseparable,
  omitted,
  merges,
  start,
  wasMergedByHand,
}: CommitPreview): string[] {
  return [
    !verified && 'This work was not verified.',
    wasMergedByHand &&
      "The branch gets the task's own version, without your merge by hand. To commit the merge, use git in your folder.",
    shared.length > 0 &&
      `The task's change depends on your uncommitted work in ${listed(shared, 5)}.${inseparable.length > 0 ? ' The two cannot be separated.' : ''}`,
    merges &&
      `The task is now based on newer commits, so the branch gets those too, up to ${start.slice(0, 7)}.`,
    omitted.length > 0 &&
      `These files changed too, but are left out because they are ignored, too large or not part of this repository: ${listed(omitted, 5)}.`,
  ].filter((line) => line !== false);
}

export function uncheckedText(files: string[]): string {
  return `The branch's files are not the ones that were checked. They differ in ${listed(files, 5)}.`;
}

export function pushCaveats({ olderCommits, isBehind, remote }: PullRequestPreview): string[] {
  return [
    olderCommits > 0 &&
      `The branch is based on ${count(olderCommits, 'commit')} of your own that ${remote} does not have yet, so the push includes that work too.`,
    isBehind && "The task's latest round is not on the branch yet.",
  ].filter((line) => line !== false);
}

export function runnerFacts(status: RunnerStatus, afterLogin: boolean): [string, string][] {
  const { pid, version, successor, startedAt, memoryBytes, windows, terminals } = status;
  return [
    ['State', status.working ? 'working' : 'idle'],
    [
      'Process',
      `${pid}, up ${duration(Date.now() - startedAt)}, ${Math.round(memoryBytes / 1e6)} MB`,
    ],
    ['Version', successor ? `${version}, until it is idle and ${successor} takes over` : version],
    ['Clients', `${count(windows, 'window')}, ${count(terminals, 'terminal')}`],
    ['OpenCode', status.openCode],
    ['Pull requests', `${status.followedPullRequests} followed`],
    [
      'Schedules',
      `${status.activeSchedules} active; the login service is ${afterLogin ? '' : 'not '}installed`,
    ],
  ];
}

export function setUpText(files: { file: string; isNew: boolean }[]): string {
  const written = files.filter(({ isNew }) => isNew).length;
  const kept = files.filter(({ isNew }) => !isNew).map(({ file }) => file);
  return sentences(
    written > 0 && `Wrote ${count(written, 'file')} in .taskwright. Commit it to share it.`,
    kept.length > 0 && `Left as it was: ${listed(kept)}.`,
  );
}

/** What the user should know before they undo or redo a task. */
export function undoCaveats({ left, uncertain }: UndoPreview): string[] {
  return [
    uncertain.length > 0 &&
      `Uncertain: ${listed(uncertain)}. These files changed while one of the task's commands ran, and Taskwright cannot tell whether that command or another program wrote them.`,
    left.length > 0 && `These files stay as they are, since no copy was kept: ${listed(left)}.`,
  ].filter((line) => line !== false);
}

export function deletionText(tasks: TaskView[]): string {
  const steps = count(tasks.flatMap((task) => task.steps).length, 'step');
  const what =
    tasks.length > 1
      ? `The tasks' goals, ${steps}, recorded commands and reports`
      : `The task's goal, ${steps}, recorded commands and report`;
  const isUndone = tasks.some(({ can }) => can.includes('redo'));
  return `${what} are removed. Your files stay as they are${isUndone ? ', and work that you have undone can no longer be brought back' : ''}.`;
}

export const conversationsKept =
  "The coordinator's conversation stays. So does any conversation that was reused, was moved, has child conversations or cannot be proven to belong to this task.";

export function cleanupText(items: CleanupItem[]): string {
  const counted = (outcome: CleanupItem['outcome']): number =>
    items.filter((item) => item.outcome === outcome).length;
  return `Worker conversations: ${counted('removed')} removed, ${counted('kept')} kept, ${counted('pending')} pending.`;
}

export function storageText(folder: string, { tasks, snapshots, worktrees }: StorageUsage): string {
  return `${folder} uses ${byteSize(tasks)} for tasks, ${byteSize(snapshots)} for snapshots and ${byteSize(worktrees)} for worktrees. Deleting tasks and discarding their worktrees frees more.`;
}

export function spareStorageText({ unneeded, spareWorktrees }: StorageUsage): string {
  return `No task needs ${byteSize(unneeded)} of snapshots, or ${byteSize(spareWorktrees)} of spare worktrees, which only let the next task start sooner.`;
}

/** The sections of While You Were Away, in their order. */
export const awaySections: Record<AwayTask['section'], string> = {
  'needs-you': 'Needs you',
  ready: 'Ready to review',
  landed: 'Landed',
  working: 'Still working',
};
