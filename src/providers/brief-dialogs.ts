import path from 'node:path';
import * as vscode from 'vscode';
import {
  type Brief,
  briefName,
  briefOf,
  type Briefs,
  limits,
  parseBriefs,
  playbookNamed,
  serializeBriefs,
} from '../engine/api/drafts';
import { Refusal } from '../engine/api/errors';
import { count, shorten } from '../engine/api/text';
import { confirm, unlinked, withoutIcons } from './messages';

const filters = { Briefs: ['json', 'jsonc'] };

export async function saveAsBrief(
  library: Briefs,
  title: string,
  source: Omit<Brief, 'name'>,
): Promise<void> {
  const name = await askName('Save as Brief', title);
  if (name === undefined) return;
  const brief = briefOf(name, source);
  if (!(await library.save(brief))) {
    if (!(await confirm(`Replace the brief “${name}”?`, 'Its old text is lost.', 'Replace')))
      return;
    await library.save(brief, { replace: true });
  }
  void vscode.window.showInformationMessage(unlinked(`Saved the brief “${name}”.`));
}

export async function pickBrief(library: Briefs): Promise<Brief | undefined> {
  const options = { title: 'Start from a saved brief', matchOnDetail: true };
  return (await vscode.window.showQuickPick(itemsOf(library), options))?.brief;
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
  void vscode.window.showInformationMessage(
    unlinked(`The old file is kept as ${await library.reset()}`),
  );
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
  const briefs = parseBriefs(await workspace.decode(await workspace.fs.readFile(uri)), name);
  const added = await library.import(briefs);
  const known = briefs.length - added.length;
  void vscode.window.showInformationMessage(
    `Imported ${count(added.length, 'brief')}.${known ? ` You already had ${known}.` : ''}`,
  );
}

export async function exportBriefs(library: Briefs): Promise<void> {
  const chosen = await vscode.window.showQuickPick(
    itemsOf(library).map((item) => ({ ...item, picked: true })),
    { title: 'Export Briefs', canPickMany: true },
  );
  if (!chosen?.length) return;
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  const defaultUri = folder && vscode.Uri.joinPath(folder, 'briefs.json');
  const target = await vscode.window.showSaveDialog({ defaultUri, filters });
  const text = serializeBriefs(chosen.map(({ brief }) => ({ ...brief, imported: undefined })));
  if (!target) return;
  await vscode.workspace.fs.writeFile(target, Buffer.from(text));
  void vscode.window.showInformationMessage(
    unlinked(`Exported ${count(chosen.length, 'brief')} to ${path.posix.basename(target.path)}.`),
  );
}

function itemsOf(library: Briefs): (vscode.QuickPickItem & { brief: Brief })[] {
  const briefs = library.list();
  if (briefs.length === 0)
    throw new Refusal(
      'not-found',
      'You have no briefs yet. Use Save as Brief in the form or on a task.',
    );
  return briefs.map((brief) => ({
    brief,
    label: withoutIcons(brief.name),
    description: playbookNamed(brief.playbook).name,
    detail: withoutIcons(shorten(brief.goal, 150)),
  }));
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
