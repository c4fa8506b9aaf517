import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { logFile } from '../engine/api/client';
import { Refusal } from '../engine/api/errors';
import { paragraphs, runnerFacts } from '../engine/api/text';
import { confirm, inform, invoke } from '../providers/messages';
import { type Commands, onFolder, type Services } from './registry';

export function runnerCommands({ workspace }: Services): Commands {
  return {
    showRunnerStatus: onFolder(workspace, async ({ key, name, runner }) => {
      const status = await runner.status();
      if (!status) return inform(`No runner is running for ${name}. One starts when it is needed.`);
      const facts = runnerFacts(status, workspace.machine.hasLoginService());
      const choice = await vscode.window.showInformationMessage(
        `The runner of ${name}`,
        { modal: true, detail: facts.map(([label, value]) => `${label}: ${value}`).join('\n') },
        { title: 'Show Log', command: 'showRunnerLog' },
        { title: 'Stop Runner…', command: 'stopRunner' },
      );
      if (choice) await invoke(choice.command, { folder: key });
    }),

    stopRunner: onFolder(workspace, async ({ name, runner }) => {
      const status = await runner.status();
      if (!status) return inform(`No runner is running for ${name}.`);
      const detail = paragraphs(
        status.working && 'Running tasks are interrupted, and wait for Resume.',
        status.followedPullRequests > 0 &&
          'No pull request is followed until the runner starts again.',
        status.activeSchedules > 0 && 'Schedules do not run until the runner starts again.',
      );
      if (detail && !(await confirm(`Stop the runner of ${name}?`, detail, 'Stop Runner'))) return;
      await runner.stop();
      inform(
        'The runner has stopped. It starts again when you next use Taskwright in this folder.',
      );
    }),

    showRunnerLog: onFolder(workspace, async ({ name, root }) => {
      const file = path.join(root, logFile);
      if (!fs.existsSync(file))
        throw new Refusal('not-found', `No runner has run for ${name} yet.`);
      await vscode.window.showTextDocument(vscode.Uri.file(file));
    }),

    async runSchedulesAfterLogin() {
      const detail =
        'This adds a service for your user, which starts the runners of all folders that have active schedules. They get your PATH but none of your shell’s other variables, so sign in to OpenCode or put keys in its config.';
      if (await confirm('Run schedules after each login?', detail, 'Add the Service'))
        inform(
          `Schedules will run after you log in. The service is ${await workspace.machine.installLoginService()}`,
        );
    },

    async stopSchedulesAfterLogin() {
      inform(
        (await workspace.machine.uninstallLoginService())
          ? 'The service is removed. After a login, a folder’s schedules wait until you open it.'
          : 'There is no such service, so nothing was changed.',
      );
    },

    async installCommandLine() {
      const { file, onPath } = await workspace.machine.installCommandLine();
      const next = onPath
        ? 'Try “taskwright --help” in a terminal.'
        : `Add ${path.dirname(file)} to your PATH to use it.`;
      inform(`The command is installed as ${file}. ${next}`);
    },
  };
}
