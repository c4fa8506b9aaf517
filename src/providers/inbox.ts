import { groupBy } from 'lodash-es';
import * as vscode from 'vscode';
import { unlessGone } from '../engine/api/errors';
import { count, dotted, shorten } from '../engine/api/text';
import type { Ask } from '../engine/api/views';
import { RowView } from './row-view';
import { type Row, themeIcon } from './rows';
import type { Workspace } from './workspace';

export interface InboxEntry {
  task: string;
  title: string;
  ask: Ask;
}

export async function inboxEntries(workspace: Workspace): Promise<InboxEntry[]> {
  const waiting = workspace
    .taskRows()
    .filter(({ openAsks, warning, can }) => openAsks > 0 || (warning && can.includes('stop')));
  const tasks = await Promise.all(waiting.map(({ id }) => unlessGone(workspace.task(id))));
  return tasks.flatMap(
    (task) => task?.inbox.map((ask) => ({ task: task.id, title: task.title, ask })) ?? [],
  );
}

const icons: Record<Ask['kind'], string> = {
  permission: 'shield',
  question: 'comment-discussion',
  decision: 'question',
};

/** The Needs you view: everything that any task is waiting for the user to answer. */
export class InboxView implements vscode.Disposable {
  /** A question needs all of a row, so its task is named in the row above. */
  private readonly rows = new RowView('taskwright.inbox', {
    topRows: () => Object.values(groupBy(this.entries, ({ task }) => `=${task}`)).map(taskHeading),
  });
  private entries: InboxEntry[] = [];

  dispose(): void {
    this.rows.dispose();
  }

  show(entries: InboxEntry[]): void {
    if (JSON.stringify(entries) === JSON.stringify(this.entries)) return;
    this.entries = entries;
    const value = entries.filter(({ ask }) => ask.status === 'open').length;
    this.rows.view.badge = { value, tooltip: `${count(value, 'answer')} needed` };
    this.rows.redraw();
  }
}

function taskHeading(entries: InboxEntry[]): Row {
  const { task = '', title } = entries[0] ?? {};
  const item: vscode.TreeItem = {
    label: title,
    accessibilityInformation: { label: `Needs you: ${title}` },
    collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
  };
  return { id: task, task, item: () => item, children: () => Promise.resolve(entries.map(askRow)) };
}

function askRow({ task, title, ask }: InboxEntry): Row {
  const open = ask.status === 'open';
  const closed = ask.status === 'expired' ? 'Expired' : !open && 'Unconfirmed answer';
  const item: vscode.TreeItem = {
    label: shorten(ask.headline, 80),
    description: closed || undefined,
    accessibilityInformation: { label: dotted(shorten(ask.headline, 500), closed, title) },
    tooltip: `${shorten(ask.headline, 500)}\nAsked by ${ask.asker}, in “${title}”`,
    iconPath: themeIcon(
      open
        ? { icon: icons[ask.kind], tone: 'attention' }
        : { icon: 'circle-slash', tone: 'neutral' },
    ),
    contextValue: open
      ? ` ask ${ask.kind} ${ask.kind === 'decision' && ask.isSimple ? 'simple ' : ''}`
      : ' closed ',
    command: {
      command: 'taskwright.answer',
      title: 'Answer',
      arguments: [{ task, ask: ask.id }],
    },
  };
  return { id: `${task} ${ask.id}`, task, ask: ask.id, item: () => item };
}
