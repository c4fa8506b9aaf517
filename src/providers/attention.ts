import * as vscode from 'vscode';
import { count } from '../engine/base/prose';
import type { TaskSummary } from '../engine/loop/summaries';
import { inboxEntries, type InboxEntry, InboxView } from './inbox';
import { Notifications } from './notifications';
import { abilitiesOf } from './rows';
import { scheduleStatus } from './schedule-rows';
import type { Workspace } from './workspace';

const settleMs = 50;

/** What is drawn from all tasks at once: the inbox, the status bar, notifications and the palette. */
export class Attention implements vscode.Disposable {
  private readonly inbox = new InboxView();
  private readonly running = statusItem(
    'running',
    'Taskwright: Running Tasks',
    'taskwright.tasks.focus',
  );
  private readonly waiting = statusItem('waiting', 'Taskwright: Needs You', 'taskwright.answer');
  private readonly subscriptions: vscode.Disposable[];
  private readonly notifications: Notifications;
  private abilities = '';
  private timer?: NodeJS.Timeout;

  constructor(private readonly workspace: Workspace) {
    this.notifications = new Notifications(workspace);
    this.waiting.backgroundColor = new vscode.ThemeColor('statusBarItem.warningBackground');
    this.subscriptions = [
      this.inbox,
      this.running,
      this.waiting,
      workspace.onDidChangeBroadly(() => this.updateSoon()),
      workspace.onDidChangeTask(({ events, summaryChanged }) => {
        if (summaryChanged || events.some(({ type }) => /^(request|decision)-/.test(type)))
          this.updateSoon();
      }),
      workspace.onDidChangeSchedule(() => this.updateSoon()),
      workspace.onDidChangeTask((change) => this.notifications.aboutTask(change)),
      workspace.onDidChangeSchedule((change) => this.notifications.aboutSchedule(change)),
    ];
    this.updateSoon();
  }

  dispose(): void {
    clearTimeout(this.timer);
    for (const subscription of this.subscriptions) subscription.dispose();
  }

  private updateSoon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      const entries = inboxEntries(this.workspace);
      const open = entries.filter(({ ask }) => ask.status === 'open');
      this.inbox.show(entries);
      this.updateStatusBar(this.workspace.summaries(), open.length);
      this.updatePalette(open);
      this.notifications.aboutAsks(open);
    }, settleMs);
  }

  private updateStatusBar(summaries: TaskSummary[], asks: number): void {
    const running = summaries.filter(
      ({ state }) => state === 'working' || state === 'checking',
    ).length;
    setStatus(this.running, running, `$(sync~spin) ${count(running, 'task')} working`);
    setStatus(this.waiting, asks, `$(bell-dot) ${asks} ${asks === 1 ? 'needs' : 'need'} you`);
  }

  private updatePalette(open: InboxEntry[]): void {
    const can = new Set<string>(open.map(({ ask }) => ask.kind));
    for (const folder of this.workspace.folders) {
      const { local } = folder;
      for (const schedule of local.project.schedules.summaries())
        scheduleStatus(folder, schedule).abilities.forEach((each) => can.add(each));
      if (local.shared) can.add('take-over');
      for (const summary of local.project.tasks.summaries())
        abilitiesOf(summary, !local.shared).forEach((each) => can.add(each));
    }
    const abilities = ` ${[...can].sort().join(' ')} `;
    if (abilities !== this.abilities)
      void vscode.commands.executeCommand('setContext', 'taskwright.can', abilities);
    this.abilities = abilities;
  }
}

function statusItem(id: string, name: string, command: string): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem(
    `taskwright.${id}`,
    vscode.StatusBarAlignment.Left,
  );
  return Object.assign(item, { name, tooltip: name, command });
}

function setStatus(item: vscode.StatusBarItem, amount: number, text: string): void {
  item.text = text;
  if (amount > 0) item.show();
  else item.hide();
}
