// The calls by which a page attaches files. It holds their paths, and the engine copies them when it is sent.
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import * as z from 'zod';
import { Refusal } from '../engine/api/errors';
import type { Folder } from '../providers/folder';
import { withoutIcons } from '../providers/messages';
import { callsWith } from './protocol';

const pastedPrefix = path.join(os.tmpdir(), 'taskwright-pasted-');
const mostFilesOffered = 20_000;

export type AttachingCalls = ReturnType<typeof attachingCalls>;

/** `folderOf` is given the folder that the page names, if it does. */
export function attachingCalls<Context>(folderOf: (context: Context, key?: string) => Folder) {
  const call = callsWith<Context>();
  return {
    keepPasted: call(
      z.object({ name: z.string(), base64: z.string() }),
      async ({ name, base64 }) => {
        const file = path.join(await fs.mkdtemp(pastedPrefix), path.basename(name) || 'pasted');
        await fs.writeFile(file, base64, 'base64');
        return file;
      },
    ),
    locateDropped: call(z.array(z.string()), (addresses) =>
      addresses.map((address) => {
        const { scheme, path: file } = vscode.Uri.parse(address);
        if (scheme === 'file' || scheme === 'vscode-remote') return vscode.Uri.file(file).fsPath;
        throw new Refusal('invalid', `${address} is not a file, so it cannot be attached.`);
      }),
    ),
    mentionFile: call(z.string().optional(), (key, context) => pickFile(folderOf(context, key))),
    browseFiles: call(z.undefined(), async () => {
      const uris = await vscode.window.showOpenDialog({ canSelectMany: true, openLabel: 'Attach' });
      return uris?.map(({ fsPath }) => fsPath) ?? [];
    }),
    openAttachment: call(z.string(), async (file) => {
      await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(file));
    }),
  };
}

/** Call it once the task has its own copies. */
export async function discardPasted(files: string[] = []): Promise<void> {
  const folders = files.map((file) => path.dirname(path.resolve(file)));
  const ours = folders.filter((folder) => folder.slice(0, -'XXXXXX'.length) === pastedPrefix);
  await Promise.all(ours.map((folder) => fs.rm(folder, { recursive: true, force: true })));
}

/** Without `file` nothing was chosen, and `text` is what the user typed, as for "@types/node". */
function pickFile({ uri }: Folder): Promise<{ text: string; file?: string }> {
  const picker = vscode.window.createQuickPick<
    vscode.QuickPickItem & { text: string; file: string }
  >();
  Object.assign(picker, {
    placeholder: 'Search for a file to attach',
    matchOnDescription: true,
    busy: true,
  });
  const all = new vscode.RelativePattern(uri, '**');
  void vscode.workspace
    .findFiles(all, '**/{node_modules,.git}/**', mostFilesOffered)
    .then((found) => {
      const texts = found.map((each) => vscode.workspace.asRelativePath(each, false)).sort();
      picker.items = texts.map((text) => ({
        text,
        file: path.join(uri.fsPath, text),
        label: withoutIcons(path.basename(text)),
        description: withoutIcons(text),
      }));
      picker.busy = false;
    });
  return new Promise<{ text: string; file?: string }>((resolve) => {
    picker.onDidAccept(() => {
      const { text = picker.value, file } = picker.selectedItems[0] ?? {};
      if (!picker.busy) resolve({ text, file });
    });
    picker.onDidHide(() => resolve({ text: picker.value }));
    picker.show();
  }).finally(() => picker.dispose());
}
