// How a client reads the engine's errors, and refuses in the same way itself.

import { failureOf } from '../base/errors';

export {
  errorOf,
  type Failure,
  failureOf,
  isRefusal,
  messageOf,
  Refusal,
  refuseWith,
  type UnavailableCause,
} from '../base/errors';

/** For a view that follows a listing: a task can go, or turn out to be damaged, before it is read. */
export function unlessGone<T>(reading: Promise<T>): Promise<T | undefined> {
  return reading.catch((error: unknown) => {
    const { code } = failureOf(error);
    if (code === 'not-found' || code === 'unreadable') return undefined;
    throw error;
  });
}
