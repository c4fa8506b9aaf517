import * as vscode from 'vscode';
import * as z from 'zod';
import type { MarkdownDocument, TaskView } from '../engine/api/views';
import type { Workspace } from '../providers/workspace';
import { type Html, toHtml } from './html';
import { buttons, follow, type PageAction, pageAction, runOffered } from './navigation';
import type { Page, PageContext } from './panels';
import { callsWith } from './protocol';

/** A task's report, with `conversation` one of its transcripts, or with `run` a command's output. */
const params = z.object({
  task: z.string(),
  conversation: z.string().optional(),
  run: z.int().optional(),
});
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
    key: ({ task, conversation, run }) => conversation ?? `${task} ${run}`,
    async model(shown) {
      const { title, markdown, linked = markdown } = await read(workspace, shown);
      const task = await workspace.task(shown.task);
      return {
        title,
        body: toHtml(linked, workspace.filesOf(task)),
        actions: actionsFor(task, shown),
      };
    },
    watch: ({ task }, refresh) => workspace.watch(task, refresh),
    calls: documentCalls(workspace),
  };
}

/** They need only the params, so the transcript's page has them too. */
export function markdownCalls(workspace: Workspace) {
  const call = callsWith<{ params: DocumentParams }>();
  return {
    copy: call(z.undefined(), async (_, { params: shown }) => {
      await vscode.env.clipboard.writeText((await read(workspace, shown)).markdown);
    }),
    save: call(z.undefined(), async (_, { params: shown }) => {
      const { markdown } = await read(workspace, shown);
      const defaultUri = vscode.Uri.joinPath(
        workspace.folderOf(shown.task).uri,
        shown.conversation
          ? 'conversation.md'
          : shown.run === undefined
            ? 'report.md'
            : 'output.md',
      );
      const target = await vscode.window.showSaveDialog({
        defaultUri,
        filters: { Markdown: ['md'] },
      });
      if (target) await vscode.workspace.fs.writeFile(target, Buffer.from(markdown));
    }),
  };
}

function documentCalls(workspace: Workspace) {
  return {
    ...markdownCalls(workspace),
    run: call(z.string(), async (command, { params: shown }) =>
      runOffered(actionsFor(await workspace.task(shown.task), shown), command, shown),
    ),
    openFile: call(z.string(), (file, { params: { task } }) => follow(workspace, task, file)),
  };
}

function read(
  workspace: Workspace,
  { task, conversation, run }: DocumentParams,
): Promise<MarkdownDocument> {
  const { project } = workspace.folderOf(task);
  return run === undefined ? project.document(task, conversation) : project.output(task, run);
}

function actionsFor(task: TaskView, { conversation, run }: DocumentParams): PageAction[] {
  if (run !== undefined) return [];
  if (conversation) return [pageAction('openInTerminal', 'Open in OpenCode', 'terminal')];
  const { can, asks, changedFiles, unapplied, branch, isCommitted } = task;
  const decisionOpen = asks.some(({ kind, status }) => kind === 'decision' && status === 'open');
  return [
    decisionOpen && pageAction('answer', 'Answer', 'question'),
    (changedFiles > 0 || unapplied || can.includes('commit')) && buttons.review,
    can.includes('revise') && buttons.revise,
    can.includes('allow') && buttons.allow,
    can.includes('add-tests') && buttons.addTests,
    isCommitted && can.includes('pull-request') && !branch?.pullRequest && buttons.pullRequest,
    !isCommitted && can.includes('commit') && buttons.commit,
    can.includes('apply') && buttons.apply,
    can.includes('follow-up') && buttons.followUp,
  ].filter((action) => action !== false);
}
