import type {
  FormField,
  FormInfo,
  FormOption,
  PermissionRequest,
  SessionFormReplyInput,
  SessionMessageAssistantTool,
} from '@opencode/client';
import * as z from 'zod';
import type { Request } from '../../../model/runtime';

const edits = z.object({ files: z.array(z.object({ patch: z.string() })) });
const shell = z.object({ command: z.string() });

export function permissionOf(
  request: PermissionRequest,
  calls: SessionMessageAssistantTool[],
): Request {
  const { id, action, resources, save = [], metadata } = request;
  const patches = edits.safeParse(metadata).data?.files.map(({ patch }) => patch);
  const command = shell.safeParse(callBehind(request, calls)?.state.input).data?.command;
  return {
    kind: 'permission',
    id,
    action,
    targets: resources,
    detail: patches?.join('\n') ?? command,
    command,
    always: {
      patterns: save,
      reach: 'for every later task in this project, even after a restart',
      stored: true,
    },
  };
}

export function callBehind(
  { source }: PermissionRequest,
  calls: SessionMessageAssistantTool[],
): SessionMessageAssistantTool | undefined {
  return calls.findLast(({ id }) => id === source?.id);
}

export function questionOf({ id, title, fields }: FormInfo): Request {
  return {
    kind: 'question',
    id,
    questions: fields.map((field) => ({
      header: field.title ?? title,
      text: field.description ?? field.title ?? field.key,
      options: optionsOf(field).map(({ label, description }) => ({ label, description })),
      multiple: field.type === 'multiselect',
      freeText: optionsOf(field).length === 0 || ('custom' in field && field.custom === true),
    })),
  };
}

export function formAnswer(
  { fields }: FormInfo,
  choices: string[][],
): SessionFormReplyInput['answer'] {
  return Object.fromEntries(
    fields.flatMap((field, index) => {
      const values = (choices[index] ?? []).map(
        (choice) => optionsOf(field).find(({ label }) => label === choice)?.value ?? choice,
      );
      const [first] = values;
      return first === undefined ? [] : [[field.key, typed(field, first, values)]];
    }),
  );
}

/** The question tool asks only for text. A form from an MCP server can ask for more. */
function typed(
  { type }: FormField,
  first: string,
  all: string[],
): SessionFormReplyInput['answer'][string] {
  if (type === 'multiselect') return all;
  if (type === 'boolean') return first === 'true';
  return type === 'number' || type === 'integer' ? Number(first) : first;
}

function optionsOf(field: FormField): FormOption[] {
  if (field.type !== 'boolean') return ('options' in field && field.options) || [];
  return [
    { label: 'Yes', value: 'true' },
    { label: 'No', value: 'false' },
  ];
}
