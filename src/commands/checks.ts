import * as vscode from 'vscode';
import { Refusal } from '../engine/api/errors';
import type { ProjectApi } from '../engine/api/project';
import { checkLine, paragraphs } from '../engine/api/text';
import type { CheckResult } from '../engine/api/views';
import { unlinked, withNotification, withoutIcons } from '../providers/messages';
import { type Commands, onFolder, type Services } from './registry';

export function checkCommands({ workspace }: Services): Commands {
  let channel: vscode.OutputChannel | undefined;

  async function show(results: CheckResult[]): Promise<void> {
    const output = (channel ??= vscode.window.createOutputChannel('Taskwright Checks'));
    output.replace(
      paragraphs(
        ...results.map((result) => `── ${result.command} ──\n${result.output.trimEnd()}`),
        results
          .flatMap((result) => [checkLine(result), ...result.failing.map((name) => `  ✖ ${name}`)])
          .join('\n'),
      ),
    );
    const failed = results.some(({ verdict }) => verdict !== 'passed' && verdict !== 'cut');
    const message = unlinked(`${results.map(checkLine).join('; ')}.`);
    const tell = failed ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
    if (await tell(message, 'Show Output')) output.show();
  }

  return {
    runChecks: onFolder(workspace, async ({ project }) => {
      if (!vscode.workspace.isTrusted)
        throw new Refusal(
          'not-allowed',
          "Trust this workspace first, because checks run the project's code.",
        );
      if (!(await confirmChecks(project))) return;
      const results = await withNotification(
        'Running checks',
        (progress) => {
          const unsubscribe = project.subscribe((change) => {
            if (change.kind !== 'check-progress') return;
            const { command, done, all } = change.progress;
            progress.report({ message: unlinked(`${command} (${done + 1} of ${all})`) });
          });
          return project.act({ kind: 'run-checks' }).finally(unsubscribe);
        },
        () => project.act({ kind: 'cancel-checks' }),
      );
      void show(results);
    }),
  };
}

/** The first time, the user can untick any of the proposed checks. */
async function confirmChecks(project: ProjectApi): Promise<boolean> {
  const { checks, confirmed } = await project.checkChoices();
  const needsAsking = checks.length > 0 && (!confirmed || checks.every(({ ticked }) => !ticked));
  if (!needsAsking) return true;
  const picked = await vscode.window.showQuickPick(
    checks.map(({ command }) => ({ command, label: withoutIcons(command), picked: true })),
    {
      title: 'Which are this project’s checks?',
      placeHolder: 'The checks that you choose run now, and new tasks use them',
      canPickMany: true,
    },
  );
  if (!picked?.length) return false;
  await project.act({ kind: 'remember-checks', checks: picked.map(({ command }) => command) });
  return true;
}
