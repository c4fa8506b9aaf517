import * as vscode from 'vscode';

export const warningBackground = new vscode.ThemeColor('statusBarItem.warningBackground');

export function statusItem(id: string, name: string, command: string): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem(
    `taskwright.${id}`,
    vscode.StatusBarAlignment.Left,
  );
  return Object.assign(item, { name, tooltip: name, command });
}

export function setStatus(item: vscode.StatusBarItem, amount: number, text: string): void {
  item.text = text;
  if (amount > 0) item.show();
  else item.hide();
}
