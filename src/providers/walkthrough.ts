import * as vscode from 'vscode';
import type { TaskRow } from '../engine/api/views';
import { openCodePathOf } from './settings';
import type { Workspace } from './workspace';

/** VS Code ticks a step by its context only once, and never takes that back by itself. */
export function tickOpenCode(works: boolean): void {
  const { executeCommand } = vscode.commands;
  const mark = works ? 'welcome.markStepComplete' : 'welcome.markStepIncomplete';
  void executeCommand('setContext', 'taskwright.openCodeWorks', works);
  void executeCommand(mark, 'taskwright.taskwright#start#opencode');
}

/** Keeps the walkthrough's ticks true to the tasks, to OpenCode's state, and to the path that is set. */
export function followWalkthrough(workspace: Workspace): vscode.Disposable {
  const reached = new Set<string>();
  function reach(key: string, isReached: (row: TaskRow) => boolean): void {
    if (reached.has(key) || !workspace.taskRows().some(isReached)) return;
    reached.add(key);
    void vscode.commands.executeCommand('setContext', key, true);
  }
  let latest = 0;
  async function tryPaths(): Promise<void> {
    const turn = ++latest;
    const found = await Promise.allSettled(
      workspace.folders.map(({ uri }) => workspace.machine.findOpenCode(openCodePathOf(uri))),
    );
    if (turn === latest) tickOpenCode(found.some(({ status }) => status === 'fulfilled'));
  }
  return vscode.Disposable.from(
    workspace.onDidChange((change) => {
      reach('taskwright.hasTask', () => true);
      reach('taskwright.hasStartedTask', ({ state }) => state !== 'prepared');
      const kind = change.kind === 'status' && change.status.openCode.kind;
      if (kind === 'running' || kind === 'unavailable') tickOpenCode(kind === 'running');
    }),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration('taskwright.opencode.path') && vscode.workspace.isTrusted)
        void tryPaths();
    }),
  );
}
