import * as vscode from 'vscode';
import { shorten } from '../engine/prose';
import { Refusal } from '../engine/refusal';
import { alwaysMeans, asksOf } from '../engine/tasks/inbox';
import { inboxEntries } from '../providers/inbox';
import { confirm, withoutIcons } from '../providers/messages';
import type { Target } from '../providers/rows';
import type { Commands, Services } from './registry';

export function inboxCommands({ workspace, pages }: Services): Commands {
  /** A consent is never given to something that the user has not just seen, so it always asks. */
  async function choose(
    { task, ask }: Target,
    consent: boolean,
  ): Promise<{ task: string; ask: string } | undefined> {
    if (task !== undefined && ask !== undefined) return { task, ask };
    const items = inboxEntries(workspace)
      .filter(
        (entry) =>
          entry.ask.standing === 'open' &&
          (task ?? entry.task) === entry.task &&
          (!consent || entry.ask.kind === 'permission'),
      )
      .map((entry) => ({
        label: withoutIcons(shorten(entry.ask.headline, 200)),
        description: withoutIcons(entry.title),
        target: { task: entry.task, ask: entry.ask.id },
      }));
    if (items.length === 0) throw new Refusal('Nothing needs you.');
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
      const ask = chosen && asksOf(workspace.task(chosen.task)).find(({ id }) => id === chosen.ask);
      if (!chosen || ask?.kind !== 'permission') return;
      if (
        choice === 'always' &&
        !(await confirm('Always allow this?', alwaysMeans(ask.request), 'Always Allow'))
      )
        return;
      await (
        await workspace.actionsFor(chosen.task)
      ).answer(chosen.task, chosen.ask, { kind: 'permission', choice });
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
