import stripAnsi from 'strip-ansi';
import { paragraphs } from '../base/prose';
import { nameOf } from '../model/queries';
import type { Todo, ToolUse, TranscriptEntry } from '../model/runtime';
import type { Conversation, Task } from '../model/task';
import { describeUse, fromFolder } from './activity';
import { code, fence, plain, quoted } from './markdown';

export interface Transcript {
  title: string;
  /** What its paths are from. */
  directory: string;
  lines: TranscriptLine[];
}

/** The lines of one message share its `message`. */
export type TranscriptLine = { message: string } & (
  | { kind: 'prompt' | 'reply' | 'error'; text: string }
  | { kind: 'said'; by: string; text: string; attachments: string[] }
  | ({ kind: 'tool' } & ToolLine)
);

export interface ToolLine extends Pick<ToolUse, 'does' | 'status' | 'exit' | 'output' | 'diff'> {
  verb: string;
  subject: string;
  /** Its arguments, where nothing else shows them. */
  input?: string;
  todos?: Todo[];
}

const mostOutput = 4000;
const mostDiff = 20_000;

export function conversationTitle(task: Task, conversation: Conversation): string {
  const whose = conversation.kind === 'coordinator' ? ` of “${task.title}”` : '';
  return `Conversation with ${nameOf(task, conversation)}${whose}`;
}

export function transcriptOf(
  task: Task,
  conversation: Conversation,
  entries: TranscriptEntry[],
): Transcript {
  const { directory, kind } = conversation;
  const sent = new Map(task.messages.map((message) => [message.id, message]));
  const lines = entries.map((entry): TranscriptLine => {
    const common = { message: entry.id };
    if (entry.kind === 'tool') return { ...common, kind: 'tool', ...toolLineOf(entry, directory) };
    const text = fromFolder(entry.text, directory);
    if (entry.kind !== 'user')
      return { ...common, kind: entry.kind === 'error' ? 'error' : 'reply', text };
    const own = sent.get(entry.sentAs ?? '');
    if (own && !own.said) return { ...common, kind: 'prompt', text };
    const others = kind === 'helper' ? 'Its parent' : 'You';
    return {
      ...common,
      kind: 'said',
      by: own?.said?.by === 'coordinator' ? 'The coordinator' : others,
      text: own?.said?.text ?? text,
      attachments: own?.attachments ?? [],
    };
  });
  return { title: conversationTitle(task, conversation), directory, lines };
}

function toolLineOf(use: ToolUse, directory: string): ToolLine {
  const { does, status, exit, todos, diff } = use;
  const output = fromFolder(stripAnsi(use.output), directory);
  // A command's end says how it went. Anything else is read from its start.
  const shown = does === 'run' ? endOf(output) : startOf(output, mostOutput);
  const isExplained = status !== 'failed' && (diff ?? todos) !== undefined;
  return {
    ...{ does, status, exit, todos, ...describeUse(use, directory) },
    output: isExplained ? '' : shown,
    diff: diff && startOf(withoutFileHeads(fromFolder(diff, directory)), mostDiff),
    input: does === 'other' && use.input !== '{}' ? startOf(use.input, mostOutput) : undefined,
  };
}

/** The line names the file already, unless there are several. */
function withoutFileHeads(diff: string): string {
  const head = /^Index: (.*)\n=+\n--- .*\n\+\+\+ .*\n/gm;
  return diff.replace(head, (diff.match(head)?.length ?? 0) > 1 ? '$1\n' : '').trimEnd();
}

function startOf(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

function endOf(output: string): string {
  return output.length > mostOutput ? `…${output.slice(-mostOutput)}` : output;
}

export function transcriptMarkdown(title: string, entries: TranscriptEntry[]): string {
  return `${paragraphs(`# ${plain(title)}`, ...entries.map(entryMarkdown), entries.length === 0 && 'Nothing has been said yet.')}\n`;
}

function entryMarkdown(entry: TranscriptEntry): string {
  switch (entry.kind) {
    case 'user':
      return paragraphs('## Message', fence(entry.text));
    case 'assistant':
      return paragraphs('## Reply', quoted(entry.text));
    case 'error':
      return paragraphs('## Error', plain(entry.text));
    case 'tool': {
      const output = endOf(entry.output);
      return paragraphs(
        `## Tool ${code(entry.tool)}`,
        fence(entry.input),
        output.trim() && fence(output),
      );
    }
  }
}
