// An operation changes the user's folder, repository or remote. It is in the journal before any of
// that happens, so that a runner which finds one unfinished can finish it or roll it back.

import type { AllowedDeletion } from '../../model/evidence';
import type { Change, Conflict, StoredChange, Version } from '../../model/trees';
import type { Fate } from './landing';
import type { Destination, Inclusion } from './result';

export type Operation = FileOperation | CommitOperation | PushOperation;

export type FileOperation = FileIntent & { id: string; changes: StoredChange[] };

/** Why the files are being changed, and so what is recorded once they all are. */
export type FileIntent =
  | ({ kind: 'apply'; worktree: string; result: string } & ApplyFacts)
  | { kind: 'merge-by-hand'; worktree: string; result: string; conflicts: Conflict[] }
  | { kind: 'land'; fates: Fate[] }
  | { kind: 'take-side'; path: string; version: Version }
  | { kind: 'cancel-merge' | 'undo' | 'redo' };

export interface ApplyFacts {
  /** The result is arriving by itself, so it still waits for the user's review. */
  unattended?: true;
  unchecked?: string[];
  manifests?: string[];
  /** For a task that is not over: its changes so far. */
  work?: Change[];
  /** For a task that is not over: the deletions of the user's uncommitted lines to which they agree. */
  deletes?: AllowedDeletion[];
}

export interface CommitOperation {
  kind: 'commit';
  id: string;
  worktree?: string;
  name: string;
  /** The branch's tip when the operation began, if there was such a branch. */
  before?: string;
  message: string;
  inclusion?: Inclusion;
  keepsCommits?: boolean;
  /** The result is arriving by itself, so it still waits for the user's review. */
  unattended?: true;
}

export interface PushOperation {
  kind: 'push';
  id: string;
  branch: string;
  tip: string;
  to: Destination;
  /** The pull request to open, unless the branch has one already. */
  title: string;
  body: string;
  isDraft?: boolean;
  /** The user gives or withdraws their consent to following. */
  follows?: boolean;
}

/** What became of an operation that was interrupted. */
export interface Recovery {
  operation: Operation['kind'];
  outcome: 'finished' | 'rolled-back' | 'abandoned';
  /** The files or the branch that a rollback left alone, because the user has changed them since. */
  left?: string[];
  /** Why a push could not be finished. */
  cause?: string;
}

export function isWritingFiles({ operation }: { operation?: Operation }): boolean {
  return operation !== undefined && 'changes' in operation;
}

export const operationNames: Record<Operation['kind'], string> = {
  apply: 'Apply',
  land: 'Land',
  'merge-by-hand': 'Resolve by Hand',
  'take-side': 'Taking one side of a conflict',
  'cancel-merge': 'Cancel Merge',
  undo: 'Undo',
  redo: 'Redo',
  commit: 'Commit',
  push: 'Push',
};
