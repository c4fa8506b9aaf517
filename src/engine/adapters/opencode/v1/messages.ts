import type {
  AssistantMessage,
  Message,
  Part,
  PermissionRequest,
  QuestionRequest,
  ToolPart,
} from '@opencode-ai/sdk/v2/client';
import type {
  Asking,
  Ending,
  PastAction,
  Reply,
  Request,
  ToolUse,
  TranscriptEntry,
} from '../../../model/runtime';
import { actionOf, endAction } from '../actions';
import { sentAsOf } from '../adapter';
import { describeFault, type Fault } from '../faults';
import { toolUseOf } from '../tool-use';

export interface Entry {
  info: Message;
  parts: Part[];
}

/** OpenCode writes user messages of its own when it compacts. Those have parts, and no text from anyone. */
export function receivedIn(entries: Entry[]): string[] {
  return entries
    .filter(
      (entry) => entry.info.role === 'user' && (entry.parts.length === 0 || joinTextParts(entry)),
    )
    .map(({ info }) => sentAsOf(info.id));
}

/** A reply names the last message that its request held. */
export function readIn(entries: Entry[]): string[] {
  const answered = entries.flatMap(({ info }) =>
    info.role === 'assistant' && !wasNeverAsked(info) ? info.parentID : [],
  );
  const last = entries.findIndex(({ info }) => info.id === answered.at(-1));
  return receivedIn(entries.slice(0, last + 1));
}

/** A turn that was ended in place of a model request leaves an empty message. */
function wasNeverAsked(info: AssistantMessage): boolean {
  return tokensOf(info) === 0 && info.error?.name === 'MessageAbortedError';
}

function tokensOf({ tokens: { input, output, reasoning, cache } }: AssistantMessage): number {
  return input + output + reasoning + cache.read + cache.write;
}

/** For a conversation that is idle. */
export function endingOf(entries: Entry[], earlyFault: Fault | undefined): Ending {
  const fault = faultIn(entries, earlyFault);
  if (fault) return { kind: 'failed', cause: describeFault(fault) };
  const turn = turnIn(entries);
  const last = turn.at(-1)?.info;
  if (last?.role !== 'assistant') return { kind: 'cut' };
  if (last.error?.name === 'MessageAbortedError') return { kind: 'aborted' };
  if (last.time.completed === undefined) return { kind: 'cut' };
  return { kind: 'answered', text: turn.map(joinTextParts).findLast(Boolean) ?? '' };
}

/** Why the latest turn has failed, if it has. */
export function faultIn(entries: Entry[], earlyFault: Fault | undefined): Fault | undefined {
  const last = turnIn(entries).at(-1)?.info;
  if (last?.role !== 'assistant') return earlyFault;
  const fault = last.error && last.error.name !== 'MessageAbortedError' && faultOf(last.error);
  // OpenCode ends the turn with this error when it may not repeat a call, which is no failure of the model's.
  return fault && !fault.message.startsWith('The user rejected permission') ? fault : undefined;
}

export function faultOf({ name, data }: NonNullable<AssistantMessage['error']>): Fault {
  const message = typeof data.message === 'string' ? data.message : name;
  if (name !== 'APIError') return { type: name, message };
  const seconds = Number(data.responseHeaders?.['retry-after']);
  return {
    type: name,
    message,
    status: data.statusCode,
    body: data.responseBody,
    retryAfterMs: seconds >= 0 ? seconds * 1000 : undefined,
  };
}

export function providerIn(entries: Entry[]): string {
  const last = entries.at(-1)?.info;
  return (last?.role === 'user' ? last.model.providerID : last?.providerID) ?? 'the provider';
}

/** For a conversation that is busy. */
export function askingIn(entries: Entry[]): Asking | undefined {
  const last = entries.findLast(({ info }) => info.role === 'assistant');
  if (last?.info.role !== 'assistant' || last.info.time.completed !== undefined) return undefined;
  const calls = last.parts.flatMap((part) => (part.type === 'tool' ? part.state.status : []));
  return calls.includes('running')
    ? undefined
    : { provider: last.info.providerID, isWritingCall: calls.includes('pending') };
}

function turnIn(entries: Entry[]): Entry[] {
  return entries.slice(entries.findLastIndex(({ info }) => info.role === 'user') + 1);
}

export function replyOf(info: Message): Reply | undefined {
  if (info.role !== 'assistant' || info.time.completed === undefined) return undefined;
  if ((info.error || !info.finish) && tokensOf(info) === 0) return undefined;
  return {
    id: info.id,
    profile: {
      agent: info.agent,
      model: `${info.providerID}/${info.modelID}`,
      variant: info.variant,
    },
    cost: info.cost,
    tokens: tokensOf(info),
    cached: info.tokens.cache.read || undefined,
    compaction: info.summary === true,
  };
}

export function actionsIn(entries: Entry[], directory: string): PastAction[] {
  return entries.flatMap(({ parts }) =>
    parts.flatMap((part): PastAction[] => {
      if (part.type !== 'tool') return [];
      const { state } = part;
      if (state.status !== 'completed' && state.status !== 'error') return [];
      const action = actionOf(part.tool, part.callID, state.input, directory);
      const times = { startedAt: state.time.start, endedAt: state.time.end };
      const end =
        state.status === 'error' ? state : { exit: state.metadata.exit, output: state.output };
      return action ? [{ ...endAction(action, end), ...times }] : [];
    }),
  );
}

export function transcriptOf(entries: Entry[]): TranscriptEntry[] {
  return entries.flatMap((entry) => {
    const { info, parts } = entry;
    const common = { id: info.id, at: info.time.created };
    const text = joinTextParts(entry);
    const transcript: TranscriptEntry[] = text ? [{ ...common, kind: info.role, text }] : [];
    for (const part of parts.filter((each) => each.type === 'tool'))
      transcript.push({ ...common, kind: 'tool', ...useOf(part) });
    if (info.role === 'assistant' && info.error && info.error.name !== 'MessageAbortedError') {
      transcript.push({ ...common, kind: 'error', text: describeFault(faultOf(info.error)) });
    }
    return transcript;
  });
}

export function useOf({ callID: call, tool, state }: ToolPart): ToolUse {
  const metadata = state.status === 'pending' ? {} : state.metadata;
  const seen = { call, tool, input: state.input, metadata };
  if (state.status === 'completed')
    return toolUseOf({ ...seen, status: 'completed', output: state.output });
  if (state.status === 'error')
    return toolUseOf({ ...seen, status: 'failed', output: state.error });
  const output = typeof metadata?.output === 'string' ? metadata.output : '';
  return toolUseOf({ ...seen, status: 'running', output });
}

function joinTextParts({ parts }: Entry): string {
  return parts
    .flatMap((part) => (part.type === 'text' && !part.synthetic ? part.text : []))
    .join('\n\n');
}

/** OpenCode 1 remembers "Always" for one directory. */
export function permissionOf(
  { id, permission, patterns, always, metadata }: PermissionRequest,
  { inWorktree }: { inWorktree: boolean },
): Request {
  const reach = inWorktree
    ? 'in this worktree only, so another task or a parallel step asks again'
    : 'for every task that works in this folder, until OpenCode restarts';
  const detail = [metadata.diff, metadata.command].find((value) => typeof value === 'string');
  return {
    kind: 'permission',
    id,
    action: permission,
    targets: patterns,
    detail,
    command: typeof metadata.command === 'string' ? metadata.command : undefined,
    always: { patterns: always, reach },
  };
}

export function questionOf({ id, questions }: QuestionRequest): Request {
  return {
    kind: 'question',
    id,
    questions: questions.map(({ header, question, options, multiple = false, custom = true }) => ({
      header,
      text: question,
      options: options.map(({ label, description }) => ({ label, description })),
      multiple,
      freeText: custom,
    })),
  };
}

/** A request stays listed after its turn was aborted, and answering it then does nothing. */
export function isStillAsked(
  { tool }: PermissionRequest | QuestionRequest,
  entries: Entry[],
): boolean {
  const asker = entries.find(({ info }) => info.id === tool?.messageID)?.info;
  return asker?.role !== 'assistant' || asker.time.completed === undefined;
}
