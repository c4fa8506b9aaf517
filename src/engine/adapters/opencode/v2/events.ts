import type { OpenCodeEvent, SessionStepStarted } from '@opencode/client';
import type { Notice, Progress, ToolUse } from '../../../model/runtime';
import { toolUseOf } from '../tool-use';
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
  const calls: Calls = new Map();
  for await (const event of client.api.event.subscribe({ signal })) {
    const directory = event.location?.directory ?? home;
    const [id, progress] = progressIn(event, calls) ?? [];
    if (id && progress) yield { kind: 'progress', at: { id, directory }, progress };
    const changed = changedBy(event);
    if (changed) yield { kind: 'changed', at: { id: changed, directory } };
    else if (event.type === 'server.connected') yield { kind: 'reconnected' };
    else if (event.type === 'session.step.started') requests.set(event.data.sessionID, event.data);
    else if (event.type === 'session.step.ended' || event.type === 'session.step.failed') {
      const { sessionID: id, assistantMessageID } = event.data;
      const reply = replyOf({ ...requests.get(id), ...event.data, id: assistantMessageID });
      const at = { id, directory };
      const isReply = event.type === 'session.step.ended' || reply.tokens > 0;
      yield requests.delete(id) && isReply
        ? { kind: 'replied', at, reply }
        : { kind: 'changed', at };
    }
  }
}

/** Those that are under way, by conversation and id. Only a call's first event names its tool. */
type Calls = Map<string, { tool: string; input?: unknown }>;

function progressIn(event: OpenCodeEvent, calls: Calls): [id: string, Progress] | undefined {
  switch (event.type) {
    case 'session.step.started':
      return [event.data.sessionID, { kind: 'asking' }];
    case 'session.text.delta':
    case 'session.reasoning.delta':
    case 'session.tool.input.delta':
      return [event.data.sessionID, { kind: 'answering' }];
    case 'session.tool.input.started':
    case 'session.tool.called':
    case 'session.tool.progress':
      return toolProgress(event.data, 'running', calls);
    case 'session.tool.success':
      return toolProgress(event.data, 'completed', calls);
    case 'session.tool.failed':
      return toolProgress(event.data, 'failed', calls);
    default:
      return undefined;
  }
}

function toolProgress(
  data: {
    sessionID: string;
    id: string;
    name?: string;
    input?: unknown;
    metadata?: Record<string, unknown>;
  },
  status: ToolUse['status'],
  calls: Calls,
): [id: string, Progress] {
  const { sessionID, id: call, metadata } = data;
  const known = calls.get(sessionID + call);
  const [tool, input] = [data.name ?? known?.tool ?? 'a tool', data.input ?? known?.input];
  if (status === 'running') calls.set(sessionID + call, { tool, input });
  else calls.delete(sessionID + call);
  const use = toolUseOf({ call, tool, status, input, metadata, output: '' });
  return [sessionID, { kind: 'tool', use }];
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
