import type { Conflict } from '../../model/trees';

export function conflictText({ kind, ours, theirs }: Conflict): string {
  if (kind === 'lines') return 'you and the task changed the same lines';
  if (kind === 'in-the-way') return 'a file that git ignores is in its place';
  if (ours === null) return 'you deleted or moved it, and the task changed it';
  return theirs === null
    ? 'you changed it, and the task deleted or moved it'
    : 'you and the task both changed it';
}

export function conflictLine(conflict: Conflict): string {
  return `${conflict.path}: ${conflictText(conflict)}`;
}
