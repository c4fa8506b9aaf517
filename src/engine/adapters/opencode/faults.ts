import { Rejected } from '../../base/errors';
import { shorten } from '../../base/prose';

export interface Fault {
  message: string;
  status?: number;
  /** OpenCode's name for the kind of error. */
  type: string;
  /** The body of the provider's reply, and the pause that its headers ask for. */
  body?: string;
  retryAfterMs?: number;
}

type FaultKind = keyof typeof explanations;

const explanations = {
  // What OpenCode 1 keeps of an abort that landed while it loaded a folder.
  'cut-while-loading':
    'OpenCode was interrupted while it loaded this folder, and has not recovered. Run "taskwright runner stop" to restart it.',
  'no-route':
    'The model is not available. If its provider needs a login, run "Taskwright: Sign In".',
  key: 'The provider rejected the key or login. Fix it in OpenCode.',
  quota: "The provider's quota is exhausted.",
  forbidden:
    'The provider does not allow this request, which is often so for one model or region. Choose another model, or ask the provider for access.',
  'rate-limit': 'The provider kept refusing requests because of its rate limit.',
  overflow: "The conversation no longer fits the model's context window.",
  'unknown-model': 'The model is unknown.',
  other: 'The model request failed.',
};

/** In a reply's JSON, the line break before a frame is written out. */
const stackTrace = /(\n|\\n)\s+at [^]*/;
/** Some providers call a limit for each minute a quota. */
const comesBackSoon =
  /(retry|try again)\D{0,20}[\d.]+ ?(ms|s|sec|seconds?|m|min|minutes?)\b|per.min|check quota/i;

export function kindOfFault({ message, status = 0, type }: Fault): FaultKind {
  if (message.includes('All fibers interrupted')) return 'cut-while-loading';
  if (type === 'provider.no-route') return 'no-route';
  if (status >= 500) return 'other';
  const isQuota = /quota|credit|billing|\bbalance\b/i.test(message) && !comesBackSoon.test(message);
  if (status === 402 || (isQuota && status !== 401)) return 'quota';
  if (status === 403 && !/\b(invalid|incorrect|expired|revoked|missing)\b/i.test(message))
    return 'forbidden';
  if (status === 401 || status === 403 || /auth/i.test(type)) return 'key';
  if (status === 429 || comesBackSoon.test(message)) return 'rate-limit';
  if (/overflow/i.test(type) || /context (length|window)/i.test(message)) return 'overflow';
  return /model.*not found|unknown model|no such model/i.test(message) ? 'unknown-model' : 'other';
}

/** Names the cause of a failed turn, and what to do about it. */
export function describeFault(fault: Fault): string {
  const { message, status } = fault;
  const kind = kindOfFault(fault);
  if (kind === 'cut-while-loading') return explanations[kind];
  const cause =
    kind === 'other' && status
      ? `The model request failed with status ${status}.`
      : explanations[kind];
  return `${cause} The message was: ${redact(shorten(message.replace(stackTrace, ''), 400))}`;
}

/** Providers sometimes quote the key that they reject. */
export function redact(text: string): string {
  return text.replace(
    /\b(sk-[\w*-]{6,}|(?=[\w-]*\d)[\w-]{32,})|(?<=(key( provided)?:|Bearer) )\S+/gi,
    '[hidden]',
  );
}

/** Sorts a request that did not succeed into the port's kinds: a certain no, or an unknown outcome. */
export function failure(status: number | undefined, detail: string): Error {
  const message = `OpenCode ${status ? `answered ${status}` : 'did not answer'}: ${redact(detail.replace(stackTrace, '').slice(0, 600))}`;
  if (status === 404) return new Rejected('gone', message);
  return status === 400 || status === 409 ? new Rejected('invalid', message) : new Error(message);
}

export function orGone<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    if (error instanceof Rejected && error.code === 'gone') return undefined;
    throw error;
  });
}
