import type { GlobalEvent } from '@opencode-ai/sdk/v2/client';
import type { Notice, Progress } from '../../../model/runtime';
import { replyOf, useOf } from './messages';

export function noticeOf({ directory, payload }: GlobalEvent): Notice | undefined {
  const changed = (id: string): Notice => ({ kind: 'changed', at: { id, directory } });
  const doing = (id: string, progress: Progress): Notice => ({
    kind: 'progress',
    at: { id, directory },
    progress,
  });
  switch (payload.type) {
    case 'server.connected':
      return { kind: 'reconnected' };
    case 'message.updated': {
      const { info } = payload.properties;
      const reply = replyOf(info);
      if (reply) return { kind: 'replied', at: { id: info.sessionID, directory }, reply };
      const isAsking = info.role === 'assistant' && !info.time.completed && !info.finish;
      return isAsking ? doing(info.sessionID, { kind: 'asking' }) : undefined;
    }
    case 'message.part.delta':
      return doing(payload.properties.sessionID, { kind: 'answering' });
    case 'message.part.updated': {
      const { part } = payload.properties;
      return part.type === 'tool'
        ? doing(part.sessionID, { kind: 'tool', use: useOf(part) })
        : undefined;
    }
    case 'session.status':
      return payload.properties.status.type === 'busy'
        ? undefined
        : changed(payload.properties.sessionID);
    case 'permission.asked':
    case 'permission.replied':
    case 'question.asked':
    case 'question.replied':
    case 'question.rejected':
      return changed(payload.properties.sessionID);
    default:
      return undefined;
  }
}
