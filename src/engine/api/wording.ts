// Sentences about the API's data that the editor, the terminal and notifications all use.

import { count, duration, listed, shorten } from '../base/prose';
import { describeDay } from '../reports/schedule';
import type { Announcement } from './project';
import type { RunnerStatus } from './runner';
import type { ApplyPreview, CheckResult, WorktreeView } from './views';

export function announcementText(news: Announcement): string {
  const { title } = news;
  switch (news.kind) {
    case 'ready':
      return `Ready: ${title}${news.inWorktree ? ' (in a worktree, not applied)' : ''}`;
    case 'needs-you':
      return `“${title}” needs you: ${shorten(news.question, 160)}`;
    case 'interrupted':
      return `“${title}” waits for Resume: ${shorten(news.reason, 160)}`;
    case 'start-failed':
      return `“${title}” could not start, and will try again. ${shorten(news.reason, 200)}`;
    case 'day-skipped':
      return `“${title}” skipped its run for ${describeDay(news.day)}. ${news.reason}`;
  }
}

const verdicts: Record<CheckResult['verdict'], string> = {
  passed: 'passed',
  failed: 'failed',
  hollow: 'ran no test',
  missing: 'cannot run here',
  cut: 'was cancelled',
};

export function checkLine({ command, verdict, summary }: CheckResult): string {
  return `${command} ${verdicts[verdict]}${verdict === 'cut' ? '' : ` (${summary})`}`;
}

/** What applying will do, and then what the user should know of it. */
export function applyCaveats(
  { files, folderMoved, worktreeMoved, ignored }: ApplyPreview,
  { verified, directory }: WorktreeView,
): string[] {
  return [
    files
      ? `${count(files, 'file')} will change in your folder. Nothing is staged or committed, and the worktree is then removed.`
      : 'No file will change: your folder already has all that can be applied. The worktree is then removed.',
    !verified && 'This work was not verified.',
    files > 0 &&
      folderMoved &&
      'Your folder has moved on since the worktree was made, so its checks did not see the merged files. Run them again afterwards.',
    worktreeMoved && 'The worktree was edited after its checks ran.',
    ignored.length > 0 &&
      `Files that git ignores are not applied. Copy any that you need from ${directory} first: ${listed(ignored)}.`,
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
    ['Version', successor ? `${version}, until it is quiet and ${successor} takes over` : version],
    ['Clients', `${count(windows, 'window')}, ${count(terminals, 'terminal')}`],
    ['OpenCode', status.openCode],
    [
      'Schedules',
      `${status.activeSchedules} active, ${afterLogin ? '' : 'not '}started after login`,
    ],
  ];
}
