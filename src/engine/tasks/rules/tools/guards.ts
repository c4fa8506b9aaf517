// What the plugin asks before a model request.
import { assignedStepOf, engineDecision, isUndelivered, isUnderway } from '../../../model/queries';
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
