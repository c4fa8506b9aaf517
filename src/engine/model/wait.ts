import type { Setback } from './runtime';

/**
 * A conversation's wait for its provider. The conversation stays in its turn meanwhile, so its step
 * keeps running, and keeps its folder and its place among the workers. The wait ends with a whole reply.
 */
export interface Wait extends Omit<Setback, 'resetAt'> {
  /**
   * While it is `held`, the message that takes the turn up again is not sent. It is `trying` while a
   * request has had no answer, and `answering` from the provider's first word. Only that counts as work.
   */
  stage: 'held' | 'trying' | 'answering';
  /** When the next request goes out, or when a silent one is cut. */
  until: number;
  /** How many requests have failed in a row, and when this conversation's latest did. */
  failures: number;
  failedAt: number;
  /** The sum of the pauses so far, which leaves out any time asleep. */
  waitedMs: number;
}
