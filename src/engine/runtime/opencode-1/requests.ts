import type { PermissionRequest, QuestionRequest } from '@opencode-ai/sdk/v2/client';
import type { Request } from '../runtime';
import type { Entry } from './messages';

export function permissionOf({
  id,
  permission,
  patterns,
  always,
  metadata,
}: PermissionRequest): Request {
  const detail = [metadata.diff, metadata.command].find((value) => typeof value === 'string');
  return {
    kind: 'permission',
    id,
    action: permission,
    targets: patterns,
    detail,
    always: { patterns: always, reach: 'for every task in this folder, until OpenCode restarts' },
  };
}

export function questionOf({ id, questions }: QuestionRequest): Request {
  return {
    kind: 'question',
    id,
    questions: questions.map(({ header, question, options, multiple = false, custom = true }) => ({
      header,
      text: question,
      options: options.map(({ label, description }) => ({ label, description })),
      multiple,
      freeText: custom,
    })),
  };
}

/** A request stays listed after its turn was aborted, and answering it then does nothing. */
export function isStillAsked(
  { tool }: PermissionRequest | QuestionRequest,
  entries: Entry[],
): boolean {
  const asker = entries.find(({ info }) => info.id === tool?.messageID)?.info;
  return asker?.role !== 'assistant' || asker.time.completed === undefined;
}
