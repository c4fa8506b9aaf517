import path from 'node:path';
import * as vscode from 'vscode';
import {
  type Brief,
  briefName,
  briefOf,
  type Briefs,
  limits,
  parseBriefs,
  playbooks,
  type RepositoryBrief,
  serializeBriefs,
} from '../engine/api/drafts';
import { Refusal } from '../engine/api/errors';
import { count, notUtf8, shorten } from '../engine/api/text';
import type { Folder } from './folder';
import { confirm, inform, withoutIcons } from './messages';
import { repositoryOf } from './repositories';
import type { Workspace } from './workspace';

const filters = { Briefs: ['json', 'jsonc'] };

export async function saveAsBrief(
  workspace: Workspace,
  folder: Folder,
  title: string,
  source: Omit<Brief, 'name'>,
  /** Only a repository's brief can hold them. */
  checks?: string[],
): Promise<void> {
  const name = await askName('Save as Brief', title);
  if (name === undefined) return;
  const place = await askPlace();
  if (!place) return;
  const brief = briefOf(name, source);
  const save = async (replace: boolean): Promise<{ isSaved: boolean; file?: string }> =>
    place === 'repository'
      ? workspace.machine.repository(folder.uri.fsPath).saveBrief({ ...brief, checks }, { replace })
      : { isSaved: await workspace.briefs.save(brief, { replace }) };
  const { isSaved, file } = await save(false);
  if (!isSaved) {
    const detail = `${file ? `The old text of ${file}` : 'Its old text'} is lost.`;
    if (!(await confirm(`Replace the brief “${name}”?`, detail, 'Replace'))) return;
    await save(true);
  }
  const where = file ? ` as ${file}` : '';
  inform(`Saved the brief “${name}”${where}.`);
}

async function askPlace(): Promise<'personal' | 'repository' | undefined> {
  if (!vscode.workspace.isTrusted) return 'personal';
  const places = [
    { place: 'personal', label: 'For me', detail: 'In all your workspaces on this machine.' },
    {
      place: 'repository',
      label: 'In this repository',
      detail: 'As a file in .taskwright/briefs, for everyone who works on it.',
    },
  ] as const;
  // The box before it hands the focus back to the form, which can come after this has opened.
  const options = { title: 'Where should the brief be saved?', ignoreFocusOut: true };
  return (await vscode.window.showQuickPick(places, options))?.place;
}

export async function pickBrief(
  workspace: Workspace,
  folder: Folder,
): Promise<(Brief & Partial<RepositoryBrief>) | undefined> {
  const { briefs: shared, mistakes } = repositoryOf(workspace, folder);
  const group = (label: string, briefs: Brief[]): (vscode.QuickPickItem & { brief?: Brief })[] => [
    { label, kind: vscode.QuickPickItemKind.Separator },
    ...briefs.map(itemOf),
  ];
  const personal = shared.length > 0 ? workspace.briefs.list() : someOf(workspace.briefs);
  const broken = new Set(
    mistakes.map(({ file }) => file).filter((file) => file.includes('/briefs/')),
  );
  const chosen = await vscode.window.showQuickPick(
    [...group('this repository', shared), ...group('yours', personal)],
    {
      title: 'Start from a saved brief',
      placeHolder:
        broken.size > 0
          ? `${count(broken.size, 'brief')} not shown because of a mistake: see the Problems panel`
          : undefined,
      matchOnDetail: true,
    },
  );
  return chosen?.brief;
}

export async function renameBrief(library: Briefs, from: string): Promise<void> {
  const to = await askName('Rename the brief', from);
  if (to !== undefined) await library.rename(from, to);
}

export async function removeBrief(library: Briefs, name: string): Promise<void> {
  if (await confirm(`Remove the brief “${name}”?`, 'Tasks made from it stay.', 'Remove'))
    await library.remove(name);
}

export async function resetBriefs(library: Briefs): Promise<void> {
  const detail = 'The list starts empty. A copy of the old file is kept, and no task is touched.';
  if (!(await confirm('Reset your saved briefs?', detail, 'Reset'))) return;
  inform(`The old file is kept as ${await library.reset()}`);
}

export async function importBriefs(library: Briefs): Promise<void> {
  const [uri] = (await vscode.window.showOpenDialog({ title: 'Import Briefs', filters })) ?? [];
  if (!uri) return;
  const { workspace } = vscode;
  const name = path.posix.basename(uri.path);
  if ((await workspace.fs.stat(uri)).size > limits.briefFileBytes)
    throw new Refusal(
      'invalid',
      `${name} is over ${limits.briefFileBytes / 2 ** 20} MB, so it was not read.`,
    );
  // VS Code also reads UTF-16 and the user's own encoding, and replaces what it cannot read.
  const text = await workspace.decode(await workspace.fs.readFile(uri));
  if (text.includes('\uFFFD')) throw notUtf8(name);
  const briefs = parseBriefs(text, name);
  const added = await library.import(briefs);
  const known = briefs.length - added.length;
  inform(`Imported ${count(added.length, 'brief')}.${known ? ` You already had ${known}.` : ''}`);
}

export async function exportBriefs(library: Briefs): Promise<void> {
  const chosen = await vscode.window.showQuickPick(
    someOf(library).map((brief) => ({ ...itemOf(brief), picked: true })),
    { title: 'Export Briefs', canPickMany: true },
  );
  if (!chosen?.length) return;
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  const defaultUri = folder && vscode.Uri.joinPath(folder, 'briefs.json');
  const target = await vscode.window.showSaveDialog({ defaultUri, filters });
  const text = serializeBriefs(chosen.map(({ brief }) => ({ ...brief, imported: undefined })));
  if (!target) return;
  await vscode.workspace.fs.writeFile(target, Buffer.from(text));
  inform(`Exported ${count(chosen.length, 'brief')} to ${path.posix.basename(target.path)}.`);
}

function someOf(library: Briefs): Brief[] {
  const briefs = library.list();
  if (briefs.length > 0) return briefs;
  throw new Refusal(
    'not-found',
    'You have no briefs yet. Use Save as Brief in the form or on a task.',
  );
}

function itemOf(brief: Brief): vscode.QuickPickItem & { brief: Brief } {
  const { name, goal, playbook = playbooks[0]?.id } = brief;
  return {
    brief,
    label: withoutIcons(name),
    description: playbooks.find(({ id }) => id === playbook)?.name ?? playbook,
    detail: withoutIcons(shorten(goal, 150)),
  };
}

async function askName(title: string, value: string): Promise<string | undefined> {
  const typed = await vscode.window.showInputBox({
    title,
    value,
    prompt: 'Name the brief.',
    validateInput: (name) => briefName.safeParse(name).error?.issues[0]?.message,
  });
  return briefName.safeParse(typed).data;
}
