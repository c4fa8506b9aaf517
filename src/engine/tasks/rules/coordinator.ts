// What is sent to a task's coordinator.
import { coordinatorOf, isBriefed, isUndelivered, profileFor, unreadBy } from '../../model/queries';
import type { Message } from '../../model/task';
import * as prompts from '../../prompts/coordinator';
import type { Transaction } from './transaction';

/**
 * Returns what the user said during the coordinator's turn, and marks it as read. The caller must
 * repeat it in a tool's reply.
 */
export function takeUnheardUserMessages(tx: Transaction): string[] {
  const { news, messages } = tx.task;
  const { ref = '', steered } = coordinatorOf(tx.task) ?? {};
  const sent = messages.filter(({ conversation, isRetry }) => conversation === ref && !isRetry);
  const unread = unreadBy(tx.task, ref);
  // For a message to a step, the record says exactly whether it was read.
  const mayBeUnread = (each: Message): boolean =>
    !each.said?.step && (isUndelivered(each) || each === sent.at(-1));
  const words = [
    ...sent.filter((each) => unread.includes(each) || (steered && mayBeUnread(each))),
    ...(news.some(({ byUser }) => byUser) ? news : []),
  ];
  if (words.length === 0) return [];
  for (const { id } of unread) tx.emit({ type: 'message-read', id });
  if (steered) tx.emit({ type: 'steering-repeated', ref });
  if (news.some(({ byUser }) => byUser)) tx.emit({ type: 'news-told', inReply: true });
  return words.map(({ text }) => text);
}

/** Sends the coordinator its news and then `text`. A task with no coordinator gets a new one. */
export function tellCoordinator(
  tx: Transaction,
  text: string,
  about: Pick<Message, 'action' | 'said' | 'asksForUpdate'> = {},
): void {
  const enclosures = { ...about, attachments: tx.task.attachments };
  const known = coordinatorOf(tx.task);
  if (known && !known.gone) {
    const prompt = isBriefed(tx.task, known) ? prompts.wake : prompts.lateKickoff;
    tx.send(known.ref, prompt(tx, text), enclosures);
  } else {
    tx.send(planCoordinator(tx), prompts.kickoff(tx, text), enclosures);
  }
  tx.emit({ type: 'news-told' });
}

export function planCoordinator(tx: Transaction): string {
  const ref = tx.newId();
  const { directory } = tx.task;
  const profile = profileFor(tx.task, 'coordinator');
  tx.emit({
    type: 'conversation-planned',
    conversation: { ref, kind: 'coordinator', directory, profile, readOnly: true },
  });
  return ref;
}
