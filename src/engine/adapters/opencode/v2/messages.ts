import type {
  AgentID,
  ModelRef,
  SessionMessageAssistant,
  SessionMessageAssistantTool,
  SessionMessageInfo,
  SessionStructuredError,
  TokenUsageInfo,
} from '@opencode/client';
import type {
  Asking,
  Ending,
  PastAction,
  Reply,
  Retry,
  ToolUse,
  TranscriptEntry,
} from '../../../model/runtime';
import { actionOf, endAction } from '../actions';
import { sentAsOf } from '../adapter';
import { describeFault, type Fault, redact } from '../faults';
import { toolUseOf } from '../tool-use';

/** For a conversation that is idle. OpenCode also records a success for a turn that ran nothing. */
export function endingOf(messages: SessionMessageInfo[]): Ending {
  const { replies, end } = turnIn(messages);
  const last = replies.at(-1);
  if (end?.outcome === 'interrupted') return { kind: 'aborted' };
  const fault = end && faultIn(messages);
  if (fault) return { kind: 'failed', cause: describeFault(fault) };
  if (!end || last?.time.completed === undefined || last.error) return { kind: 'cut' };
  return { kind: 'answered', text: replies.map(joinTextParts).findLast(Boolean) ?? '' };
}

/** Why the latest turn has failed, or why OpenCode is about to ask again. */
export function faultIn(messages: SessionMessageInfo[]): Fault | undefined {
  const { replies, end } = turnIn(messages);
  const last = replies.at(-1);
  if (!end) return last?.retry && faultOf(last.retry.error);
  return end.outcome === 'failed' ? faultOf(end.error ?? last?.error) : undefined;
}

/** For a conversation that is busy. A reply is stored only with its first word, and no call runs before its last. */
export function askingIn(messages: SessionMessageInfo[]): Omit<Asking, 'provider'> | undefined {
  const calls = toolCallsIn(turnIn(messages).replies.slice(-1)).map(({ state }) => state.status);
  return calls.includes('running') ? undefined : { isWritingCall: false };
}

function turnIn(messages: SessionMessageInfo[]): {
  replies: SessionMessageAssistant[];
  end?: Extract<SessionMessageInfo, { type: 'idle' }>;
} {
  const turn = messages.slice(messages.findLastIndex(({ type }) => type === 'user') + 1);
  const replies = turn.filter((message) => message.type === 'assistant');
  const last = replies.at(-1);
  const end = turn.slice(last ? turn.indexOf(last) : 0).find((message) => message.type === 'idle');
  return { replies, end };
}

export function retryOf(messages: SessionMessageInfo[]): Retry | undefined {
  const retry = turnIn(messages).replies.at(-1)?.retry;
  // OpenCode numbers the attempt to come, and the port the one that failed.
  return (
    retry && { attempt: retry.attempt - 1, reason: redact(retry.error.message), nextAt: retry.at }
  );
}

export function repliesIn(messages: SessionMessageInfo[]): Reply[] {
  return messages.flatMap((message) => {
    if (message.type === 'compaction' && message.status === 'completed')
      return { ...replyOf(message), compaction: true };
    if (message.type !== 'assistant' || message.time.completed === undefined) return [];
    const reply = replyOf(message);
    const hasFailed = message.error ?? message.retry ?? !message.finish;
    return hasFailed && reply.tokens === 0 ? [] : reply;
  });
}

export function replyOf(request: {
  id: string;
  agent?: AgentID;
  model?: ModelRef;
  cost?: number;
  tokens?: TokenUsageInfo;
}): Reply {
  const { id, agent, model, cost = 0, tokens } = request;
  return {
    id,
    profile: {
      agent,
      model: model && `${model.providerID}/${model.id}`,
      variant: model?.variant === 'default' ? undefined : model?.variant,
    },
    cost,
    tokens: tokens
      ? tokens.input + tokens.output + tokens.reasoning + tokens.cache.read + tokens.cache.write
      : 0,
    cached: tokens?.cache.read || undefined,
    compaction: false,
  };
}

export function toolCallsIn(messages: SessionMessageInfo[]): SessionMessageAssistantTool[] {
  return messages.flatMap((message) =>
    message.type === 'assistant' ? message.content.filter((part) => part.type === 'tool') : [],
  );
}

export function actionsIn(messages: SessionMessageInfo[], directory: string): PastAction[] {
  return toolCallsIn(messages).flatMap((call): PastAction[] => {
    const { id, name, state, time } = call;
    if (state.status !== 'completed' && state.status !== 'error') return [];
    const action = actionOf(name, id, state.input, directory);
    const times = { startedAt: time.ran ?? time.created, endedAt: time.completed ?? time.created };
    const error = state.status === 'error' ? state.error.message : undefined;
    const end = { error, exit: state.metadata?.exit, output: outputOf(call) };
    return action ? [{ ...endAction(action, end), ...times }] : [];
  });
}

export function transcriptOf(messages: SessionMessageInfo[]): TranscriptEntry[] {
  return messages.flatMap((message): TranscriptEntry[] => {
    const common = { id: message.id, at: message.time.created };
    if (message.type === 'user')
      return message.text ? [{ ...common, kind: 'user', text: message.text }] : [];
    if (message.type === 'idle' && message.outcome === 'failed')
      return [{ ...common, kind: 'error', text: describeFault(faultOf(message.error)) }];
    if (message.type !== 'assistant') return [];
    const text = joinTextParts(message);
    const calls = toolCallsIn([message]).map((call): TranscriptEntry => ({
      ...common,
      kind: 'tool',
      ...useOf(call),
    }));
    return text ? [{ ...common, kind: 'assistant', text }, ...calls] : calls;
  });
}

/** Input joins the messages when it is taken into a request, which may yet be ended before it is made. */
export function readIn(messages: SessionMessageInfo[]): string[] {
  const asked = messages.findLastIndex(({ type }) => type === 'assistant');
  return inputsIn(messages.slice(0, asked + 1));
}

export function inputsIn(messages: { id: string; type: string }[]): string[] {
  const inputs = messages.filter(({ type }) => type === 'user');
  return [...new Set(inputs.map(({ id }) => sentAsOf(id)))];
}

function useOf(call: SessionMessageAssistantTool): ToolUse {
  const { id, name: tool, state } = call;
  const seen = { call: id, tool, output: outputOf(call) };
  if (state.status === 'streaming') return toolUseOf({ ...seen, status: 'running', input: {} });
  const { input, metadata } = state;
  const status = state.status === 'error' ? 'failed' : state.status;
  return toolUseOf({ ...seen, status, input, metadata });
}

function faultOf(error: SessionStructuredError | undefined): Fault {
  return error
    ? { ...error, body: error.response?.body }
    : { type: 'unknown', message: 'OpenCode gave no cause.' };
}

function joinTextParts({ content }: SessionMessageAssistant): string {
  return content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n\n');
}

function outputOf({ state }: SessionMessageAssistantTool): string {
  if (state.status === 'error') return state.error.message;
  if (state.status !== 'completed') return '';
  return state.content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
}
