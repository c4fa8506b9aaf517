import * as vscode from 'vscode';
import { messageOf } from '../engine/base/errors';
import { shorten } from '../engine/base/prose';
import { nextOccurrences, systemZone } from '../engine/model/calendar';
import type { Source } from '../engine/model/schedule';
import { describeInstant } from '../engine/reports/schedule';
import { parseRule, parseZone, zoneNames } from '../engine/rules/schedule-terms';
import { withoutIcons } from '../providers/messages';
import type { Folder } from '../providers/workspace';

export function nextRuns(input: unknown): string[] {
  const rule = parseRule(input);
  return nextOccurrences(rule, Date.now(), 3).map(({ at }) =>
    describeInstant(at, rule.zone, systemZone()),
  );
}

/** Also takes names that the list lacks, such as US/Eastern, and says why it cannot take others. */
export function pickZone(): Promise<string | undefined> {
  const zones = zoneNames().map((zone) => ({
    zone,
    label: zone,
    description: zone.includes('_')
      ? zone.slice(zone.lastIndexOf('/') + 1).replaceAll('_', ' ')
      : undefined,
  }));
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & { zone?: string }>();
  Object.assign(picker, {
    title: 'Time zone',
    placeholder: 'Search for a city or an IANA name',
    matchOnDescription: true,
    items: zones,
  });
  picker.onDidChangeValue((typed) => {
    const listed = zones.some(({ zone }) =>
      zone.toLowerCase().includes(typed.trim().toLowerCase().replaceAll(' ', '_')),
    );
    const abbreviation = /^[A-Z]{2,3}T$/.test(typed.trim());
    picker.items = listed && !abbreviation ? zones : [typedZone(typed)];
  });
  return new Promise((resolve) => {
    picker.onDidAccept(() => {
      const zone = picker.selectedItems[0]?.zone;
      if (zone === undefined) return;
      resolve(zone);
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(undefined);
      picker.dispose();
    });
    picker.show();
  });
}

function typedZone(typed: string): vscode.QuickPickItem & { zone?: string } {
  try {
    const zone = parseZone(typed);
    return { zone, label: zone, alwaysShow: true };
  } catch (error) {
    const [cause = '', ...remedy] = withoutIcons(messageOf(error)).split(/(?<=\.) (?=Use)/);
    return { label: `$(error) ${cause}`, detail: remedy.join(' '), alwaysShow: true };
  }
}

export async function pickSources(
  { local }: Folder,
  chosen: Source[],
): Promise<Source[] | undefined> {
  await local.opened;
  const found = await local.openCode.followable();
  const unlisted = chosen.filter(({ id }) => !found.some((each) => each.id === id));
  const items = [...found, ...unlisted.map((source) => ({ ...source, updatedAt: undefined }))].map(
    ({ id, title, updatedAt }) => ({
      source: { id, title: shorten(title, 200) },
      label: withoutIcons(shorten(title, 200)),
      description:
        updatedAt === undefined ? 'no longer listed' : new Date(updatedAt).toLocaleString(),
      picked: chosen.some((source) => source.id === id),
    }),
  );
  const picked = await vscode.window.showQuickPick(items, {
    title: 'Conversations to follow',
    placeHolder: items.length
      ? 'Search by title'
      : 'OpenCode has no conversations in this project yet',
    canPickMany: true,
  });
  return picked?.map(({ source }) => source);
}
