import type { OpenCodeEvent, SessionStepStarted } from '@opencode/client';
import type { Notice } from '../../../model/runtime';
import type { Client } from './client';
import { replyOf } from './messages';

export async function* noticesFrom(
  client: Client,
  home: string,
  signal: AbortSignal,
): AsyncIterable<Notice> {
  supplyWithResolvers();
  /** By conversation. The end of a model request does not say whose it was. */
  const requests = new Map<string, SessionStepStarted['data']>();
  for await (const event of client.api.event.subscribe({ signal })) {
    const directory = event.location?.directory ?? home;
    const changed = changedBy(event);
    if (changed) yield { kind: 'changed', at: { id: changed, directory } };
    else if (event.type === 'server.connected') yield { kind: 'reconnected' };
    else if (event.type === 'session.step.started') requests.set(event.data.sessionID, event.data);
    else if (event.type === 'session.step.ended' || event.type === 'session.step.failed') {
      const { sessionID: id, assistantMessageID } = event.data;
      const reply = replyOf({ ...requests.get(id), ...event.data, id: assistantMessageID });
      const at = { id, directory };
      yield requests.delete(id) ? { kind: 'replied', at, reply } : { kind: 'changed', at };
    }
  }
}

function changedBy(event: OpenCodeEvent): string | undefined {
  switch (event.type) {
    case 'form.created':
      return event.data.form.sessionID;
    case 'form.replied':
    case 'form.cancelled':
    case 'permission.asked':
    case 'permission.replied':
    case 'session.compaction.ended':
    case 'session.retry.scheduled':
    case 'session.execution.succeeded':
    case 'session.execution.failed':
    case 'session.execution.interrupted':
      return event.data.sessionID;
    default:
      return undefined;
  }
}

/** The client's event stream needs this standard function, which VS Code 1.100's Node 20 lacks. */
function supplyWithResolvers(): void {
  (Promise as { withResolvers?: () => object }).withResolvers ??= () => {
    let settlers = {};
    const promise = new Promise((resolve, reject) => (settlers = { resolve, reject }));
    return { promise, ...settlers };
  };
}
