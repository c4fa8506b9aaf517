import * as vscode from 'vscode';
import { failureOf, type UnavailableCause } from '../engine/api/errors';
import type { Target } from './rows';

export interface Remedy extends vscode.MessageItem {
  command: string;
}

const install = { title: 'How to Install', command: 'taskwright.installOpenCode' };
const choosePath = { title: 'Set the Path', command: 'taskwright.setOpenCodePath' };
const tryAgain = { title: 'Try Again', command: 'taskwright.restartOpenCode' };
const showLog = { title: 'Show Log', command: 'taskwright.showLog' };

export const causes: Record<UnavailableCause, { title: string; remedies: Remedy[] }> = {
  'not-installed': {
    title: 'OpenCode is not installed',
    remedies: [install, choosePath, tryAgain],
  },
  'unsupported-version': {
    title: 'Unsupported OpenCode version',
    remedies: [install, choosePath, tryAgain],
  },
  'failed-to-start': {
    title: 'OpenCode failed to start',
    remedies: [showLog, choosePath, tryAgain],
  },
  'plugin-not-loaded': { title: 'The plugin did not load', remedies: [showLog, tryAgain] },
  'no-model': {
    title: 'No model is configured',
    remedies: [{ title: 'Sign In', command: 'taskwright.signIn' }, tryAgain],
  },
  untrusted: {
    title: 'This workspace is not trusted',
    remedies: [{ title: 'Manage Trust', command: 'workbench.trust.manage' }],
  },
};

export function remediesFor(code: string): Remedy[] {
  if (code === 'limit-reached') return [{ title: 'Show Usage', command: 'taskwright.showUsage' }];
  if (code === 'runner-lost') return [{ title: 'Show Log', command: 'taskwright.showRunnerLog' }];
  return Object.entries(causes).find(([cause]) => cause === code)?.[1].remedies ?? [];
}

/** Notifications and progress titles turn `[text](command:…)` into a link that runs the command. */
export function unlinked(text: string): string {
  return text.replaceAll('](', ']\u200b(');
}

/** Quick picks and the status bar turn `$(name)` into an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll('$(', '$\u200b(');
}

export async function showError(error: unknown): Promise<void> {
  const { code, message } = failureOf(error);
  const remedy = await vscode.window.showErrorMessage(
    unlinked(message.replaceAll('\n- ', ' ')),
    ...remediesFor(code),
  );
  if (remedy) await vscode.commands.executeCommand(remedy.command);
}

export function inform(message: string): void {
  void vscode.window.showInformationMessage(unlinked(message));
}

/** Runs one of this extension's commands. `command` is its id without `taskwright.`. */
export async function invoke(command: string, target?: Target): Promise<void> {
  await vscode.commands.executeCommand(`taskwright.${command}`, target);
}

export async function offer(
  message: string,
  button: string,
  command: string,
  target: Target,
): Promise<void> {
  if (await vscode.window.showInformationMessage(unlinked(message), button))
    await invoke(command, target);
}

/** Shows a notification while `work` runs. With `cancel`, the notification has a Cancel button. */
export async function withNotification<T>(
  title: string,
  work: (progress: vscode.Progress<{ message: string }>) => Promise<T>,
  cancel?: () => unknown,
): Promise<T> {
  const location = vscode.ProgressLocation.Notification;
  const options = { location, title: unlinked(title), cancellable: cancel !== undefined };
  return vscode.window.withProgress(options, (progress, token) => {
    if (cancel) token.onCancellationRequested(cancel);
    return work(progress);
  });
}

/** Returns undefined if the user cancels. */
export async function pickOne<T>(
  choices: T[],
  placeHolder: string,
  describe: (choice: T) => [label: string, description: string, detail?: string],
): Promise<T | undefined> {
  const items = choices.map((choice) => {
    const [label, description, detail] = describe(choice);
    return { choice, label: withoutIcons(label), description, detail };
  });
  return (await vscode.window.showQuickPick(items, { placeHolder }))?.choice;
}

/** Hands what the user types to `use`. If that is refused it asks again, with the reason and the same text. */
export async function askFor(
  box: vscode.InputBoxOptions,
  use: (text: string) => unknown,
  cancel?: vscode.CancellationToken,
): Promise<void> {
  const value = await vscode.window.showInputBox({ ...box, ignoreFocusOut: true }, cancel);
  try {
    if (value !== undefined) await use(value);
  } catch (error) {
    await askFor({ ...box, value, prompt: unlinked(failureOf(error).message) }, use, cancel);
  }
}

export async function confirm(question: string, detail: string, button: string): Promise<boolean> {
  return (
    (await vscode.window.showWarningMessage(question, { modal: true, detail }, button)) !==
    undefined
  );
}
