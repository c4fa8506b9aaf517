// What the plugin's hooks ask before a model request or an edit.
import { Refusal } from '../../../base/errors';
import {
  assignedStepOf,
  conversationOf,
  engineDecision,
  isUndelivered,
  isUnderway,
  mayEdit,
} from '../../../model/queries';
import type { Conversation, Task } from '../../../model/task';

/** Whether a conversation may make its next model request. */
export function mayAskModel(task: Task, principal: Conversation): boolean {
  if (principal.finished || principal.wait?.stage === 'held') return false;
  // The user may go on talking in a finished task's conversations.
  if (task.phase.kind === 'ready') return !task.halts.some(isUndelivered);
  if (!isUnderway(task)) return false;
  const asker = engineDecision(task)?.asker;
  if (asker?.kind !== 'engine') return true;
  return asker.cause !== 'budget' && assignedStepOf(task, principal) !== undefined;
}

/** OpenCode takes the edit tools away with the next message, and a turn can outlast its step. */
export function requireMayEdit(task: Task, ref: string): void {
  if (!mayEdit(task, conversationOf(task, ref)))
    throw new Refusal('not-allowed', 'Permission denied: files change only in a step that writes.');
}
