import * as vscode from 'vscode';
import { blindModelsMean } from '../engine/api/text';
import type { StartPreview } from '../engine/api/views';
import { confirm } from '../providers/messages';
import { type Commands, onTasks, type Services, withProgress } from './registry';

interface Choice {
  agent?: string;
}

export function startCommands({ workspace, tree }: Services): Commands {
  async function start(ids: string[]): Promise<void> {
    if (ids.length === 1) ids.forEach((task) => tree.follow(task));
    /** By warning, so that tasks that were made together ask once. Nothing means "do not start". */
    const choices = new Map<string, Choice | undefined>();
    for (const task of ids) {
      const { project, tasks } = workspace.folderOf(task);
      // The second half of a double click may come when the first is done.
      const { state, can = [] } = tasks.get(task) ?? {};
      if (state === 'working' && !can.includes('start')) continue;
      const preview = await withProgress(() => project.previewStart(task));
      const key = JSON.stringify(preview);
      if (!choices.has(key)) choices.set(key, await choose(preview));
      const choice = choices.get(key);
      if (choice)
        await withProgress(() => project.act({ kind: 'start', task, agent: choice.agent }));
    }
  }
  return { startTask: onTasks(workspace, 'start', start) };
}

async function choose({
  warning,
  imageWarning,
  agents,
}: StartPreview): Promise<Choice | undefined> {
  const unseen = `${blindModelsMean} To use another model, create the task again and choose one under Options.`;
  if (imageWarning && !(await confirm(imageWarning, unseen, 'Start Anyway'))) return undefined;
  if (!warning) return {};
  const detail =
    'That agent is fine for a question or a review. To change files, the task needs another agent.';
  return vscode.window.showWarningMessage<Choice & vscode.MessageItem>(
    warning,
    { modal: true, detail },
    ...agents.slice(0, 3).map((agent) => ({ title: `Use “${agent}”`, agent })),
    { title: 'Start Anyway' },
  );
}
