import * as vscode from 'vscode';
import { Refusal } from '../engine/api/errors';
import { alwaysLabel, alwaysMeans, fits, paragraphs, shorten } from '../engine/api/text';
import { inboxEntries } from '../providers/inbox';
import { confirm, withoutIcons } from '../providers/messages';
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
    return (
      items.length === 1 && !consent
        ? items[0]
        : await vscode.window.showQuickPick(items, { placeHolder: 'Choose a request' })
    )?.target;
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
    allowOnce: permit('once'),
    allowAlways: permit('always'),
    reject: permit('reject'),
  };
}
