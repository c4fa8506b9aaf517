// What a user who has walked away is told.

import { countBy } from 'lodash-es';
import * as vscode from 'vscode';
import type { Announcement } from '../engine/api/project';
import { announcementText, count } from '../engine/api/text';
import type { InboxEntry } from './inbox';
import { unlinked, withoutIcons } from './messages';
import { isToReview, type Target } from './rows';
import { settingValues } from './settings';
import { Toast } from './toast';
import type { Workspace } from './workspace';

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
    case 'pull-request':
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

const followCommand = '_taskwright.followNews';
const awayLink = ' · [Summary](command:taskwright.showAway)';

/** All that is new and still true, in one notification. */
export class Notifications implements vscode.Disposable {
  private readonly command = vscode.commands.registerCommand(followCommand, () => this.follow());
  /** Latest first. */
  private news: Announcement[] = [];
  private wasAway = false;
  private openAsks = new Set<string>();
  private toast?: Toast;
  private said = '';

  constructor(private readonly workspace: Workspace) {}

  dispose(): void {
    this.command.dispose();
    this.toast?.close();
  }

  /** Oldest first. Questions are left to `update`, which knows which are open. */
  announce(all: Announcement[], { whileAway = false } = {}): void {
    const news = all.filter((each) => each.kind !== 'needs-you' && isWanted(each));
    this.wasAway = news.length > 0 ? whileAway : this.wasAway;
    this.news.unshift(...news.reverse());
  }

  /** Tells of each question once, and takes back what is no longer true. */
  update(open: InboxEntry[]): void {
    const asked = isWanted({ kind: 'needs-you' }) ? open : [];
    for (const { task, title, ask } of asked.filter(({ ask }) => !this.openAsks.has(ask.id)))
      this.news.unshift({ kind: 'needs-you', task, title, ask: ask.id, question: ask.headline });
    this.openAsks = new Set(open.map(({ ask }) => ask.id));
    this.news = this.news.filter((news) => this.holds(news));
    const [latest] = this.news;
    if (!latest) return this.toast?.close();

    const isOne = this.news.length === 1;
    const text = isOne ? announcementText(latest) : summaryOf(this.news);
    const away = this.wasAway ? `While you were away${isOne ? '.' : ','} ` : '';
    const stop = /[.?!…]$/.test(text) ? '' : '.';
    const message = `${away}${unlinked(text)}${stop} [${isOne ? nextStep(latest)[0] : 'Show'}](command:${followCommand})${this.wasAway ? awayLink : ''}`;
    this.toast ??= new Toast(() => this.forget());
    if (message !== this.said) this.toast.say(message);
    this.said = message;
  }

  private forget(): void {
    this.toast = undefined;
    this.news = [];
    this.said = '';
    this.wasAway = false;
  }

  private holds(news: Announcement): boolean {
    const { folders } = this.workspace;
    const task =
      'task' in news ? this.workspace.findFolderOf(news.task)?.tasks.get(news.task) : undefined;
    const id = 'schedule' in news ? news.schedule : task?.schedule;
    const [schedule] = folders.flatMap(({ schedules }) => schedules.get(id ?? '') ?? []);
    switch (news.kind) {
      case 'ready':
        return task?.state === 'ready' && isToReview(task);
      case 'needs-you':
        return this.openAsks.has(news.ask);
      case 'interrupted':
        return task?.state === 'interrupted';
      case 'branch-failed':
        return task !== undefined && isToReview(task);
      case 'pull-request':
        return news === this.news.find((each) => each.kind === news.kind && each.task === task?.id);
      case 'start-failed':
        return schedule?.failure !== undefined;
      case 'schedule-paused':
        return schedule?.phase === 'paused';
      case 'day-skipped':
        return schedule?.pending !== undefined;
      case 'limit-near':
      case 'limit-reached':
        return news === this.news.find(({ kind }) => kind.startsWith('limit-'));
    }
  }

  private async follow(): Promise<void> {
    const items = this.news.map((news) => ({ label: withoutIcons(announcementText(news)), news }));
    this.toast?.close();
    const chosen =
      items.length > 1
        ? await vscode.window.showQuickPick(items, { title: 'What is new' })
        : items[0];
    if (!chosen) return;
    const [, command, target] = nextStep(chosen.news);
    await vscode.commands.executeCommand(command, target);
  }
}

function summaryOf(news: Announcement[]): string {
  const { ready = 0, 'needs-you': asks = 0 } = countBy(news, 'kind');
  const others = news.length - ready - asks;
  const parts = [
    asks > 0 && `${count(asks, 'question')} ${asks === 1 ? 'needs' : 'need'} you`,
    ready > 0 && `${count(ready, 'task')} became Ready`,
    others > 0 && `${count(others, asks + ready > 0 ? 'other thing' : 'thing')} may need you`,
  ];
  return parts.filter(Boolean).join(', and ');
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
