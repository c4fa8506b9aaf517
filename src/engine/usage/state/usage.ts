// What model requests have cost.

import { minute } from '../../base/clock';
import type { RunTime } from '../../base/dates';
import type { Budget, Conversation, Task } from '../../model/task';

export interface Usage {
  /** The cost of the requests whose price is known. */
  cost: number;
  tokens: number;
  /** How many of the tokens were read from the provider's cache. Absent for none. */
  cached?: number;
  requests: number;
  /** How many of the requests have no known price. */
  unpriced: number;
}

/** One task's use of one model on one day. */
export interface UsageLine extends Usage {
  day: string;
  model: string;
  task: string;
  title: string;
  schedule?: { id: string; title: string };
  run?: RunTime;
  deleted?: true;
}

/** These events are stored in the folder's ledger. A `month` is "yyyy-MM". */
export type UsageEvent =
  | { type: 'task-deleted'; task: string; lines: UsageLine[] }
  /** A note holds for its month, as long as the limit stays the same. */
  | { type: 'limit-noted'; month: string; limit: number; note: LimitNote };

export const ledgerJournal = 'ledger';

export type LimitNote = 'near' | 'reached' | 'lifted';

export function usageOf(conversations: Conversation[]): Usage {
  return totalOf(conversations.flatMap(({ replies }) => Object.values(replies)).map(usageOfReply));
}

export function spent(task: Task): Budget {
  const { cost, requests } = usageOf(task.conversations);
  return { cost, requests, minutes: task.workedMs / minute };
}

/** OpenCode gives 0 for a model whose price it does not know, which cannot be told from a free one. */
export function usageOfReply({
  cost,
  tokens,
  cached,
}: Pick<Usage, 'cost' | 'tokens' | 'cached'>): Usage {
  return { cost, tokens, cached, requests: 1, unpriced: cost === 0 && tokens > 0 ? 1 : 0 };
}

export function totalOf(parts: Usage[]): Usage {
  const total: Usage = { cost: 0, tokens: 0, requests: 0, unpriced: 0 };
  for (const { cost, tokens, cached, requests, unpriced } of parts) {
    if (cached) total.cached = (total.cached ?? 0) + cached;
    total.cost += cost;
    total.tokens += tokens;
    total.requests += requests;
    total.unpriced += unpriced;
  }
  return total;
}
