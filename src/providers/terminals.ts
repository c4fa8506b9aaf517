import * as vscode from 'vscode';
import { snapCorrections } from '../engine/api/client';
import type { ProjectApi } from '../engine/api/project';
import type { Terminal } from '../engine/api/views';

/** Runs one of OpenCode's own interfaces, and resolves when the user has closed it. */
export async function runInTerminal(
  name: string,
  project: ProjectApi,
  terminal: Terminal,
): Promise<void> {
  try {
    await run(name, terminal);
  } finally {
    await project.act({ kind: 'close-terminal', id: terminal.id });
  }
}

async function run(name: string, { directory, binary, args, env }: Terminal): Promise<void> {
  const terminal = vscode.window.createTerminal({
    name,
    cwd: directory,
    shellPath: binary,
    shellArgs: args,
    // OpenCode must look for its login and its conversations where the runner's server does.
    env: { ...snapCorrections(process.env), ...env },
    // A restored terminal would have its environment, with the server's password, saved to disk.
    isTransient: true,
    location: vscode.TerminalLocation.Editor,
  });
  terminal.show();
  await new Promise<void>((resolve) => {
    const subscription = vscode.window.onDidCloseTerminal((closed) => {
      if (closed !== terminal) return;
      subscription.dispose();
      resolve();
    });
  });
}
