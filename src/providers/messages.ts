import * as vscode from 'vscode';
import { messageOf, Unavailable, type UnavailableCause } from '../engine/base/errors';
import type { Target } from './rows';

export interface Remedy {
  label: string;
  command: string;
}

const install = { label: 'How to Install', command: 'taskwright.installOpenCode' };
const choosePath = { label: 'Set the Path', command: 'taskwright.setOpenCodePath' };
const tryAgain = { label: 'Try Again', command: 'taskwright.restartOpenCode' };
const showLog = { label: 'Show Log', command: 'taskwright.showLog' };

export const causes: Record<UnavailableCause, { title: string; remedies: Remedy[] }> = {
  'not-installed': {
    title: 'OpenCode is not installed',
    remedies: [install, choosePath, tryAgain],
  },
  'unsupported-version': {
    title: 'Unsupported OpenCode version',
    remedies: [install, choosePath, tryAgain],
  },
  'failed-to-start': { title: 'OpenCode failed to start', remedies: [showLog, tryAgain] },
  'plugin-not-loaded': { title: 'The plugin did not load', remedies: [showLog, tryAgain] },
  'no-model': {
    title: 'No model is configured',
    remedies: [{ label: 'Sign In', command: 'taskwright.signIn' }, tryAgain],
  },
  untrusted: {
    title: 'This workspace is not trusted',
    remedies: [{ label: 'Manage Trust', command: 'workbench.trust.manage' }],
  },
};

/** Notifications and progress titles turn `[text](command:…)` into a link that runs the command. */
export function unlinked(text: string): string {
  return text.replaceAll('](', ']\u200b(');
}

/** Quick picks and the status bar turn `$(name)` into an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll('$(', '$\u200b(');
}

export async function showError(error: unknown): Promise<void> {
  const remedies = error instanceof Unavailable ? causes[error.code].remedies : [];
  const message = unlinked(messageOf(error).replaceAll('\n- ', ' '));
  const chosen = await vscode.window.showErrorMessage(
    message,
    ...remedies.map(({ label }) => label),
  );
  const remedy = remedies.find(({ label }) => label === chosen);
  if (remedy) await vscode.commands.executeCommand(remedy.command);
}

export async function offer(
  message: string,
  button: string,
  command: string,
  target: Target,
): Promise<void> {
  if (await vscode.window.showInformationMessage(unlinked(message), button)) {
    await vscode.commands.executeCommand(command, target);
  }
}

export async function confirm(
  question: string,
  detail: string,
  ...buttons: string[]
): Promise<string | undefined> {
  return vscode.window.showWarningMessage(question, { modal: true, detail }, ...buttons);
}
