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

const stackTrace = /\n\s+at [^]*/;
const comesBackSoon = /(retry|try again)\D{0,20}[\d.]+ ?(ms|s|sec|seconds?|m|min|minutes?)\b/i;

/** Some providers call a limit for each minute a quota. One that is spent does not say to come back in a moment. */
export function isQuotaSpent({ message, status }: Fault): boolean {
  return (
    status === 402 ||
    (/quota|credit|billing|balance/i.test(message) && !comesBackSoon.test(message))
  );
}

/** What OpenCode 1 keeps of an abort that landed while it loaded a folder. */
export function wasCutWhileLoading({ message }: Fault): boolean {
  return message.includes('All fibers interrupted');
}

/** Names the cause of a failed turn, and what to do about it. */
export function describeFault(fault: Fault): string {
  const { message, status, type } = fault;
  if (wasCutWhileLoading(fault))
    return 'OpenCode was interrupted while it loaded this folder, and has not recovered. Run "taskwright runner stop" to restart it.';
  const said = `The message was: ${redact(shorten(message.replace(stackTrace, ''), 400))}`;
  if (type === 'provider.no-route')
    return `The model is not available. If its provider needs a login, run "Taskwright: Sign In". ${said}`;
  if (isQuotaSpent(fault)) return `The provider's quota is exhausted. ${said}`;
  if (status === 403 && !/\b(invalid|incorrect|expired|revoked|missing)\b/i.test(message))
    return `The provider does not allow this request, which is often so for one model or region. Choose another model, or ask the provider for access. ${said}`;
  if (status === 401 || status === 403 || /auth/i.test(type))
    return `The provider rejected the key or login. Fix it in OpenCode. ${said}`;
  if (status === 429 || comesBackSoon.test(message))
    return `The provider kept refusing for its rate limit. ${said}`;
  if (/overflow/i.test(type) || /context (length|window)/i.test(message))
    return `The conversation no longer fits the model's context window. ${said}`;
  if (/model.*not found|unknown model|no such model/i.test(message))
    return `The model is unknown. ${said}`;
  return `The model request failed${status ? ` with status ${status}` : ''}. ${said}`;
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
  const message = `OpenCode ${status ? `answered ${status}` : 'did not answer'}: ${redact(detail.replace(/(\n|\\n)\s+at [^]*/, '').slice(0, 600))}`;
  if (status === 404) return new Rejected('gone', message);
  return status === 400 || status === 409 ? new Rejected('invalid', message) : new Error(message);
}

export function orGone<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    if (error instanceof Rejected && error.code === 'gone') return undefined;
    throw error;
  });
}
