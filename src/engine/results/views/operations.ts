import { listed } from '../../base/prose';
import type { Operation, Recovery } from '../state/operation';

export const operationNames: Record<Operation['kind'], string> = {
  apply: 'Apply',
  'merge-by-hand': 'Resolve by Hand',
  'take-side': 'Taking one side of a conflict',
  'cancel-merge': 'Cancel Merge',
  undo: 'Undo',
  redo: 'Redo',
  commit: 'Commit',
  push: 'Push',
};

export function recoveryText({ operation, outcome, left = [], cause }: Recovery): string {
  const interrupted = `${operationNames[operation]} was interrupted`;
  if (outcome === 'finished') return `${interrupted}, and has been finished.`;
  if (outcome === 'abandoned') return `${interrupted}, and could not be finished. ${cause ?? ''}`;
  return left.length > 0
    ? `${interrupted}, and has been rolled back, except for what you have changed since: ${listed(left)}.`
    : `${interrupted}, and has been rolled back, so it changed nothing. You can try it again.`;
}
