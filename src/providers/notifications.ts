// What a user who has walked away is told.

import * as vscode from 'vscode';
import type { Announcement } from '../engine/api/project';
import { announcementText, count } from '../engine/api/text';
import type { InboxEntry } from './inbox';
import { offer, unlinked, withoutIcons } from './messages';
import type { Target } from './rows';
import { settingValues } from './settings';

function isWanted({ kind }: Pick<Announcement, 'kind'>): boolean {
  if (!['ready', 'needs-you', 'interrupted'].includes(kind)) return true;
  const key = kind === 'ready' ? 'notifications.ready' : 'notifications.needsYou';
  return settingValues()[key] !== false;
}

function nextStep(news: Announcement): [button: string, command: string, target: Target] {
  switch (news.kind) {
    case 'ready':
      return ['Open Report', 'taskwright.openReport', { task: news.task }];
    case 'needs-you':
      return ['Answer', 'taskwright.answer', { task: news.task, ask: news.ask }];
    case 'interrupted':
    case 'branch-failed':
      return ['Open Overview', 'taskwright.openOverview', { task: news.task }];
    case 'start-failed':
    case 'schedule-paused':
      return ['Show Schedule', 'taskwright.tasks.focus', {}];
    case 'limit-near':
    case 'limit-reached':
      return ['Show Usage', 'taskwright.showUsage', {}];
    case 'day-skipped':
      return ['End the Pending Run', 'taskwright.endRun', { schedule: news.schedule }];
  }
}

/** Questions are left to `AskNotifications`, which knows which are still open. */
function isToBeShown(news: Announcement): boolean {
  return news.kind !== 'needs-you' && isWanted(news);
}

export function announce(news: Announcement): void {
  if (isToBeShown(news)) void offer(announcementText(news), ...nextStep(news));
}

/** What happened while no window was open, in one notification. */
export async function announceMissed(all: Announcement[]): Promise<void> {
  const missed = all.filter(isToBeShown).reverse();
  const [latest] = missed;
  if (!latest) return;
  const away = 'While you were away';
  if (missed.length === 1)
    return offer(`${away}. ${announcementText(latest)}`, ...nextStep(latest));

  const ready = missed.filter(({ kind }) => kind === 'ready').length;
  const others = missed.length - ready;
  const summary = [
    ready > 0 && `${count(ready, 'task')} became Ready`,
    others > 0 && `${count(others, 'other thing')} may need you`,
  ];
  const message = unlinked(`${away}, ${summary.filter(Boolean).join(', and ')}.`);
  if (!(await vscode.window.showInformationMessage(message, 'Show'))) return;
  const chosen = await vscode.window.showQuickPick(
    missed.map((news) => ({ label: withoutIcons(announcementText(news)), news })),
    { title: away },
  );
  if (!chosen) return;
  const [, command, target] = nextStep(chosen.news);
  await vscode.commands.executeCommand(command, target);
}

export function sayOnceThatWorkGoesOn(memory: vscode.Memento): void {
  const key = 'saidThatWorkGoesOn';
  if (memory.get(key) || settingValues().whenEditorCloses === 'pause') return;
  void memory.update(key, true);
  const message =
    'Tasks and schedules keep running when you close the editor, within their budgets. You are notified when one is Ready or needs you.';
  void vscode.window.showInformationMessage(message, 'Change').then((change) => {
    if (change)
      void vscode.commands.executeCommand(
        'workbench.action.openSettings',
        'taskwright.whenEditorCloses',
      );
  });
}

/** Tells of each question once. */
export class AskNotifications {
  private announced = new Set<string>();

  about(open: InboxEntry[]): void {
    const [first, ...others] = open.filter(({ ask }) => !this.announced.has(ask.id));
    this.announced = new Set(open.map(({ ask }) => ask.id));
    if (!first || !isWanted({ kind: 'needs-you' })) return;
    const { task, title, ask } = first;
    const news = { kind: 'needs-you', task, title, ask: ask.id, question: ask.headline } as const;
    if (others.length)
      void offer(`${others.length + 1} questions need you.`, 'Answer', 'taskwright.answer', {});
    else void offer(announcementText(news), ...nextStep(news));
  }
}
