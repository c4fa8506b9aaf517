import * as vscode from 'vscode';
import type { Target } from './rows';

const todo = /(?:\/\/|\/\*|#|--|<!--|;|%|^\s*\*)\W*(TODO|FIXME)\b/;

/** Offers a task for the problems under the cursor, and for a TODO comment on its line. */
export function registerQuickFixes(): vscode.Disposable {
  const kind = vscode.CodeActionKind.QuickFix;
  const action = (title: string, place: Target['place']): vscode.CodeAction => ({
    title,
    kind,
    command: { title, command: 'taskwright.createTaskFromCode', arguments: [{ place }] },
  });
  const provider: vscode.CodeActionProvider = {
    provideCodeActions(document, range, { diagnostics }) {
      if (!vscode.workspace.getWorkspaceFolder(document.uri)) return [];
      const uri = document.uri.toString();
      const problems = diagnostics.filter(
        ({ severity }) => severity <= vscode.DiagnosticSeverity.Warning,
      );
      const [, word] = todo.exec(document.lineAt(range.start).text.slice(0, 1000)) ?? [];
      const [first] = problems;
      const said = problems.map(({ source, message }) =>
        source ? `${source}: ${message}` : message,
      );
      return [
        ...(first
          ? [action('Fix with Taskwright', { uri, line: first.range.start.line, problems: said })]
          : []),
        ...(word
          ? [action(`Do This ${word} with Taskwright`, { uri, line: range.start.line })]
          : []),
      ];
    },
  };
  return vscode.languages.registerCodeActionsProvider({ scheme: 'file' }, provider, {
    providedCodeActionKinds: [kind],
  });
}
