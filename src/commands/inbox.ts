import * as vscode from 'vscode';
import { Refusal } from '../engine/api/errors';
import { alwaysLabel, alwaysMeans, fits, paragraphs, shorten } from '../engine/api/text';
import type { Ask } from '../engine/api/views';
import { inboxEntries } from '../providers/inbox';
import { askFor, confirm, withoutIcons } from '../providers/messages';
import type { Target } from '../providers/rows';
import type { Commands, Services } from './registry';

/** About how many characters can be read in a row of the side bar, and in a dialog. */
const readable = { row: 40, dialog: 1000 };

export function inboxCommands({ workspace, pages }: Services): Commands {
  /** A consent is never given to something that the user has not just seen, so it always asks. */
  async function choose(
    { task, ask }: Target,
    consent: boolean,
  ): Promise<{ task: string; ask: string } | undefined> {
    if (task !== undefined && ask !== undefined) return { task, ask };
    const items = (await inboxEntries(workspace))
      .filter(
        (entry) =>
          entry.ask.status === 'open' &&
          (task ?? entry.task) === entry.task &&
          (!consent || entry.ask.kind === 'permission'),
      )
      .map((entry) => ({
        label: withoutIcons(shorten(entry.ask.headline, 200)),
        description: withoutIcons(entry.title),
        target: { task: entry.task, ask: entry.ask.id },
      }));
    if (items.length === 0) throw new Refusal('not-allowed', 'Nothing needs you.');
    if (items.length === 1 && !consent) return items[0]?.target;
    const picked = await whileOpen(
      items.map(({ target }) => target),
      (closed) => vscode.window.showQuickPick(items, { placeHolder: 'Choose a request' }, closed),
    );
    return picked?.target;
  }

  /** Cancels the token once all the questions are closed, as when another window has answered them. */
  async function whileOpen<T>(
    asks: { ask: string }[],
    work: (closed: vscode.CancellationToken) => Thenable<T>,
  ): Promise<T> {
    const source = new vscode.CancellationTokenSource();
    const look = async (): Promise<void> => {
      const open = (await inboxEntries(workspace)).filter(({ ask }) => ask.status === 'open');
      if (!asks.some(({ ask }) => open.some((entry) => entry.ask.id === ask))) source.cancel();
    };
    const watching = workspace.onDidChange((change) => {
      if (change.kind === 'listing' || (change.kind === 'task' && change.parts.row))
        look().catch(() => {});
    });
    try {
      return await work(source.token);
    } finally {
      watching.dispose();
      source.dispose();
    }
  }

  const permit =
    (choice: 'once' | 'always' | 'reject'): Commands[string] =>
    async (target) => {
      const chosen = await choose(target, true);
      const ask =
        chosen && (await workspace.task(chosen.task)).asks.find(({ id }) => id === chosen.ask);
      if (!chosen || ask?.kind !== 'permission') return;
      if (choice !== 'reject' && !fits(ask.headline, readable.dialog))
        return pages.answer.open(chosen);
      const wanted = `${ask.request.action}:\n${ask.request.targets.join('\n')}`;
      if (choice === 'always') {
        const detail = paragraphs(wanted, alwaysMeans(ask.request));
        if (!(await confirm('Always allow this?', detail, alwaysLabel(ask.request)))) return;
      }
      // The row cuts off the end of a long command, which may be the part that does harm.
      if (choice === 'once' && !fits(ask.headline, readable.row)) {
        if (!(await confirm('Allow this once?', wanted, 'Allow Once'))) return;
      }
      await workspace.act({ kind: 'answer', ...chosen, answer: { kind: 'permission', choice } });
    };

  return {
    async answer(target) {
      const chosen = await choose(target, false);
      if (chosen) pages.answer.open(chosen);
    },
    async decide(target) {
      const chosen = await choose(target, false);
      const ask =
        chosen && (await workspace.task(chosen.task)).asks.find(({ id }) => id === chosen.ask);
      if (!chosen) return;
      if (ask?.kind !== 'decision' || !ask.isSimple) return pages.answer.open(chosen);
      await whileOpen([chosen], async (closed) => {
        const picked = await pickOption(ask, closed);
        if (!picked) return;
        const { option, withNote } = picked;
        const send = (note?: string): Promise<void> =>
          workspace.act({ kind: 'decide', ...chosen, option: option.id, note });
        const placeHolder = option.needsWords
          ? 'What do you want instead?'
          : 'A note to go with it';
        await (withNote ? askFor({ title: option.label, placeHolder }, send, closed) : send());
      });
    },
    allowOnce: permit('once'),
    allowAlways: permit('always'),
    reject: permit('reject'),
  };
}

type Decision = Extract<Ask, { kind: 'decision' }>;
type Picked = { option: Decision['options'][number]; withNote: boolean };

function pickOption(
  { headline, why, options }: Decision,
  closed: vscode.CancellationToken,
): Promise<Picked | undefined> {
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & Pick<Picked, 'option'>>();
  const noteButton = { iconPath: new vscode.ThemeIcon('comment'), tooltip: 'Choose with a Note' };
  Object.assign(picker, {
    title: withoutIcons(headline),
    placeholder: shorten(why, readable.dialog),
    items: options.map((option) => ({
      option,
      label: withoutIcons(option.label),
      detail: option.description && withoutIcons(option.description),
      buttons: option.needsWords ? [] : [noteButton],
    })),
  });
  return new Promise<Picked | undefined>((resolve) => {
    picker.onDidAccept(() => {
      const option = picker.selectedItems[0]?.option;
      if (option) resolve({ option, withNote: option.needsWords });
    });
    picker.onDidTriggerItemButton(({ item }) => resolve({ option: item.option, withNote: true }));
    picker.onDidHide(() => resolve(undefined));
    closed.onCancellationRequested(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}
