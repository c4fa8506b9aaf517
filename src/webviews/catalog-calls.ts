import * as vscode from 'vscode';
import type { Catalog } from '../engine/model/runtime';
import { withoutIcons } from '../providers/messages';
import type { Folder } from '../providers/workspace';

export async function catalogOf({ local }: Folder): Promise<Catalog> {
  await local.opened;
  return local.openCode.catalog();
}

/** The editor's own picker searches hundreds of models better than a drop-down. Empty means the default. */
export async function pickModel(
  folder: Folder,
  title: string,
  required = false,
): Promise<string | undefined> {
  const items = catalogOf(folder).then(({ models }) => [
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
