// Starting a task from where the work is. What the user did not write goes in as a quote, which is marked as data.
import * as vscode from 'vscode';
import { issueDraft, limits, quoteOf } from '../engine/api/drafts';
import { Refusal } from '../engine/api/errors';
import { newId } from '../engine/api/project';
import { listed, paragraphs, shorten } from '../engine/api/text';
import type { Folder } from '../providers/folder';
import { askFor, withNotification } from '../providers/messages';
import type { Workspace } from '../providers/workspace';
import type { FormParams } from '../webviews/form';
import type { Commands, Services } from './registry';

const linesAround = 5;

/** In a multi-root workspace, that of the file, which by default is the one being edited. */
export function folderFor(
  workspace: Workspace,
  uri = vscode.window.activeTextEditor?.document.uri,
): Folder {
  return workspace.folder(uri && vscode.workspace.getWorkspaceFolder(uri)?.uri.toString());
}

/** The form shows the issue's text, and nothing has been created yet. */
export async function openIssue(
  { workspace, pages }: Pick<Services, 'workspace' | 'pages'>,
  address: string,
  folder = folderFor(workspace),
): Promise<void> {
  const issue = await withNotification('Reading the issue…', () =>
    workspace.machine.readIssue(address),
  );
  pages.form.open({ id: newId(), folder: folder.key, ...issueDraft(issue) });
}

export function createFromCommands(services: Services): Commands {
  const { workspace, pages } = services;
  const open = (seed: Partial<FormParams>, uri?: vscode.Uri): void =>
    pages.form.open({ id: newId(), folder: folderFor(workspace, uri).key, ...seed });

  return {
    async createTaskFromCode({ place }) {
      if (!place) return;
      const { line, problems } = place;
      const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(place.uri));
      const where = `${vscode.workspace.asRelativePath(document.uri, false)}:${line + 1}`;
      const first = Math.max(0, line - linesAround);
      const code = document
        .getText(new vscode.Range(first, 0, line + linesAround + 1, 0))
        .replace(/\r?\n$/, '')
        .split(/\r?\n/)
        .map((text, index) => `${first + index + 1}: ${text}`);
      const comment = document
        .lineAt(line)
        .text.replace(/^.*?(TODO|FIXME)\W*|\s*(\*\/|-->)\s*$/g, '');
      const seed = {
        goal: problems
          ? `Fix the problem at ${where}.`
          : `Do what the comment at ${where} asks for, and remove it.`,
        title: shorten(problems ? `Fix: ${problems[0] ?? ''}` : comment, limits.titleLength),
        quotes: [quoteOf(where, paragraphs(...(problems ?? []), code.join('\n')))],
      };
      open(seed, document.uri);
    },
    async createTaskFromTerminal() {
      const text = await terminalSelection();
      if (!text.trim())
        throw new Refusal('not-allowed', 'Select some of the terminal’s output first.');
      open({
        goal: 'Find the cause of the terminal output below, and fix it.',
        quotes: [quoteOf('the terminal', text)],
      });
    },
    async createTaskFromFiles({ uris = [] }) {
      const stats = await Promise.all(uris.map(async (uri) => vscode.workspace.fs.stat(uri)));
      const files = uris.filter((_, index) => (stats[index]?.type ?? 0) & vscode.FileType.File);
      const names = uris.map((uri) => vscode.workspace.asRelativePath(uri, false));
      const seed = {
        attachments: files.map(({ fsPath }) => fsPath),
        notes: names.length > 0 ? `This is about ${listed(names, 100)}.` : '',
      };
      open(seed, uris[0]);
    },
    createTaskFromIssue: () =>
      askFor(
        {
          title: 'Create Task from GitHub Issue',
          placeHolder: 'https://github.com/owner/name/issues/12',
          prompt: 'The issue is read with gh, and shown to you before it is used.',
        },
        (address) => openIssue(services, address),
      ),
  };
}

/** VS Code's API gives a terminal's selection only by way of the clipboard, which is then put back. */
async function terminalSelection(): Promise<string> {
  const { clipboard } = vscode.env;
  const before = await clipboard.readText();
  try {
    await clipboard.writeText('');
    await vscode.commands.executeCommand('workbench.action.terminal.copySelection');
    return await clipboard.readText();
  } finally {
    await clipboard.writeText(before);
  }
}
