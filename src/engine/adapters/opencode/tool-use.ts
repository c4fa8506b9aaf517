// What a call of one of OpenCode's tools is to a person who watches, on either generation.
import type { Todo, ToolUse } from '../../model/runtime';
import { editedFiles, editTools, shellTools } from './actions';

const others = new Map<string, [does: ToolUse['does'], field: string]>([
  ['read', ['read', 'path']],
  ['list', ['read', 'path']],
  ['grep', ['search', 'pattern']],
  ['glob', ['search', 'pattern']],
  ['websearch', ['search', 'query']],
  ['codesearch', ['search', 'query']],
  ['webfetch', ['fetch', 'url']],
  ['task', ['delegate', 'description']],
  ['subagent', ['delegate', 'description']],
  ['todowrite', ['plan', '']],
]);

const todoStatuses = new Map<unknown, Todo['status']>([
  ['in_progress', 'active'],
  ['completed', 'done'],
  ['cancelled', 'cancelled'],
]);

interface Seen extends Pick<ToolUse, 'call' | 'tool' | 'status' | 'output'> {
  input: unknown;
  metadata?: Record<string, unknown>;
}

export function toolUseOf({ input, metadata = {}, ...seen }: Seen): ToolUse {
  const fields = Object(input) as Record<string, unknown>;
  const { does, subject } = purposeOf(seen.tool, fields);
  const { exit, shellID } = metadata;
  return {
    ...seen,
    does,
    subject,
    input: JSON.stringify(input ?? {}, null, 2),
    exit: typeof exit === 'number' ? exit : undefined,
    outputId: seen.status === 'running' ? textIn(shellID) || undefined : undefined,
    diff: (does === 'edit' && diffOf(fields, metadata)) || undefined,
    todos: does === 'plan' && seen.status === 'completed' ? todosIn(fields.todos) : undefined,
  };
}

function purposeOf(
  tool: string,
  fields: Record<string, unknown>,
): Pick<ToolUse, 'does' | 'subject'> {
  if (shellTools.has(tool)) return { does: 'run', subject: textIn(fields.command) };
  if (editTools.has(tool)) return { does: 'edit', subject: editedFiles(fields).join(', ') };
  const [does = 'other', field = ''] = others.get(tool) ?? [];
  return { does, subject: textIn(fields[field] ?? (does === 'read' ? fields.filePath : '')) };
}

/** OpenCode 1 has one diff, and OpenCode 2 one for each file. Neither has any for a whole new file. */
function diffOf(fields: Record<string, unknown>, { diff, files }: Record<string, unknown>): string {
  const patches = listIn(files).map(({ patch }) => textIn(patch));
  const written = textIn(fields.content).replace(/\n$/, '');
  return textIn(diff) || patches.join('') || (written && written.replace(/^/gm, '+'));
}

function todosIn(todos: unknown): Todo[] {
  return listIn(todos).map(({ content, status }) => ({
    text: textIn(content),
    status: todoStatuses.get(status) ?? 'pending',
  }));
}

function textIn(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

function listIn(value: unknown): Record<string, unknown>[] {
  return Array.isArray(value) ? value.map((each) => Object(each) as Record<string, unknown>) : [];
}
