// A task's report, transcripts and command output, as a client reads them.

import { Refusal } from '../../base/errors';
import { shorten } from '../../base/prose';
import { addressOf } from '../../model/queries';
import type { Address, TranscriptEntry } from '../../model/runtime';
import type { Conversation, Task } from '../../model/task';
import { withPlaybook } from '../../playbooks';
import type { Project } from '../../project/project';
import { outputMarkdown } from '../../reports/checks';
import { reportOf } from '../../reports/report';
import {
  conversationTitle,
  type Transcript,
  transcriptMarkdown,
  transcriptOf,
} from '../../reports/transcript';
import type { MarkdownDocument } from '../views';

export async function readDocument(
  project: Project,
  id: string,
  ref: string | undefined,
): Promise<MarkdownDocument> {
  const task = project.tasks.get(id);
  if (ref === undefined) {
    const subject = withPlaybook(task);
    return {
      title: `Report: ${task.title}`,
      markdown: reportOf(subject),
      linked: reportOf(subject, { linked: true }),
    };
  }
  const { conversation, entries } = await readEntries(project, task, ref);
  const title = conversationTitle(task, conversation);
  return { title, markdown: transcriptMarkdown(title, entries) };
}

export async function readTranscript(
  project: Project,
  id: string,
  ref: string,
  latest: number | undefined,
): Promise<Transcript> {
  const { conversation, entries } = await readEntries(project, project.tasks.get(id), ref, latest);
  return transcriptOf(project.tasks.get(id), conversation, entries);
}

export function readOutput({ commands }: Task, index: number): MarkdownDocument & { text: string } {
  const run = commands[index];
  if (!run) throw new Refusal('not-found', 'This task has no such command.');
  return {
    title: `Output: ${shorten(run.command, 40)}`,
    markdown: outputMarkdown(run),
    text: run.output,
  };
}

export function begunConversation(
  task: Task,
  ref: string,
): { conversation: Conversation; address: Address } {
  const conversation = task.conversations.find((each) => each.ref === ref);
  const address = conversation && addressOf(conversation);
  if (!address) throw new Refusal('not-found', 'That conversation has not begun yet.');
  return { conversation, address };
}

async function readEntries(
  { ports, live }: Project,
  task: Task,
  ref: string,
  latest?: number,
): Promise<{ conversation: Conversation; entries: TranscriptEntry[] }> {
  const { conversation, address } = begunConversation(task, ref);
  if (conversation.gone)
    throw new Refusal('not-found', 'OpenCode does not have this conversation.');
  const entries = (await ports.runtime.transcript(address, latest)).map((entry) =>
    entry.kind === 'tool' && entry.status === 'running' && !entry.output
      ? { ...entry, output: live.outputOf({ task: task.id, ref }, entry.call) }
      : entry,
  );
  return { conversation, entries };
}
