import * as vscode from 'vscode';
import { findZone, zoneAdvice, zoneNames } from '../engine/api/drafts';
import { shorten } from '../engine/api/text';
import type { Source } from '../engine/api/views';
import { withoutIcons } from '../providers/messages';
import type { Folder } from '../providers/folder';

/** The editor's own picker searches hundreds of models better than a drop-down. Empty means the default. */
export async function pickModel(
  folder: Folder,
  title: string,
  required = false,
): Promise<string | undefined> {
  const items = folder.project.openCode('catalog').then(({ models }) => [
    ...(required
      ? []
      : [{ label: 'OpenCode default', description: 'Whatever OpenCode is set to use', id: '' }]),
    ...models.map(({ id, name }) => ({
      label: withoutIcons(id),
      description: withoutIcons(name),
      id,
    })),
  ]);
  return (
    await vscode.window.showQuickPick(items, {
      title,
      placeHolder: 'Search models',
      matchOnDescription: true,
    })
  )?.id;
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
  const found = findZone(typed);
  return 'zone' in found
    ? { zone: found.zone, label: found.zone, alwaysShow: true }
    : { label: `$(error) ${withoutIcons(found.problem)}`, detail: zoneAdvice, alwaysShow: true };
}

export async function pickSources(
  { project, zone }: Folder,
  chosen: Source[],
): Promise<Source[] | undefined> {
  const found = await project.openCode('followable');
  const unlisted = chosen.filter(({ id }) => !found.some((each) => each.id === id));
  const items = [...found, ...unlisted.map((source) => ({ ...source, updatedAt: undefined }))].map(
    ({ id, title, updatedAt }) => ({
      source: { id, title: shorten(title, 200) },
      label: withoutIcons(shorten(title, 200)),
      description: updatedAt === undefined ? 'no longer listed' : zone.describe(updatedAt),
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
