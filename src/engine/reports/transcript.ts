import { paragraphs } from '../base/prose';
import type { TranscriptEntry } from '../model/runtime';
import { code, fence, plain, quoted } from './markdown';

const mostOutput = 4000;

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
      const output =
        entry.output.length > mostOutput ? `…${entry.output.slice(-mostOutput)}` : entry.output;
      return paragraphs(
        `## Tool ${code(entry.tool)}`,
        fence(entry.input),
        output.trim() && fence(output),
      );
    }
  }
}
