import * as vscode from 'vscode';
import type { TerminalProgram } from '../engine/adapters/opencode/runtime';

/** Runs one of OpenCode's own interfaces, and resolves when the user closes it. */
export function runInTerminal(
  name: string,
  cwd: string,
  { binary, args, env }: TerminalProgram,
): Promise<void> {
  const terminal = vscode.window.createTerminal({
    name,
    cwd,
    shellPath: binary,
    shellArgs: args,
    env: Object.fromEntries(Object.entries(env).map(([key, value]) => [key, value ?? null])),
    // A restored terminal would have its environment, with the server's password, saved to disk.
    isTransient: true,
    location: vscode.TerminalLocation.Editor,
  });
  terminal.show();
  return new Promise((resolve) => {
    const subscription = vscode.window.onDidCloseTerminal((closed) => {
      if (closed !== terminal) return;
      subscription.dispose();
      resolve();
    });
  });
}
