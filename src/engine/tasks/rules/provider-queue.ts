// The conversations that wait for one provider try it one at a time. A failure of one holds back all.

import { maxBy, minBy } from 'lodash-es';
import { second } from '../../base/clock';
import type { Wait } from '../../model/wait';

/** The time between two conversations that go back to a provider, and while the first has no answer yet. */
const gapMs = second;
const gapWhileUnsureMs = 5 * second;

export type QueueMove<Waiter> =
  | { kind: 'try'; waiter: Waiter }
  /** Those that are `behind` have not heard of the latest failure yet. */
  | { kind: 'share'; behind: Waiter[]; latest: Wait }
  | { kind: 'rest'; forMs: number };

/** `triedAt` is when one of the `waiters` last went back to their provider. */
export function nextMove<Waiter extends { wait: Wait }>(
  waiters: Waiter[],
  { now, triedAt }: { now: number; triedAt: number },
): QueueMove<Waiter> {
  const held = waiters.filter(({ wait }) => wait.stage === 'held');
  // The clock has been set back, so the time to wait for is lost.
  const adrift = held.find(({ wait }) => wait.failedAt > now);
  if (adrift) return { kind: 'try', waiter: adrift };

  // A quota may be one model's, so the time that it names is not shared.
  const sharing = held.filter(({ wait }) => wait.kind !== 'limit');
  const latest = maxBy(sharing, ({ wait }) => wait.until)?.wait;
  const behind = sharing.filter(({ wait }) => latest && wait.until < latest.until);
  if (latest && behind.length > 0) return { kind: 'share', behind, latest };

  const isUnsure = waiters.some(({ wait }) => wait.stage === 'trying' && wait.failures > 0);
  const forMs = Math.max(
    (isUnsure ? gapWhileUnsureMs : gapMs) - Math.abs(now - triedAt),
    Math.min(...held.map(({ wait }) => wait.until)) - now,
  );
  // They take turns, so that one whose own request always fails cannot keep the others waiting.
  const due = held.filter(({ wait }) => wait.until <= now);
  const waiter = minBy(due, ({ wait }) => wait.failedAt);
  return waiter && forMs <= 0 ? { kind: 'try', waiter } : { kind: 'rest', forMs };
}
