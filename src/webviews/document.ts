import * as vscode from 'vscode';
import * as z from 'zod';
import { Refusal } from '../engine/base/errors';
import { evidenceOf } from '../engine/evidence/evidence';
import { addressOf, conversationOf, isOver, nameOf, openDecisions } from '../engine/model/queries';
import { unapplied } from '../engine/model/worktrees';
import { withPlaybook } from '../engine/playbooks';
import { reportOf } from '../engine/reports/report';
import { transcriptMarkdown } from '../engine/reports/transcript';
import type { Workspace } from '../providers/workspace';
import { type Html, toHtml } from './html';
import { openFile, type PageAction, runOffered } from './navigation';
import type { Page, PageContext } from './panels';
import { callsWith } from './protocol';

/** A task's report, or with `conversation` one of its transcripts. */
const params = z.object({ task: z.string(), conversation: z.string().optional() });
export type DocumentParams = z.infer<typeof params>;

export interface DocumentModel {
  title: string;
  body: Html;
  actions: PageAction[];
}

const call = callsWith<PageContext<DocumentParams>>();

export type DocumentCalls = ReturnType<typeof documentCalls>;

export function documentPage(
  workspace: Workspace,
): Page<DocumentParams, DocumentModel, DocumentCalls> {
  return {
    name: 'document',
    params,
    key: ({ task, conversation }) => conversation ?? task,
    async model(shown) {
      const { title, markdown } = await read(workspace, shown);
      return {
        title,
        body: toHtml(markdown, workspace.filesOf(shown.task)),
        actions: actionsFor(workspace, shown),
      };
    },
    watch: ({ task }, refresh) => workspace.watchTask(task, refresh),
    calls: documentCalls(workspace),
  };
}

function documentCalls(workspace: Workspace) {
  return {
    copy: call(z.undefined(), async (_, { params: shown }) => {
      await vscode.env.clipboard.writeText((await read(workspace, shown)).markdown);
    }),
    save: call(z.undefined(), async (_, { params: shown }) => {
      const { markdown } = await read(workspace, shown);
      const defaultUri = vscode.Uri.joinPath(
        workspace.folderOf(shown.task).uri,
        shown.conversation ? 'conversation.md' : 'report.md',
      );
      const target = await vscode.window.showSaveDialog({
        defaultUri,
        filters: { Markdown: ['md'] },
      });
      if (target) await vscode.workspace.fs.writeFile(target, Buffer.from(markdown));
    }),
    run: call(z.string(), (command, { params: shown }) =>
      runOffered(actionsFor(workspace, shown), command, shown),
    ),
    openFile: call(z.string(), (file, { params: shown }) =>
      openFile(workspace.filesOf(shown.task), file),
    ),
  };
}

async function read(
  workspace: Workspace,
  shown: DocumentParams,
): Promise<{ title: string; markdown: string }> {
  const task = workspace.task(shown.task);
  if (shown.conversation === undefined)
    return { title: `Report: ${task.title}`, markdown: reportOf(withPlaybook(task)) };
  const conversation = conversationOf(task, shown.conversation);
  const address = addressOf(conversation);
  if (!address || conversation.gone)
    throw new Refusal('not-found', 'OpenCode does not have this conversation.');
  const { local } = workspace.folderOf(task.id);
  await local.opened;
  const title = `Conversation with ${nameOf(task, conversation)}${conversation.kind === 'coordinator' ? ` of “${task.title}”` : ''}`;
  return { title, markdown: transcriptMarkdown(title, await local.openCode.transcript(address)) };
}

function actionsFor(workspace: Workspace, shown: DocumentParams): PageAction[] {
  if (shown.conversation)
    return [{ command: 'openInTerminal', label: 'Open in OpenCode', icon: 'terminal' }];
  const task = workspace.task(shown.task);
  const waiting = unapplied(task).length > 0;
  return [
    openDecisions(task).length > 0 && { command: 'answer', label: 'Answer', icon: 'question' },
    (evidenceOf(task).changes.length > 0 || waiting) && {
      command: 'reviewChanges',
      label: 'Review Changes',
      icon: 'diff-multiple',
    },
    waiting && { command: 'applyChanges', label: 'Apply…', icon: 'git-merge' },
    isOver(task) && { command: 'createFollowUp', label: 'Create Follow-up', icon: 'add' },
  ].flatMap((action) => action || []);
}
