import { findStep, isDone, isOver, isUndelivered } from '../model/queries';
import type { Message, Said, Task } from '../model/task';

export interface SentMessage extends Said {
  id: string;
  /** Such as "the coordinator". */
  to: string;
  attachments: string[];
  /** It is `delivered` once a model has been shown it, and `waiting` for the next request until then. */
  status: 'sending' | 'waiting' | 'delivered' | 'undelivered';
  deliveredAt?: number;
}

export function sentMessagesOf(task: Task): SentMessage[] {
  return task.messages.flatMap((message) => {
    const { id, said, attachments = [], readAt } = message;
    if (!said) return [];
    const step = findStep(task, said.step);
    const to = step ? `“${step.title}”` : 'the coordinator';
    return { ...said, id, to, attachments, status: statusOf(task, message), deliveredAt: readAt };
  });
}

function statusOf(task: Task, message: Message): SentMessage['status'] {
  if (message.readAt !== undefined) return 'delivered';
  if (isUndelivered(message)) return 'sending';
  // It stays in the conversation, for whenever that goes on.
  const step = findStep(task, message.said?.step);
  const listens = !isOver(task) && !(step && isDone(step));
  return message.delivery === 'accepted' && listens ? 'waiting' : 'undelivered';
}
