import * as vscode from 'vscode';
import * as z from 'zod';
import { pushCaveats } from '../engine/api/text';
import type { PullRequestOutcome, PullRequestPreview } from '../engine/api/views';
import { inform, unlinked } from '../providers/messages';
import type { Workspace } from '../providers/workspace';
import { type Html, toHtml } from './html';
import { follow } from './navigation';
import type { Page, PageContext } from './panels';
import { callsWith } from './protocol';

const params = z.object({ task: z.string() });
export type PullParams = z.infer<typeof params>;

export interface PullModel {
  title: string;
  preview: Omit<PullRequestPreview, 'body'>;
  caveats: string[];
  body: Html;
}

const call = callsWith<PageContext<PullParams>>();
export type PullCalls = ReturnType<typeof pullCalls>;

/** Shows what would be pushed. Its button is the user's confirmation. */
export function pullPage(workspace: Workspace): Page<PullParams, PullModel, PullCalls> {
  return {
    name: 'pull',
    params,
    key: ({ task }) => task,
    async model({ task }) {
      const preview = await workspace.folderOf(task).project.previewPullRequest(task);
      return {
        title: `Pull Request: ${preview.branch}`,
        preview,
        caveats: pushCaveats(preview),
        body: toHtml(preview.body, workspace.folderOf(task).status.directory, 2),
      };
    },
    watch: ({ task }, refresh) => workspace.watch(task, refresh),
    calls: pullCalls(workspace),
  };
}

function pullCalls(workspace: Workspace) {
  return {
    push: call(z.object({ tip: z.string(), title: z.string() }), async (request, page) => {
      const outcome = await workspace.act({ kind: 'pull-request', ...page.params, ...request });
      page.close();
      await announce(outcome);
    }),
    openFile: call(z.string(), (file, { params: { task } }) => follow(workspace, task, file)),
  };
}

async function announce(outcome: PullRequestOutcome): Promise<void> {
  const open = (address: string): unknown => vscode.commands.executeCommand('vscode.open', address);
  if (outcome.kind !== 'pushed') {
    const { kind, address } = outcome;
    const message = unlinked(`The pull request is ${kind}: ${address}`);
    if (await vscode.window.showInformationMessage(message, 'Open')) await open(address);
    return;
  }
  const { body, comparePage, why } = outcome;
  await vscode.env.clipboard.writeText(body);
  const next = comparePage
    ? 'Paste its body, which is on your clipboard.'
    : 'That remote is a folder, so it has no pull requests. The body is on your clipboard.';
  inform(`The branch is pushed. ${why ? `${why} ` : ''}${next}`);
  if (comparePage) await open(comparePage);
}
