// How a client reads the engine's errors, and refuses in the same way itself.

import { failureOf } from '../base/errors';

export {
  errorOf,
  type Failure,
  failureOf,
  isRefusal,
  messageOf,
  Refusal,
  refuseField,
  refuseWith,
  type UnavailableCause,
} from '../base/errors';
export { refuseWithoutSandbox } from '../reports/sandbox';

/** A task in a listing can be deleted, or turn out to be damaged, before a view reads it. */
export function unlessGone<T>(reading: Promise<T>): Promise<T | undefined> {
  return reading.catch((error: unknown) => {
    const { code } = failureOf(error);
    if (code === 'not-found' || code === 'unreadable') return undefined;
    throw error;
  });
}
