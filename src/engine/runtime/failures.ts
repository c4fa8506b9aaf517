import { redact } from './faults';
import { Rejected } from './runtime';

/** Sorts a request that did not succeed into the port's kinds: a certain no, or an unknown outcome. */
export function failure(status: number | undefined, detail: string): Error {
  const message = `OpenCode ${status ? `answered ${status}` : 'did not answer'}: ${redact(detail.slice(0, 600))}`;
  if (status === 404) return new Rejected('gone', message);
  return status === 400 || status === 409 ? new Rejected('invalid', message) : new Error(message);
}

export function orGone<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    if (error instanceof Rejected && error.code === 'gone') return undefined;
    throw error;
  });
}
