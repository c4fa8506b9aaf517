import * as vscode from 'vscode';
import { count, shorten } from '../engine/prose';
import { describeDay } from '../engine/schedules/calendar';
import type { TaskSummary } from '../engine/tasks/summary';
import { type InboxEntry, inboxEntries, InboxView } from './inbox';
import { unlinked } from './messages';
import { abilitiesOf, type Target } from './rows';
import { scheduleStatus } from './schedule-rows';
import { settingOrDefault } from './settings';
import type { ScheduleChange, TaskChange, Workspace } from './workspace';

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
  private announced = new Set<string>();
  private abilities = '';
  private timer?: NodeJS.Timeout;

  constructor(private readonly workspace: Workspace) {
    this.waiting.backgroundColor = new vscode.ThemeColor('statusBarItem.warningBackground');
    this.subscriptions = [
      this.inbox,
      this.running,
      this.waiting,
      workspace.onDidChangeBroadly(() => this.updateSoon()),
      workspace.onDidChangeTask((change) => this.follow(change)),
      workspace.onDidChangeSchedule((change) => this.followSchedule(change)),
    ];
    this.updateSoon();
  }

  dispose(): void {
    clearTimeout(this.timer);
    for (const subscription of this.subscriptions) subscription.dispose();
  }

  private follow({ id, events, summaryChanged }: TaskChange): void {
    if (summaryChanged || events.some(({ type }) => /^(request|decision)-/.test(type)))
      this.updateSoon();
    for (const event of events) {
      if (event.type !== 'phase-changed') continue;
      const { phase } = event;
      const { title } = this.workspace.task(id);
      if (
        phase.kind === 'ready' &&
        !phase.accepted.length &&
        settingOrDefault('notifications.ready')
      )
        void offer(`Ready: ${title}`, 'Open Report', 'taskwright.openReport', { task: id });
      // It waits for Resume, and the view that says so may be closed.
      if (phase.kind === 'interrupted' && settingOrDefault('notifications.needsYou'))
        void offer(
          `“${title}” waits for Resume: ${shorten(phase.reason, 160)}`,
          'Open Overview',
          'taskwright.openOverview',
          { task: id },
        );
    }
  }

  private followSchedule({ id, events }: ScheduleChange): void {
    this.updateSoon();
    for (const event of events) {
      // Only the first failure, since it is retried for as long as it takes.
      if (event.type === 'start-failed' && event.failure.attempts === 1) {
        const message = `“${this.workspace.schedule(id).title}” could not start, and will try again. ${shorten(event.failure.message, 200)}`;
        void offer(message, 'Show Schedule', 'taskwright.tasks.focus', {});
      }
      if (event.type !== 'entry-added' || event.entry.kind !== 'skipped') continue;
      const { day, reason } = event.entry;
      const message = `“${this.workspace.schedule(id).title}” skipped its run for ${describeDay(day)}. ${reason}`;
      void offer(message, 'End the Pending Run', 'taskwright.endRun', { schedule: id });
    }
  }

  private updateSoon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      const entries = inboxEntries(this.workspace);
      const open = entries.filter(({ ask }) => ask.standing === 'open');
      this.inbox.show(entries);
      this.updateStatusBar(this.workspace.summaries(), open.length);
      this.updatePalette(open);
      this.announce(open);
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

  private announce(open: InboxEntry[]): void {
    const ours = open.filter(
      ({ task }) => this.workspace.folderOf(task).local.project.access.kind === 'owner',
    );
    const [first, ...others] = ours.filter(({ ask }) => !this.announced.has(ask.id));
    this.announced = new Set(ours.map(({ ask }) => ask.id));
    if (!first || !settingOrDefault('notifications.needsYou')) return;
    if (others.length)
      void offer(`${others.length + 1} questions need you.`, 'Answer', 'taskwright.answer', {});
    else
      void offer(
        `“${first.title}” needs you: ${shorten(first.ask.headline, 160)}`,
        'Answer',
        'taskwright.answer',
        { task: first.task, ask: first.ask.id },
      );
  }
}

export async function offer(
  message: string,
  button: string,
  command: string,
  target: Target,
): Promise<void> {
  if (await vscode.window.showInformationMessage(unlinked(message), button)) {
    await vscode.commands.executeCommand(command, target);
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
