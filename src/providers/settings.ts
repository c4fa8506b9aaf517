import * as vscode from 'vscode';
import { type Preferences, settingKeys, type SettingValues } from '../engine/api/client';

/** As the user wrote them. Whoever uses one checks it. */
export function settingValues(folder?: vscode.Uri): SettingValues {
  const configuration = vscode.workspace.getConfiguration('taskwright', folder);
  return Object.fromEntries(settingKeys.map((key) => [key, configuration.get(key)]));
}

export function preferencesFor(folder: vscode.Uri): Preferences {
  return {
    settings: settingValues(folder),
    trust: vscode.workspace.isTrusted ? 'trusted' : 'untrusted',
  };
}
