import { throttle } from 'lodash-es';
import * as vscode from 'vscode';
import * as z from 'zod';
import { messageOf } from '../engine/api/errors';
import type { Activity, TranscriptLine } from '../engine/api/views';
import { invoke } from '../providers/messages';
import type { Workspace } from '../providers/workspace';
import { markdownCalls } from './document';
import { findFile, type Html, toHtml } from './html';
import { messagingCalls, type Recipient, recipientsOf } from './messaging';
import { openFile } from './navigation';
import type { Outlet, Page, PageContext } from './panels';
import { callsWith } from './protocol';

const params = z.object({ task: z.string(), conversation: z.string() });
export type TranscriptParams = z.infer<typeof params>;

/** `opens` says that a tool's subject is a file that is still there. */
export type Line = TranscriptLine & { html?: Html; opens?: boolean };

export interface TranscriptModel {
  title: string;
  lines: Line[];
  /** Its last messages as they are now. They overlap those that the page has. */
  recent?: Line[];
  /** One at most. */
  live: Activity[];
  /** Whoever it is with, while they take a message. */
  recipients: Recipient[];
}

const recentMessages = 30;
const followMs = 500;

const call = callsWith<PageContext<TranscriptParams>>();
export type TranscriptCalls = ReturnType<typeof transcriptCalls>;

export function transcriptPage(
  workspace: Workspace,
): Page<TranscriptParams, TranscriptModel, TranscriptCalls> {
  return {
    name: 'transcript',
    params,
    key: ({ conversation }) => conversation,
    model: (shown) => read(workspace, shown),
    stream: (shown, outlet) => followAlong(workspace, shown, outlet),
    calls: transcriptCalls(workspace),
  };
}

async function read(
  workspace: Workspace,
  { task: id, conversation }: TranscriptParams,
  latest?: number,
): Promise<TranscriptModel> {
  const { project, live } = workspace.folderOf(id);
  const [task, transcript] = await Promise.all([
    project.task(id),
    project.transcript(id, conversation, latest),
  ]);
  const files = workspace.filesOf({ id, directory: transcript.directory });
  const conversationOf = ({ step }: Recipient): string | undefined =>
    step === undefined
      ? task.coordinator
      : task.steps.find(({ key }) => key === step)?.conversation;
  return {
    title: transcript.title,
    lines: transcript.lines.map((line) => {
      // In a quote, a model's headings stay out of the page's outline.
      if (line.kind === 'reply')
        return { ...line, html: toHtml(line.text.replace(/^/gm, '> '), files) };
      const namesFile = line.kind === 'tool' && (line.does === 'edit' || line.does === 'read');
      return namesFile ? { ...line, opens: findFile(files, line.subject) !== undefined } : line;
    }),
    live: (live.get(id) ?? []).filter((each) => each.conversation === conversation),
    recipients: recipientsOf(task).filter((each) => conversationOf(each) === conversation),
  };
}

/** Only the end is read again, so that a long conversation costs no more than a short one. */
function followAlong(
  workspace: Workspace,
  shown: TranscriptParams,
  outlet: Outlet<TranscriptModel>,
): vscode.Disposable {
  let latest = 0;
  const look = async (): Promise<void> => {
    const turn = ++latest;
    const { lines: recent, live, recipients } = await read(workspace, shown, recentMessages);
    if (turn === latest) outlet.push({ recent, live, recipients });
  };
  const lookSoon = throttle(
    () =>
      void (
        outlet.isVisible() && look().catch((error: unknown) => workspace.log.warn(messageOf(error)))
      ),
    followMs,
    { leading: false },
  );
  return vscode.Disposable.from(
    workspace.watch(shown.task, lookSoon),
    workspace.watchLive(shown.task, lookSoon),
    { dispose: () => lookSoon.cancel() },
  );
}

function transcriptCalls(workspace: Workspace) {
  return {
    ...markdownCalls(workspace),
    ...messagingCalls(workspace),
    reload: call(z.undefined(), (_, page) => page.refresh()),
    openInTerminal: call(z.undefined(), (_, page) => invoke('openInTerminal', page.params)),
    openFile: call(z.string(), async (file, { params: { task: id, conversation } }) => {
      const { directory } = await workspace.folderOf(id).project.transcript(id, conversation, 1);
      await openFile(workspace.filesOf({ id, directory }), file);
    }),
  };
}
