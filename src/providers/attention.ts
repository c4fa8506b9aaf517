import { throttle } from 'lodash-es';
import * as vscode from 'vscode';
import { messageOf } from '../engine/api/errors';
import type { Announcement } from '../engine/api/project';
import { count } from '../engine/api/text';
import type { TaskRow } from '../engine/api/views';
import { inboxEntries, type InboxEntry, InboxView } from './inbox';
import { Notifications, sayOnceThatWorkGoesOn } from './notifications';
import { menuWordsOf } from './schedule-rows';
import { setStatus, statusItem, warningBackground } from './status-bar';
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
  private latest = 0;
  private readonly updateSoon = throttle(() => void this.update(), settleMs, { leading: false });

  constructor(
    private readonly workspace: Workspace,
    memory: vscode.Memento,
  ) {
    this.waiting.backgroundColor = warningBackground;
    this.notifications = new Notifications(workspace);
    this.subscriptions = [
      this.notifications,
      this.inbox,
      this.running,
      this.waiting,
      workspace.onDidChange((change) => {
        if (change.kind === 'task' && change.row?.state === 'working')
          sayOnceThatWorkGoesOn(memory);
        if (change.kind === 'announcement') this.notifications.announce([change.announcement]);
        if (change.kind === 'missed') void this.catchUp(change.announcements);
        const isRoutine =
          change.kind === 'task' ? !change.parts.row && !change.parts.asks : change.kind === 'live';
        if (!isRoutine) this.updateSoon();
      }),
    ];
    this.updateSoon();
  }

  dispose(): void {
    this.updateSoon.cancel();
    for (const subscription of this.subscriptions) subscription.dispose();
  }

  private async catchUp(missed: Announcement[]): Promise<void> {
    await this.workspace.caughtUp();
    this.notifications.announce(missed, { whileAway: true });
    this.updateSoon();
  }

  private async update(): Promise<void> {
    const turn = ++this.latest;
    const entries = await inboxEntries(this.workspace).catch((error: unknown) => {
      this.workspace.log.error(messageOf(error));
      return [];
    });
    if (turn !== this.latest) return;
    const open = entries.filter(({ ask }) => ask.status === 'open');
    this.inbox.show(entries);
    this.updateStatusBar(this.workspace.taskRows(), open.length);
    this.updatePalette(open);
    this.notifications.update(open);
  }

  private updateStatusBar(rows: TaskRow[], asks: number): void {
    const running = rows.filter(({ state }) => state === 'working' || state === 'checking').length;
    setStatus(this.running, running, `$(sync~spin) ${count(running, 'task')} working`);
    setStatus(this.waiting, asks, `$(bell-dot) ${asks} ${asks === 1 ? 'needs' : 'need'} you`);
  }

  private updatePalette(open: InboxEntry[]): void {
    const can = new Set([
      ...open.map(({ ask }) => ask.kind),
      ...this.workspace.folders.flatMap(({ tasks, schedules }) => [
        ...[...tasks.values()].flatMap((row) => row.can),
        ...[...schedules.values()].flatMap(menuWordsOf),
      ]),
    ]);
    const abilities = ` ${[...can].sort().join(' ')} `;
    if (abilities !== this.abilities)
      void vscode.commands.executeCommand('setContext', 'taskwright.can', abilities);
    this.abilities = abilities;
  }
}
