import * as vscode from 'vscode';
import * as z from 'zod';
import type { Workspace } from '../providers/workspace';
import { openFile, runOffered } from './navigation';
import { actionsOf, type OverviewModel, overviewOf } from './overview-model';
import type { Page, PageContext } from './panels';
import { callsWith } from './protocol';

const params = z.object({ task: z.string(), step: z.string().optional() });
export type OverviewParams = z.infer<typeof params>;

const call = callsWith<PageContext<OverviewParams>>();

export type OverviewCalls = ReturnType<typeof overviewCalls>;

export function overviewPage(
  workspace: Workspace,
): Page<OverviewParams, OverviewModel, OverviewCalls> {
  return {
    name: 'overview',
    params,
    key: ({ task }) => task,
    model: ({ task, step }) =>
      overviewOf(workspace.task(task), {
        owned: !workspace.folderOf(task).local.shared,
        files: workspace.filesOf(task),
        selected: step,
      }),
    watch: ({ task }, refresh) => workspace.watchTask(task, refresh),
    calls: overviewCalls(workspace),
  };
}

function overviewCalls(workspace: Workspace) {
  const run = async (command: string, target: object): Promise<void> => {
    await vscode.commands.executeCommand(`taskwright.${command}`, target);
  };
  return {
    select: call(z.string().optional(), (step, page) =>
      page.navigate({ task: page.params.task, step }),
    ),
    run: call(z.string(), (command, { params: { task } }) => {
      return runOffered(
        actionsOf(workspace.task(task), !workspace.folderOf(task).local.shared),
        command,
        { task },
      );
    }),
    worktree: call(
      z.object({
        command: z.enum(['reviewChanges', 'applyChanges', 'discardChanges']),
        worktree: z.string(),
      }),
      ({ command, worktree }, { params: { task } }) => run(command, { task, worktree }),
    ),
    answer: call(z.string(), (ask, { params: { task } }) => run('answer', { task, ask })),
    openStepConversation: call(z.undefined(), (_, page) => run('openConversation', page.params)),
    openOrigin: call(z.undefined(), async (_, { params: { task } }) => {
      const { origin } = workspace.task(task);
      if (origin?.kind === 'follow-up') await run('openOverview', { task: origin.task });
    }),
    openFile: call(z.string(), (file, { params: { task } }) =>
      openFile(workspace.filesOf(task), file),
    ),
  };
}
