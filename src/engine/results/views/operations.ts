import { listed } from '../../base/prose';
import { operationNames, type Recovery } from '../state/operation';

export function recoveryText({ operation, outcome, left = [], cause }: Recovery): string {
  const interrupted = `${operationNames[operation]} was interrupted`;
  if (outcome === 'finished') return `${interrupted}, but is now complete.`;
  if (outcome === 'abandoned') return `${interrupted}, and could not be finished. ${cause ?? ''}`;
  return left.length > 0
    ? `${interrupted}, and has been rolled back, except for what you have changed since, which may still contain part of the change: ${listed(left)}.`
    : `${interrupted}, and has been rolled back, so it changed nothing. You can try it again.`;
}

/** `copies` hold the user's edits that could not stay in their files. */
export function mergeCancelledText(copies: string[]): string {
  return copies.length > 0
    ? `The merge is cancelled. Some of your edits were on lines that the task changed, so your versions are saved as ${listed(copies, 30)}.`
    : "The merge is cancelled, and the task's changes are out of your folder.";
}
