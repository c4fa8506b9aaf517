import * as vscode from 'vscode';
import * as z from 'zod';
import { noPageText, paragraphs, pushCaveats, withoutComments } from '../engine/api/text';
import type { PullRequestOutcome, PullRequestPreview } from '../engine/api/views';
import { inform, invoke, unlinked } from '../providers/messages';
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
  /** The task's latest round must be committed first. */
  needsCommit: boolean;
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
      const { branch } = await workspace.task(task);
      return {
        needsCommit: branch?.needsCommit ?? false,
        title: `Pull Request: ${preview.branch}`,
        preview,
        caveats: pushCaveats(preview),
        body: toHtml(withoutComments(preview.body), workspace.folderOf(task).status.directory, 2),
      };
    },
    watch: ({ task }, refresh) => workspace.watch(task, refresh),
    calls: pullCalls(workspace),
  };
}

function pullCalls(workspace: Workspace) {
  const flag = z.boolean().optional();
  const options = { base: z.string().optional(), isDraft: flag, follows: flag, allowsLeaks: flag };
  return {
    commitFirst: call(z.undefined(), async (_, page) => {
      const { task } = page.params;
      const worktree = (await workspace.task(task)).branch?.worktree;
      page.close();
      await invoke('commitToBranch', { task, worktree, thenPush: true });
    }),
    push: call(
      z.object({ tip: z.string(), title: z.string(), ...options }),
      async (request, page) => {
        const outcome = await workspace.act({ kind: 'pull-request', ...page.params, ...request });
        page.close();
        await announce(outcome);
      },
    ),
    openFile: call(z.string(), (file, { params: { task } }) => follow(workspace, task, file)),
  };
}

async function announce(outcome: PullRequestOutcome): Promise<void> {
  const open = (address: string): unknown => vscode.commands.executeCommand('vscode.open', address);
  if (outcome.kind !== 'pushed') {
    const { kind, address } = outcome;
    const message = unlinked(
      kind === 'unchanged'
        ? `There was nothing to push to ${address}`
        : `The pull request is ${kind}: ${address}`,
    );
    if (await vscode.window.showInformationMessage(message, 'Open')) await open(address);
    return;
  }
  const { body, comparePage, repository, why } = outcome;
  await vscode.env.clipboard.writeText(body);
  const next = comparePage
    ? "Paste the pull request's description, which is on your clipboard."
    : `${noPageText(repository)} The description is on your clipboard.`;
  inform(paragraphs(`The branch is pushed. ${next}`, why));
  if (comparePage) await open(comparePage);
}
