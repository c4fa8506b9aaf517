// Where a task's time went. It follows from the other events, so nothing of it is stored.
import type { TaskEvent } from './events';
import { conversationOf, isHeld } from './queries';
import type { Span, Task } from './task';

/** `task` has had the event applied. */
export function trackSpans(task: Task, event: TaskEvent, at: number): void {
  const running = (kind: Span['kind'], id?: string): Span | undefined => {
    const latest = task.spans.findLast((span) => span.kind === kind && span.id === id);
    return latest?.to === undefined ? latest : undefined;
  };
  const set = (isOn: boolean, kind: Span['kind'], id?: string): void => {
    const span = running(kind, id);
    if (isOn && !span) task.spans.push({ kind, id, from: at });
    if (!isOn && span) span.to = at;
  };
  const followTurn = (ref: string): void => {
    const { kind, inTurn, step } = conversationOf(task, ref);
    if (kind === 'coordinator') set(inTurn && step === undefined, kind);
  };

  switch (event.type) {
    case 'step-started':
      return void task.spans.push({ kind: 'step', id: event.key, from: at });
    case 'step-settled':
    case 'step-retired':
      return set(false, 'step', event.key);
    case 'message-queued':
      return followTurn(event.message.conversation);
    case 'turn-ended':
    case 'conversation-lost':
      return followTurn(event.ref);
    case 'request-seen':
      return set(!event.answer, 'ask', event.request.id);
    case 'decision-raised':
      return set(true, 'ask', event.decision.id);
    case 'request-closed':
    case 'decision-closed':
      return set(false, 'ask', event.id);
    case 'phase-changed':
      return set(isHeld(task), 'held');
    default:
  }
}
