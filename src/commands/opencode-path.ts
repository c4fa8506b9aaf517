import * as vscode from 'vscode';
import { messageOf } from '../engine/api/errors';
import type { Folder } from '../providers/folder';
import { inform, unlinked } from '../providers/messages';
import { saveSetting } from '../providers/saved-defaults';
import { openCodePathOf } from '../providers/settings';
import type { Workspace } from '../providers/workspace';

/** Takes only a path at which a supported OpenCode answers. */
export function chooseOpenCode({ machine }: Workspace, { uri }: Folder): void {
  const box = Object.assign(vscode.window.createInputBox(), {
    title: 'Path to OpenCode',
    prompt: `The program, on ${vscode.env.remoteName ? 'the remote' : 'this'} machine. Leave it empty to look in the usual places.`,
    value: openCodePathOf(uri),
    buttons: [{ iconPath: new vscode.ThemeIcon('folder-opened'), tooltip: 'Browse…' }],
    ignoreFocusOut: true,
  });
  let isBrowsing = false;

  async function accept(): Promise<void> {
    const typed = box.value.trim();
    box.busy = true;
    try {
      const { version, path } = await machine.findOpenCode(typed);
      await saveSetting(uri, 'opencode.path', typed);
      box.dispose();
      inform(`Taskwright uses OpenCode ${version}, at ${path}.`);
    } catch (error) {
      Object.assign(box, { busy: false, validationMessage: unlinked(messageOf(error)) });
    }
  }

  // In a remote window the file dialog takes the box's place.
  box.onDidTriggerButton(async () => {
    isBrowsing = true;
    const [file] = (await vscode.window.showOpenDialog({ title: box.title })) ?? [];
    isBrowsing = false;
    box.value = file?.fsPath ?? box.value;
    box.show();
    if (file) await accept();
  });
  box.onDidChangeValue(() => (box.validationMessage = undefined));
  box.onDidAccept(accept);
  box.onDidHide(() => isBrowsing || box.dispose());
  box.show();
}
