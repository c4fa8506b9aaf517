// Each folder's `.taskwright`, as the editor shows it.

import path from 'node:path';
import { groupBy } from 'lodash-es';
import * as vscode from 'vscode';
import type { Mistake, Repository } from '../engine/api/drafts';
import type { Folder } from './folder';
import type { Workspace } from './workspace';

/** Empty, in a workspace that is not trusted. */
export function repositoryOf(
  workspace: Workspace,
  { uri }: Folder,
  unsaved?: Record<string, string>,
): Repository {
  return vscode.workspace.isTrusted
    ? workspace.machine.repository(uri.fsPath).read(unsaved)
    : { briefs: [], playbooks: [], mistakes: [] };
}

/** Puts the mistakes of those files on their lines, as they are typed. */
export class RepositoryDiagnostics implements vscode.Disposable {
  private readonly collection = vscode.languages.createDiagnosticCollection('taskwright');

  constructor(private readonly workspace: Workspace) {}

  refresh(): void {
    this.collection.clear();
    for (const folder of this.workspace.folders) {
      const { mistakes } = repositoryOf(this.workspace, folder, unsavedIn(folder));
      for (const [file, inFile] of Object.entries(groupBy(mistakes, 'file')))
        this.collection.set(vscode.Uri.joinPath(folder.uri, file), inFile.map(diagnosticOf));
    }
  }

  dispose(): void {
    this.collection.dispose();
  }
}

function unsavedIn(folder: Folder): Record<string, string> {
  return Object.fromEntries(
    vscode.workspace.textDocuments
      .filter(({ isDirty, uri }) => isDirty && uri.path.includes('/.taskwright/'))
      .map((document) => [
        path.posix.relative(folder.uri.path, document.uri.path),
        document.getText(),
      ]),
  );
}

function diagnosticOf({ line, message }: Mistake): vscode.Diagnostic {
  // VS Code cuts a range to its line's text.
  const diagnostic = new vscode.Diagnostic(
    new vscode.Range(line - 1, 0, line - 1, 10_000),
    message,
  );
  diagnostic.source = 'Taskwright';
  return diagnostic;
}
