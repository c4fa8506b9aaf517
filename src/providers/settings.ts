import * as vscode from 'vscode';
import {
  type Preferences,
  settingDefaults,
  settingKeys,
  type SettingValues,
} from '../engine/api/client';

/** As the user wrote them. Whoever uses one checks it. */
export function settingValues(folder?: vscode.Uri): SettingValues {
  const configuration = vscode.workspace.getConfiguration('taskwright', folder);
  return {
    ...Object.fromEntries(settingKeys.map((key) => [key, configuration.get(key)])),
    ...sandboxValues(configuration),
  };
}

/**
 * VS Code keeps settings in a tree, where `sandbox` is either a word or the parent of `allowWrite`. So
 * each scope is read by itself, and `sandbox.mode` says the same for a file that has `allowWrite` too.
 */
function sandboxValues(configuration: vscode.WorkspaceConfiguration): SettingValues {
  const { globalValue, workspaceValue, workspaceFolderValue } =
    configuration.inspect('sandbox') ?? {};
  const scopes = [workspaceFolderValue, workspaceValue, globalValue].map(
    (value): { mode?: unknown; allowWrite?: unknown } =>
      typeof value === 'object' && value !== null ? value : { mode: value },
  );
  const nearest = (key: 'mode' | 'allowWrite'): unknown =>
    scopes.find((scope) => scope[key] !== undefined)?.[key];
  return {
    sandbox: nearest('mode') ?? settingDefaults.sandbox,
    'sandbox.allowWrite': nearest('allowWrite') ?? [],
  };
}

export function openCodePathOf(folder: vscode.Uri): string {
  const value = settingValues(folder)['opencode.path'];
  return typeof value === 'string' ? value : '';
}

export function preferencesFor(folder: vscode.Uri): Preferences {
  return {
    settings: settingValues(folder),
    trust: vscode.workspace.isTrusted ? 'trusted' : 'untrusted',
  };
}
