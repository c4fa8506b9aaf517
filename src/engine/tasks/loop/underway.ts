// The commands and edits that have begun and are not yet recorded.

import { mayChangeThings } from '../../evidence/commands';
import { posixOf } from '../../evidence/powershell';
import type { Action } from '../../model/runtime';
import type { Save } from './saves';
import type { Slots } from './slots';

/** Who acts: a conversation, or without `ref` the engine itself, perhaps in a step's worktree. */
export type Actor = { task: string; ref?: string; step?: string; directory?: string };

export interface Underway extends Actor {
  action: Action;
  startedAt: number;
  before?: string;
  unseen?: string;
  /** Files that someone else is known to have written meanwhile, as full paths. */
  others: Set<string>;
  /** The user's saves meanwhile, by the file's path. */
  saves: Map<string, Save[]>;
  /** What others did in the same folder meanwhile. */
  beside: Underway[];
  /** The paths that it changed, once it has ended. */
  changed?: string[];
  ending?: Promise<void>;
  /** For a model's check: whether another ran beside it. */
  company?: ReturnType<Slots['watch']>;
}

export function namesItsFiles({ action }: Underway): boolean {
  return action.kind === 'edit' && action.paths !== undefined;
}

export function mayWriteAnywhere({ ref, action }: Underway): boolean {
  return (
    ref !== undefined && (action.kind === 'edit' ? !action.paths : mayChangeThings(posixOf(action)))
  );
}
